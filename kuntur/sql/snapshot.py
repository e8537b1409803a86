"""Copies what a statement reads from the schedds into a temporary database, and runs it there."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice, repeat
from types import NoneType
from typing import Any, NamedTuple

from classad import Value
from classad.stored import unparse
from daemoncore.clients.connection import make_query
from daemoncore.clients.schedd import ScheddClient
from daemoncore.wire.queue_pb2 import JobQuery
from kuntur.cli.entry import CommandError
from kuntur.cli.tables import printable
from kuntur.sql.guard import allow_interrupts, restrict
from kuntur.sql.planning import Plan
from kuntur.sql.views import KEY, OF_THE_MOMENT, Input

_BATCH_ROWS = 2000
_NUMBERS = frozenset({int, float, bool, NoneType})


class Result(NamedTuple):
    names: list[str]
    rows: Iterable[Sequence[Any]]


@contextmanager
def result_of(
    plan: Plan,
    schedds: Iterable[ScheddClient],
    request: JobQuery,
    on_progress: Callable[[int], None],
) -> Iterator[Result]:
    """`request` chooses the jobs. `on_progress` hears how many more are read, and 0 at the end."""
    # Without a name, it is a private file that is deleted as it is opened, and that spares memory.
    with _worded_errors(), closing(sqlite3.connect("", isolation_level=None)) as db:
        allow_interrupts(db)
        copy = _Copy(db, plan, request, on_progress)
        try:
            copy.fill(schedds)
        finally:
            on_progress(0)
        restrict(db)
        cursor = db.execute(plan.statement)
        yield Result([each[0] for each in cursor.description], cursor)


@contextmanager
def _worded_errors() -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_INTERRUPT:
            raise KeyboardInterrupt from None
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN):
            raise CommandError(
                f"can't write a temporary copy of the jobs: {error}. Set TMPDIR to a folder "
                "with room, or read fewer jobs with --since or --user."
            ) from None
        raise CommandError(f"in the statement: {printable(str(error))}.") from None


class _Copy:
    def __init__(
        self,
        db: sqlite3.Connection,
        plan: Plan,
        request: JobQuery,
        on_progress: Callable[[int], None],
    ) -> None:
        self._db, self._plan, self._request, self._on_progress = db, plan, request, on_progress
        self._read = [c for c in plan.columns if c.name.lower() in plan.read or c.name in KEY]
        self._inputs = list(dict.fromkeys(each for c in self._read for each in c.inputs))

    def fill(self, schedds: Iterable[ScheddClient]) -> None:
        db, views = self._db, self._plan.views
        db.execute("PRAGMA journal_mode = OFF")
        db.execute("BEGIN")
        self._declare()
        for schedd in schedds if views else ():
            # A job only ever moves from the queue to the history, so in this order none is missed.
            if views != {"history"}:
                self._fetch(schedd, history=False)
            if views != {"queue"}:
                self._fetch(schedd, history=True)
        if views != {"queue"} and db.execute("SELECT 1 FROM _queued LIMIT 1").fetchall():
            key = "schedd, number_ClusterId, number_ProcId"
            db.execute(f"CREATE INDEX _by_id ON _queued ({key})")
            both = f"SELECT _queued.rowid FROM _past CROSS JOIN _queued USING ({key})"
            db.execute(f"DELETE FROM _queued WHERE rowid IN ({both})")
        db.execute("COMMIT")

    def _declare(self) -> None:
        stored = ", ".join(each.name for each in self._inputs)
        shown = ", ".join(
            f"{column.sql if column in self._read else 'NULL'} AS {column.name}"
            for column in self._plan.columns
        )
        for view, table in (("queue", "_queued"), ("history", "_past")):
            self._db.execute(f"CREATE TABLE {table} (schedd, in_queue, {stored})")
            self._db.execute(f"CREATE VIEW {view} AS SELECT {shown} FROM {table}")
        self._db.execute("CREATE VIEW jobs AS SELECT * FROM queue UNION ALL SELECT * FROM history")

    def _fetch(self, schedd: ScheddClient, *, history: bool) -> None:
        inputs = [each for each in self._inputs if not (history and _is_of_the_moment(each))]
        names, constraint = [each.attribute for each in inputs], self._request.query.constraint
        query = make_query(constraint, names, limit=self._plan.most_rows)
        request = JobQuery(selection=self._request.selection, query=query)
        rows = schedd.rows(request, history=history)
        while batch := list(islice(rows, _BATCH_ROWS)):
            columns = {
                each.name: _storable(each, values)
                for each, values in zip(inputs, zip(*batch, strict=True), strict=True)
                # Python binds a NULL slowly, and many columns have nothing else.
                if values[0] is not Value.Undefined or values.count(values[0]) < len(values)
            }
            self._db.executemany(
                f"INSERT INTO {'_past' if history else '_queued'}"
                f" ({', '.join(['schedd', 'in_queue', *columns])})"
                f" VALUES (?, {int(not history)}{', ?' * len(columns)})",
                zip(repeat(schedd.name, len(batch)), *columns.values(), strict=True),
            )
            self._on_progress(len(batch))


def _is_of_the_moment(each: Input) -> bool:
    return each.kind != "any" and each.attribute in OF_THE_MOMENT


def _storable(source: Input, values: Sequence[Any]) -> Sequence[Any]:
    """Anyone can put anything in an ad. Most columns are of one type, and need no look at each."""
    types = set(map(type, values))
    if source.kind == "number":
        return values if types <= _NUMBERS else [v if type(v) in _NUMBERS else None for v in values]
    if types == {str} and "".join(values).isascii():
        return values
    if source.kind == "text":
        return [_utf8(value) if type(value) is str else None for value in values]
    return list(map(_any_value, values))


def _any_value(value: Any) -> Any:
    if type(value) in _NUMBERS:
        return value
    if type(value) is Value:
        return None
    return _utf8(value if type(value) is str else unparse(value, old=True))


def _utf8(text: str) -> str:
    return text.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")

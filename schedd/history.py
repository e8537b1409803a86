"""The jobs that have left the queue: how they are found, and how the oldest are dropped.

Each row has the bytes of all rows up to it, so the size of any stretch is one subtraction.

Rows are not in the order of their jobs' ends: a job may stay in the queue, and a clock may be set
back. But a row never changes, so a query notes when the jobs of each block of rows ended, and later
ones pass over the blocks of other times.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

from classad import ClassAd
from classad.packing import pack_own, taken_apart, unpack
from classad.pages import Page
from daemoncore.database import Database, StoreError, UnfitError, sealed, unsealed
from schedd.history_pages import PastJob, in_pages
from schedd.history_spans import ALL_TIME, NO_TIME, Span, span_of, within
from schedd.jobs import Job
from schedd.selection import Choice

DROP_UNUSED_CLUSTER = """
    DELETE FROM clusters WHERE id = ?1
    AND NOT EXISTS (SELECT 1 FROM history WHERE cluster = ?1)
    AND NOT EXISTS (SELECT 1 FROM jobs WHERE cluster = ?1)
    AND NOT EXISTS (SELECT 1 FROM sheets WHERE cluster = ?1)
    AND NOT EXISTS (SELECT 1 FROM backlogs WHERE cluster = ?1)
"""

_PAGE_ROWS = 500
_MOST_INDEXED_ROWS = 20_000  # For more, it goes through all rows, which can be done in slices.
_PRUNED_ROWS = 1000
_PRUNED_BYTES = 2**20  # Some builds of SQLite log all that they delete, also on a full disk.
_BYTES_PER_ROW = 50  # Beside its ad.
_SPARE_PAGES = 4096  # Kept for new jobs. More than these go back to the disk.
_RETURNED_PAGES = 512


class History:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._cluster_ad = lru_cache(maxsize=256)(self._read_cluster_ad)
        self._owner = lru_cache(maxsize=256)(self._read_owner)
        self._spans: dict[int, Span] = {}  # Of full blocks, by their rows' id // _PAGE_ROWS.

    def rows_for(self, jobs: list[Job]) -> list[tuple[object, ...]]:
        rows: list[tuple[object, ...]] = []
        total = self._bytes_so_far() if jobs else 0
        for job in jobs:
            data = sealed(pack_own(job.ad))
            total += _BYTES_PER_ROW + len(data) + (0 if job.proc else len(job.cluster.packed))
            rows.append((job.cluster.id, job.proc, total, data))
        return rows

    def read(self, choice: Choice, *, oldest_first: bool) -> Iterator[ClassAd | None]:
        """It reads a page at a time, so commits may come in between."""
        damaged = list[str]()
        with self._database.reporting("read"):
            indexed = None if choice.is_everything else self._indexed(choice)
            sieve = choice if indexed is None and not choice.is_everything else None
            for ids in self._id_pages(indexed, oldest_first):
                for layout, values, cluster in self._jobs(ids, sieve, damaged):
                    yield layout.ad(values, cluster)
                yield None
        self._report(damaged)

    def pages(self, choice: Choice, span: Span, *, oldest_first: bool) -> Iterator[Page]:
        """As `read`, for a query that is likely to go through many jobs. Some pages are empty."""
        damaged = list[str]()
        with self._database.reporting("read"):
            indexed = None if choice.is_everything else self._indexed(choice)
            sieve = choice if indexed is None and not choice.is_everything else None
            oldest = self._all_ids()[0] // _PAGE_ROWS
            self._spans = {block: each for block, each in self._spans.items() if block >= oldest}
            for ids in self._id_pages(indexed, oldest_first):
                blocks = {row_id // _PAGE_ROWS for row_id in (ids if indexed else ids[:1])}
                if not any(self._spans.get(block, ALL_TIME).meets(span) for block in blocks):
                    continue
                pages = in_pages(self._jobs(ids, sieve, damaged))
                if indexed is None and span != ALL_TIME and not blocks <= self._spans.keys():
                    if sieve is None:
                        pages = self._noting(ids, pages, damaged)
                    else:  # The others' jobs too, or a query for one user would never gain.
                        everyones = in_pages(self._jobs(ids, None, unread := list[str]()))
                        yield from (each.part([]) for each in self._noting(ids, everyones, unread))
                for page in pages:
                    yield from within(span, page)
        self._report(damaged)

    def prune(self, most_bytes: float) -> bool:
        with self._database.reporting("read"):
            excess = self._bytes_so_far() - most_bytes
            oldest = self._execute("SELECT bytes_so_far FROM history ORDER BY id LIMIT 1")
            if any(total < excess for (total,) in oldest.fetchall()):
                self._database.write(lambda db: _drop_oldest(db, excess), urgent=True)
                return True
            if self._execute("PRAGMA freelist_count").fetchone()[0] > _SPARE_PAGES:
                self._database.write(_return_pages, urgent=True)
                self._execute("PRAGMA wal_checkpoint").close()  # Only this shortens the file.
                return True
        return False

    def _execute(self, query: str, *values: object) -> sqlite3.Cursor:
        return self._database.connection.execute(query, values)

    def _bytes_so_far(self) -> int:
        row = self._execute("SELECT bytes_so_far FROM history ORDER BY id DESC LIMIT 1").fetchone()
        return row[0] if row else 0

    def _noting(
        self, ids: Sequence[int], pages: Iterator[Page], damaged: list[str]
    ) -> Iterator[Page]:
        """Passes on the pages of a block, and notes when its jobs ended if it is full and sound."""
        known, span = len(damaged), NO_TIME
        for page in pages:
            span = span.joined(span_of(page))
            yield page
        if len(ids) == _PAGE_ROWS and len(damaged) == known:
            self._spans[ids[0] // _PAGE_ROWS] = span

    def _all_ids(self) -> Sequence[int]:
        """From the start of the oldest block."""
        first, last = self._execute(
            "SELECT (SELECT min(id) FROM history), (SELECT max(id) FROM history)"
        ).fetchone()
        return range((first or 0) // _PAGE_ROWS * _PAGE_ROWS, (last or 0) + 1)

    def _id_pages(self, ids: Sequence[int] | None, oldest_first: bool) -> Iterator[Sequence[int]]:
        """Without `ids`, all rows, and each page is a block."""
        ids = self._all_ids() if ids is None else ids
        step = 1 if oldest_first else -1
        for start in range(0, len(ids), _PAGE_ROWS)[::step]:
            yield ids[start : start + _PAGE_ROWS][::step]

    def _jobs(
        self, ids: Sequence[int], choice: Choice | None, damaged: list[str]
    ) -> Iterator[PastJob]:
        """In the order of `ids`."""
        if isinstance(ids, range):
            wanted, values = "BETWEEN ? AND ?", sorted((ids[0], ids[-1]))
        else:
            wanted, values = f"IN ({','.join('?' * len(ids))})", list(ids)
        query = (
            f"SELECT cluster, proc, CAST(ad AS BLOB) FROM history WHERE id {wanted}"
            f" ORDER BY id {'ASC' if ids[0] < ids[-1] else 'DESC'}"
        )
        for cluster, proc, data in self._execute(query, *values).fetchall():
            try:
                if choice is None or choice.has(cluster, proc, self._owner(cluster)):
                    layout, own = taken_apart(unsealed(data, "a job"))
                    yield layout, own, self._cluster_ad(cluster)
            except UnfitError:
                damaged.append(f"{cluster}.{proc}")
            except LookupError:
                pass  # Its cluster has been pruned since the page was read.

    def _report(self, damaged: list[str]) -> None:
        if damaged:
            raise StoreError(
                f"the history in {self._database.path} is damaged: {len(damaged)} of its jobs "
                f"can't be read, such as {damaged[0]}. Check that disk. A backup may have them."
            )

    def _indexed(self, choice: Choice) -> Sequence[int] | None:
        """None if they are too many."""
        rows = set[tuple[int]]()
        for condition, *values in self._lookups(choice):
            query = f"SELECT history.id FROM {condition} LIMIT {_MOST_INDEXED_ROWS + 1}"
            rows.update(self._execute(query, *values))
            if len(rows) > _MOST_INDEXED_ROWS:
                return None
        return sorted(row_id for (row_id,) in rows)

    def _lookups(self, choice: Choice) -> Iterator[tuple[str, *tuple[object, ...]]]:
        for cluster in choice.named_clusters:
            with suppress(LookupError):
                procs = choice.procs(cluster, self._read_owner(cluster))
                for bounds in [(0, 2**63 - 1)] if procs is None else zip(procs, procs, strict=True):
                    yield "history WHERE cluster = ? AND proc BETWEEN ? AND ?", cluster, *bounds
        for owner in () if choice.is_by_id else choice.owners:
            yield "clusters CROSS JOIN history ON cluster = clusters.id WHERE owner = ?", owner

    def _read_owner(self, cluster: int) -> str:
        rows = self._execute("SELECT owner FROM clusters WHERE id = ?", cluster).fetchall()
        return str(rows[0][0])

    def _read_cluster_ad(self, cluster: int) -> ClassAd:
        rows = self._execute("SELECT ad FROM clusters WHERE id = ?", cluster).fetchall()
        return unpack(unsealed(rows[0][0], "a cluster"))


def _drop_oldest(db: sqlite3.Connection, excess: float) -> None:
    query = "SELECT id, cluster, bytes_so_far FROM history ORDER BY id LIMIT ?"
    rows = db.execute(query, (_PRUNED_ROWS,)).fetchall()
    rows = [row for row in rows if row[2] < min(excess, rows[0][2] + _PRUNED_BYTES)]
    db.execute("DELETE FROM history WHERE id <= ?", (rows[-1][0],))
    db.executemany(DROP_UNUSED_CLUSTER, {(cluster,) for _, cluster, _ in rows})


def _return_pages(db: sqlite3.Connection) -> None:
    for _ in range(_RETURNED_PAGES):  # Python takes this statement only one step.
        db.execute("PRAGMA incremental_vacuum(1)").close()

"""The queue, the outbox and the history in SQLite."""

import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

from classad import ClassAd, ClassAdException
from classad.packing import pack_own, unpack
from classad.pages import Page
from daemoncore import garbage, locks
from daemoncore.database import Database, Schema, StoreError, UnfitError, sealed, unsealed
from daemoncore.transfer.spool import jobs_folder
from daemoncore.wire.queue_pb2 import Selection
from daemoncore.wire.shadows_pb2 import Delivery
from schedd.effects import Changes, Entry, IntentRow
from schedd.history import DROP_UNUSED_CLUSTER, History
from schedd.history_spans import Span
from schedd.job_rows import job_statements, read_jobs
from schedd.jobs import Backlog, Claim, Cluster, Job, Run
from schedd.parallel import node_rows
from schedd.relocation import relocate
from schedd.selection import Choice
from schedd.staging import IS_QUEUED, Staging

APPLICATION_ID = 0x4B4E5452  # "KNTR"

MIGRATIONS = (
    """
    CREATE TABLE clusters (
        id INTEGER PRIMARY KEY AUTOINCREMENT, owner TEXT NOT NULL, ad BLOB NOT NULL
    );
    CREATE TABLE jobs (
        cluster INTEGER, proc INTEGER, state INTEGER NOT NULL, ad BLOB NOT NULL,
        PRIMARY KEY (cluster, proc)
    ) WITHOUT ROWID;
    CREATE TABLE runs (
        cluster INTEGER, proc INTEGER, id TEXT NOT NULL, claim TEXT NOT NULL,
        startd TEXT NOT NULL, ad BLOB NOT NULL, file_key TEXT NOT NULL,
        lease_seconds REAL NOT NULL, began_at REAL NOT NULL,
        executing INTEGER NOT NULL, stopping INTEGER NOT NULL,
        PRIMARY KEY (cluster, proc)
    ) WITHOUT ROWID;
    CREATE TABLE backlogs (
        cluster INTEGER PRIMARY KEY, made INTEGER NOT NULL, total INTEGER NOT NULL,
        edits BLOB NOT NULL
    );
    CREATE TABLE recipes (
        cluster INTEGER, first_proc INTEGER, recipe BLOB NOT NULL, UNIQUE (cluster, first_proc)
    );
    CREATE TABLE outbox (
        id INTEGER PRIMARY KEY, owner TEXT NOT NULL, cluster INTEGER, proc INTEGER,
        delivery BLOB NOT NULL
    );
    CREATE TABLE history (
        id INTEGER PRIMARY KEY, cluster INTEGER NOT NULL, proc INTEGER NOT NULL,
        bytes_so_far INTEGER NOT NULL, ad BLOB NOT NULL
    );
    CREATE INDEX history_by_job ON history (cluster, proc);
    """,
    """
    CREATE TABLE sheets (
        cluster INTEGER, first_proc INTEGER, columns BLOB NOT NULL, UNIQUE (cluster, first_proc)
    );
    CREATE INDEX clusters_by_owner ON clusters (owner);
    CREATE TABLE staged (cluster INTEGER PRIMARY KEY);
    CREATE TABLE intents (intent INTEGER, part INTEGER, data BLOB NOT NULL, UNIQUE (intent, part));
    """,
    node_rows.TABLE,
)
SCHEMA = Schema("a Kuntur queue", APPLICATION_ID, MIGRATIONS, "start with no jobs", ["history"])


class Stored(NamedTuple):
    clusters: list[Cluster]  # Their jobs have their runs.
    entries: list[Entry]
    last_cluster: int
    intents: Sequence[IntentRow] = ()


class Store:
    def __init__(self, path: Path, stamps: Path | None = None, *, sync: bool = True) -> None:
        try:
            lock = locks.acquire(path.with_suffix(".lock"), wait=False)
        except OSError as error:
            raise StoreError(f"can't lock {path}: {error.strerror}.") from None
        if lock is None:
            raise StoreError(f"another schedd is using {path}. Give each pool its own SPOOL.")
        jobs = jobs_folder(path.parent)
        if not os.path.lexists(path) and jobs.is_dir() and os.listdir(jobs):
            raise StoreError(
                f"{path} is missing, though {jobs} has files of its jobs. Nothing was changed. "
                "Put it back, or use 'kuntur restore'. To start anew, move that folder away."
            )
        self._database = Database(path, SCHEMA, stamps, sync=sync)
        self._history = History(self._database)
        self._staging = Staging(self._database)
        self.before_submission: Callable[[], None] = lambda: None  # May raise StoreError.

    @property
    def _db(self) -> sqlite3.Connection:
        return self._database.connection

    def close(self) -> None:
        self._database.close()

    def load(self) -> Stored:
        with self._database.reporting("read"), garbage.in_bulk():
            try:
                stored = self._read()
            except (KeyError, TypeError, ValueError, ClassAdException) as error:
                raise UnfitError(f"is damaged (a row makes no sense: {error!r})") from None
        self._database.start_writing()
        relocate(stored.clusters, stored.entries, self._database.path.parent.absolute())
        return stored

    def commit(self, changes: Changes) -> None:
        """All or nothing. After a StoreError, the same changes may be tried again.

        The reserve of a full disk is for the jobs that are there, and not for new ones.
        """
        if changes.clusters:
            self.before_submission()
        self._database.write(lambda _db: self._write(changes), urgent=not changes.clusters)

    def writing_ahead(self, submission: Changes) -> AbstractContextManager[Iterator[None]]:
        """Gives slices of work that leave little to `commit`, which must follow in the block."""
        return self._staging.ahead(submission, self.before_submission)

    def drop_leftovers(self) -> bool:
        """Of submissions that were never committed. Does a slice, and says if there may be more."""
        return self._staging.drop_leftovers()

    def recipe(self, cluster: int, proc: int) -> bytes:
        query = "SELECT recipe FROM recipes WHERE cluster = ? AND first_proc <= ?"
        with self._database.reporting("read"):
            row = self._db.execute(f"{query} ORDER BY first_proc DESC", (cluster, proc)).fetchone()
            return unsealed(row[0], f"a recipe of cluster {cluster}")

    def history(self, selection: Selection, *, oldest_first: bool) -> Iterator[ClassAd]:
        ads = self.search_history(Choice(selection), oldest_first=oldest_first)
        return (ad for ad in ads if ad is not None)

    def search_history(self, choice: Choice, *, oldest_first: bool) -> Iterator[ClassAd | None]:
        """None is a chance to pause."""
        return self._history.read(choice, oldest_first=oldest_first)

    def history_pages(self, choice: Choice, span: Span, *, oldest_first: bool) -> Iterator[Page]:
        return self._history.pages(choice, span, oldest_first=oldest_first)

    def prune_history(self, most_bytes: float) -> bool:
        """Does a slice of the work, and says whether there may be more."""
        return self._history.prune(most_bytes)

    def _read(self) -> Stored:
        db, clusters = self._db, dict[int, Cluster]()
        for number, owner, data in db.execute(
            "SELECT * FROM clusters WHERE id IN (SELECT cluster FROM jobs"
            " UNION SELECT cluster FROM sheets UNION SELECT cluster FROM backlogs)"
        ):
            data = unsealed(data, f"cluster {number}")
            clusters[number] = Cluster(number, owner, unpack(data), data)
        read_jobs(db, clusters)
        for number, proc, run_id, claim, startd, data, *rest in db.execute("SELECT * FROM runs"):
            data = unsealed(data, f"the run of job {number}.{proc}")
            clusters[number].jobs[proc].run = Run(run_id, Claim(claim, startd), data, *rest)
        node_rows.read_nodes(db, clusters)
        for number, made, total, data in db.execute("SELECT * FROM backlogs"):
            edits = unpack(unsealed(data, f"cluster {number}"))
            clusters[number].backlog = Backlog(made, total, edits)
        for number, data in db.execute("SELECT cluster, recipe FROM recipes"):
            unsealed(data, f"a recipe of cluster {number}")
        entries = []
        outbox = db.execute(f"SELECT * FROM outbox WHERE {IS_QUEUED} ORDER BY id")
        for _, owner, number, proc, data in outbox:
            delivery = Delivery.FromString(unsealed(data, "an event"))
            entries.append(Entry(owner, delivery, None if proc is None else (number, proc)))
        (last,) = db.execute(
            "SELECT coalesce(max(seq), 0) FROM (SELECT seq FROM sqlite_sequence"
            " WHERE name = 'clusters' UNION SELECT cluster FROM staged)"
        ).fetchone()
        intents = [
            IntentRow(intent, part, unsealed(data, "a change under way"))
            for intent, part, data in db.execute("SELECT * FROM intents ORDER BY 1, 2")
        ]
        return Stored(list(clusters.values()), entries, last, intents)

    def _write(self, changes: Changes) -> None:
        is_staged = self._staging.has_written(changes)
        queued = [job for job in changes.jobs if job.is_queued]
        retired = [job for job in changes.jobs if not job.is_queued]
        grown: list[tuple[object, ...]] = [(c.id,) for c in changes.backlogs if not c.backlog]
        statements: dict[str, list[tuple[object, ...]]] = {
            "INSERT INTO clusters VALUES (?, ?, ?)": [
                (cluster.id, cluster.owner, sealed(cluster.packed)) for cluster in changes.clusters
            ],
            "DELETE FROM staged WHERE cluster = ?": [
                (c.id,) for c in changes.clusters if is_staged
            ],
            **job_statements([] if is_staged else changes.clusters, queued, retired),
            "INSERT INTO history VALUES (NULL, ?, ?, ?, ?)": self._history.rows_for(retired),
            "REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)": [
                _run_row(job, job.run) for job in queued if job.run
            ],
            "DELETE FROM runs WHERE cluster = ? AND proc = ?": [
                (job.cluster.id, job.proc) for job in changes.jobs if job.run is None
            ],
            **node_rows.node_statements(changes.nodes, changes.ended_gangs),
            "INSERT INTO recipes VALUES (?, ?, ?)": [
                (number, proc, sealed(recipe)) for number, proc, recipe in changes.recipes
            ],
            "REPLACE INTO backlogs VALUES (?, ?, ?, ?)": [
                (cluster.id, backlog.made, backlog.total, sealed(pack_own(backlog.edits)))
                for cluster in changes.backlogs
                if (backlog := cluster.backlog)
            ],
            "DELETE FROM backlogs WHERE cluster = ?": grown,
            "DELETE FROM recipes WHERE cluster = ?": grown,
            DROP_UNUSED_CLUSTER: grown,
            "INSERT INTO intents VALUES (?, ?, ?)": [
                (intent, part, sealed(data)) for intent, part, data in changes.intents
            ],
            "DELETE FROM intents WHERE intent = ? AND part = ?": [*changes.fulfilled],
            # A staged entry that is left over may have the id.
            "REPLACE INTO outbox VALUES (?, ?, ?, ?, ?)": [
                (
                    e.delivery.id,
                    e.owner,
                    *(e.job_id or (None, None)),
                    sealed(e.delivery.SerializeToString()),
                )
                for e in changes.entries
                if not is_staged
            ],
            "DELETE FROM outbox WHERE id = ?": [(number,) for number in changes.delivered],
        }
        for statement, rows in statements.items():
            if rows:
                self._db.executemany(statement, rows)


def _run_row(job: Job, run: Run) -> tuple[object, ...]:
    where = job.cluster.id, job.proc, run.id, run.claim.id, run.claim.startd
    facts = sealed(run.own_ad), run.file_key, run.lease_seconds, run.began_at
    return *where, *facts, run.executing, run.stopping

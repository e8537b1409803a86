"""A daemon's SQLite file: checked before a byte of it changes, then written durably."""

import errno
import os
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from daemoncore import reserve
from daemoncore.errors import PoolError
from daemoncore.metrics.table import COMMITS
from daemoncore.stamps import SUFFIX, Stamp, StampFile, read_stamp

_Result = TypeVar("_Result")

_LONGEST_IDLE_LOG_BYTES = 16 * 2**20
_WHOLLY_CHECKED_BYTES = 256 * 2**20  # About a second's work.
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
# Over quota, and where it can't make a file, SQLite does not speak of room.
_MAYBE_NO_ROOM = (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)
_NEW = """
    PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA auto_vacuum = INCREMENTAL;
    CREATE TABLE stamp (database TEXT NOT NULL, commits INTEGER NOT NULL);
    INSERT INTO stamp VALUES (lower(hex(randomblob(8))), 0);
"""


class StoreError(PoolError):
    """The database can't be read or written."""


class NoRoomError(StoreError):
    """Its disk is full."""


class UnfitError(Exception):
    """What is wrong with a database, in words that follow its name."""


class Schema(NamedTuple):
    what: str  # As in "this is not ...".
    application_id: int
    # Script N takes the database from version N to N + 1. A released script is never changed.
    migrations: Sequence[str]
    loss: str  # As in "To ..., move it away".
    # Tables of the past. A start does not check all their pages in a large file.
    archives: Sequence[str] = ()


class Database:
    """It is read-only until `start_writing`, so that its rows can be checked first."""

    def __init__(self, path: Path, schema: Schema, stamps: Path | None, *, sync: bool) -> None:
        """`stamps` is the folder for its stamp, which should outlive the database's own."""
        self.path, self._schema, self._sync = path, schema, sync
        self._stamp_path = (stamps or path.parent) / (path.stem + SUFFIX)
        self._stamp_file: StampFile | None = None
        if self._drawing(self._inspect) < len(schema.migrations):
            self.start_writing()

    def start_writing(self) -> None:
        if not self._stamp_file:
            self._drawing(self._open_to_write)

    def close(self) -> None:
        self.connection.close()
        if self._stamp_file:
            self._stamp_file.close()
            self._stamp_file = None

    def write(self, work: Callable[[sqlite3.Connection], _Result], *, urgent: bool) -> _Result:
        """One transaction. An urgent one draws on the reserve, and so may be repeated."""
        self.start_writing()
        return self._drawing(lambda: self._transact(work)) if urgent else self._transact(work)

    @contextmanager
    def reporting(self, verb: str) -> Iterator[None]:
        try:
            yield
        except UnfitError as error:
            raise self._refusal(str(error)) from None
        except UnicodeDecodeError:  # SQLite has quoted the damage.
            raise self._refusal("is damaged") from None
        except (sqlite3.Error, OSError) as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            # Before the first write, what else would make our own statements wrong?
            is_odd = not self._stamp_file and code <= sqlite3.SQLITE_ERROR
            if code in _DAMAGE or (is_odd and isinstance(error, sqlite3.Error)):
                raise self._refusal(f"is damaged ({error})") from None
            if _is_want_of_room(error, code, self.path.parent):
                raise NoRoomError(
                    f"can't {verb} {self.path}: its disk is full, or over quota. Free some space."
                ) from None
            raise StoreError(f"can't {verb} {self.path}: {error}.") from None

    def _refusal(self, why: str) -> StoreError:
        return StoreError(
            f"{self.path} {why}. Nothing was changed. Put the right files back, or use "
            f"'kuntur restore'. To {self._schema.loss}, move it away with its -wal file, and "
            f"delete {self._stamp_path}."
        )

    def _inspect(self) -> int:
        with self.reporting("open"):
            expected = read_stamp(self._stamp_path)
            if not os.path.lexists(self.path):
                if self._stamp_path.exists() or has_log(self.path):
                    raise UnfitError("is missing, though this pool has used it")
                self._create()
            self.connection = open_to_read(self.path)
            try:
                version, self._stamp = examine(self.connection, self.path, self._schema, expected)
            except BaseException:
                self.connection.close()
                raise
        return version

    def _create(self) -> None:
        """Under another name, so that an empty file is never a new one."""
        draft = self.path.with_name(f".{self.path.name}.new")
        draft.unlink(missing_ok=True)
        with closing(sqlite3.connect(draft, isolation_level=None)) as db:
            db.executescript(f"{_NEW} PRAGMA application_id = {self._schema.application_id};")
            _migrate(db, self._schema)
        self._flush(draft)
        draft.rename(self.path)
        self._flush(self.path.parent)

    def _flush(self, path: Path) -> None:
        if self._sync:
            descriptor = os.open(path, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def _open_to_write(self) -> None:
        self.connection.close()
        with self.reporting("open"):
            db = self.connection = sqlite3.connect(self.path, isolation_level=None, timeout=2)
            db.execute(f"PRAGMA synchronous = {'FULL' if self._sync else 'OFF'}")
            db.execute("PRAGMA journal_mode = WAL")
            db.execute(f"PRAGMA journal_size_limit = {_LONGEST_IDLE_LOG_BYTES}")
            try:
                _migrate(db, self._schema)
            finally:
                db.rollback()
            self._status = self.path.stat()
            self._stamp_file = StampFile(self._stamp_path, self._stamp, sync=self._sync)

    def _transact(self, work: Callable[[sqlite3.Connection], _Result]) -> _Result:
        db, stamp = self.connection, Stamp(self._stamp.database, self._stamp.commits + 1)
        began_at = time.monotonic()
        with self.reporting("write"):
            if not os.path.samestat(self._status, self.path.stat()):
                raise UnfitError("was replaced while in use")
            db.execute("BEGIN IMMEDIATE")
            try:
                result = work(db)
                db.execute("UPDATE stamp SET commits = ?", (stamp.commits,))
                db.execute("COMMIT")
            finally:
                if db.in_transaction:
                    db.execute("ROLLBACK")
        self._stamp = stamp
        if self._stamp_file:
            self._stamp_file.note(stamp)
        COMMITS.observe(time.monotonic() - began_at)
        return result

    def _drawing(self, attempt: Callable[[], _Result]) -> _Result:
        step = reserve.STEP_BYTES
        while True:
            try:
                return attempt()
            except NoRoomError:
                if not reserve.draw(self.path.parent, step):
                    raise
            step *= 2
            if self._stamp_file:  # A log that has been emptied is written from its start again.
                with suppress(sqlite3.Error):
                    self.connection.execute("PRAGMA wal_checkpoint")


def has_log(path: Path) -> bool:
    with suppress(FileNotFoundError):
        return os.stat(f"{path}-wal").st_size > 0
    return False


def open_to_read(path: Path) -> sqlite3.Connection:
    """Unlike a writer, this does not fold the log into the file when it is closed."""
    if not path.stat().st_size:  # SQLite would delete the log.
        raise UnfitError("is empty")
    return _connect(path, "mode=ro" if has_log(path) else "immutable=1")


def examine(
    db: sqlite3.Connection, path: Path, schema: Schema | None, expected: Stamp | None
) -> tuple[int, Stamp]:
    """Returns the version and the stamp. Without a schema it takes any, and reads every page."""
    name = f"or its log {path.name}-wal " if has_log(path) else ""
    if schema and db.execute("PRAGMA application_id").fetchone() != (schema.application_id,):
        raise UnfitError(f"{name}is not {schema.what}")
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if schema and version > len(schema.migrations):
        raise StoreError(
            f"{path} was written by a newer Kuntur: its format is {version}, and this one reads "
            f"up to {len(schema.migrations)}. Nothing was changed. Upgrade this one."
        )
    parts = ["1"]  # All of it, up to the first finding.
    if schema and schema.archives and path.stat().st_size > _WHOLLY_CHECKED_BYTES:
        tables = {row[0] for row in db.execute("SELECT tbl_name FROM sqlite_master")}
        # With the table of tables comes the list of free pages.
        parts = ["sqlite_master", *sorted(tables.difference(schema.archives))]
    for part in parts:
        if (finding := db.execute(f"PRAGMA quick_check({part})").fetchone()[0]) != "ok":
            raise UnfitError(f"{name}is damaged ({finding.splitlines()[-1]})")
    if not (stamp := _stamp_in(db)):
        raise UnfitError(f"{name}is damaged (it has no stamp)")
    if has_log(path) and _database_alone(path) not in (None, stamp.database):
        raise UnfitError(f"has the log of another database beside it, {path.name}-wal")
    if expected and expected.database != stamp.database:
        raise UnfitError("is not the one that this pool has used")
    if expected and expected.commits > stamp.commits:
        raise UnfitError(
            f"lacks its last {expected.commits - stamp.commits} commits: it is an old copy, or "
            f"its log {path.name}-wal is lost or damaged. To go on without them, delete the "
            f"stamp, {path.stem}{SUFFIX}"
        )
    return version, stamp


def sealed(data: bytes) -> bytes:
    """SQLite checks the shape of its pages, but not what they hold."""
    return data + zlib.crc32(data).to_bytes(4)


def unsealed(stored: object, what: str) -> bytes:
    if type(stored) is bytes and zlib.crc32(data := stored[:-4]).to_bytes(4) == stored[-4:]:
        return data
    raise UnfitError(f"is damaged ({what} fails its checksum)")


def _connect(path: Path, options: str) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.absolute().as_uri()}?{options}", uri=True, isolation_level=None)


def _stamp_in(db: sqlite3.Connection) -> Stamp | None:
    if db.execute("SELECT 1 FROM sqlite_master WHERE name = 'stamp'").fetchone():
        match db.execute("SELECT * FROM stamp").fetchall():
            case [(str(database), int(commits))]:
                return Stamp(database, commits)
    return None


def _database_alone(path: Path) -> str | None:
    """After a crash, the file may make no sense without its log."""
    with suppress(sqlite3.Error), closing(_connect(path, "immutable=1")) as db:
        return stamp.database if (stamp := _stamp_in(db)) else None
    return None


def _migrate(db: sqlite3.Connection, schema: Schema) -> None:
    (version,) = db.execute("PRAGMA user_version").fetchone()
    for number, script in enumerate(schema.migrations[version:], start=version + 1):
        db.executescript(f"BEGIN; {script} PRAGMA user_version = {number}; COMMIT;")


def _is_want_of_room(error: Exception, code: int, folder: Path) -> bool:
    if code not in _MAYBE_NO_ROOM:
        number = getattr(error, "errno", None)
        return code == sqlite3.SQLITE_FULL or number in (errno.ENOSPC, errno.EDQUOT)
    probe = folder / f".probe.{os.getpid()}"
    try:
        with probe.open("wb") as file:
            os.posix_fallocate(file.fileno(), 0, reserve.STEP_BYTES)
    except OSError as failure:
        return failure.errno in (errno.ENOSPC, errno.EDQUOT)
    finally:
        with suppress(OSError):
            probe.unlink()
    return False

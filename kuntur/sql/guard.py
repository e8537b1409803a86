"""Makes a connection one on which a statement can only read."""

import sqlite3
from collections.abc import Callable

_READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_RECURSIVE)
_UNSAFE_FUNCTIONS = ("load_extension", "fts3_tokenizer")
_STEPS_BETWEEN_SIGNALS = 10_000


def restrict(db: sqlite3.Connection, on_read: Callable[[str, str], None] | None = None) -> None:
    """`on_read` hears each table and column, as a statement is compiled."""

    def authorize(action: int, first: str | None, second: str | None, *_: str | None) -> int:
        if action == sqlite3.SQLITE_READ and on_read:
            on_read((first or "").lower(), (second or "").lower())
        is_safe_call = action == sqlite3.SQLITE_FUNCTION and second not in _UNSAFE_FUNCTIONS
        return sqlite3.SQLITE_OK if action in _READING or is_safe_call else sqlite3.SQLITE_DENY

    # Their first use declares them, which the authorizer would take for a write.
    db.execute("SELECT 1 FROM json_each('[]'), json_tree('[]')")
    db.execute("PRAGMA query_only = ON")
    db.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    db.set_authorizer(authorize)


def allow_interrupts(db: sqlite3.Connection) -> None:
    """Python sees a signal only while its own code runs. SQLite then fails with INTERRUPT."""
    db.set_progress_handler(lambda: None, _STEPS_BETWEEN_SIGNALS)

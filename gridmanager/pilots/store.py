"""Blocks and served requests on disk. A block is there before its site hears of it."""

import sqlite3
from collections.abc import Iterable, Mapping

from daemoncore.database import Database, Schema, UnfitError
from daemoncore.folder import PoolFolder
from gridmanager.pilots.blocks import Block

_SCHEMA = Schema(
    "a pool's pilots",
    0x4B4E504C,
    [
        """
        CREATE TABLE blocks (name TEXT PRIMARY KEY, value TEXT NOT NULL);
        CREATE TABLE served (name TEXT PRIMARY KEY, value TEXT NOT NULL);
        """
    ],
    "forget all blocks, which you must then cancel at their sites",
)


class Store:
    def __init__(self, folder: PoolFolder, *, sync: bool = True) -> None:
        self._mark = folder.pilots_mark
        self._database = Database(folder.private / "pilots.sqlite", _SCHEMA, None, sync=sync)
        with self._database.reporting("read"):
            ask = self._database.connection.execute
            self._rows = {t: dict(ask(f"SELECT * FROM {t}")) for t in ("blocks", "served")}
        self._follow_mark()

    def blocks(self) -> list[Block]:
        with self._database.reporting("read"):
            try:
                return list(map(Block.parse, self._rows["blocks"].values()))
            except (KeyError, TypeError, ValueError) as error:
                raise UnfitError(f"is damaged (a block: {error})") from None

    def served(self) -> dict[str, str]:
        return dict(self._rows["served"])

    def save(self, blocks: Iterable[Block], served: Mapping[str, str]) -> None:
        """Writes what differs from last time."""
        rows = {"blocks": {block.tag: block.text for block in blocks}, "served": dict(served)}

        def write(db: sqlite3.Connection) -> None:
            for table, new in rows.items():
                old = self._rows[table]
                db.executemany(f"DELETE FROM {table} WHERE name = ?", zip(old.keys() - new.keys()))
                db.executemany(f"REPLACE INTO {table} VALUES (?, ?)", new.items() - old.items())

        if rows != self._rows:
            self._database.write(write, urgent=False)
            self._rows = rows
            self._follow_mark()

    def close(self) -> None:
        self._database.close()

    def _follow_mark(self) -> None:
        if self._rows["blocks"]:
            self._mark.touch(0o600)
        else:
            self._mark.unlink(missing_ok=True)

"""Descriptions in the data folder, for the processes that share it."""

import asyncio
import sqlite3
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from taxograft.llm.errors import CacheError

# Apart from the change log, so that a description never makes a commit wait. The number is the format's version.
FILE = "descriptions-1.sqlite"
LOCK_WAIT_SECONDS = 10.0

_SCHEMA = """
CREATE TABLE IF NOT EXISTS descriptions (key TEXT PRIMARY KEY, text TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS leases (key TEXT PRIMARY KEY, owner TEXT NOT NULL, until REAL NOT NULL);
"""


class FolderShelf:
    """Connects anew each time, so the file may be deleted while a server runs."""

    def __init__(self, folder: Path) -> None:
        self._file = folder / FILE

    async def read(self, keys: Sequence[str]) -> list[str | None]:
        query = f"SELECT key, text FROM descriptions WHERE key IN ({','.join('?' * len(keys))})"
        found = await self._transact(lambda database: dict(database.execute(query, keys)))
        return [found.get(key) for key in keys]

    async def write(self, key: str, text: str) -> None:
        await self._transact(lambda database: database.execute("REPLACE INTO descriptions VALUES (?, ?)", (key, text)))

    async def hold(self, key: str, owner: str, seconds: float) -> bool:
        def take(database: sqlite3.Connection) -> bool:
            now = time.time()
            database.execute("DELETE FROM leases WHERE until <= ? OR owner = ?", (now, owner))
            lease = (key, owner, now + seconds)
            return database.execute("INSERT OR IGNORE INTO leases VALUES (?, ?, ?)", lease).rowcount == 1

        return await self._transact(take)

    async def close(self) -> None:
        """Nothing stays open."""

    async def _transact[T](self, work: Callable[[sqlite3.Connection], T]) -> T:
        def transact() -> T:
            with closing(sqlite3.connect(self._file, timeout=LOCK_WAIT_SECONDS)) as database, database:
                database.executescript(_SCHEMA)
                return work(database)

        try:
            return await asyncio.to_thread(transact)
        except sqlite3.Error as error:
            raise CacheError(f"{self._file} cannot be used: {error}. It is a cache, and may be deleted.") from error

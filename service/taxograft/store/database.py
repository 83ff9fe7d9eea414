"""Connections and transactions: all that differs between SQLite and PostgreSQL."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, create_engine, event, func, insert, inspect, make_url, select
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from taxograft.errors import SettingsError, StoreError
from taxograft.store import schema
from taxograft.store.log import ChangeLog

SQLITE_FILE = "taxonomy.sqlite"
LOCK_WAIT_SECONDS = 60
WRITER_LOCK = int.from_bytes(b"taxogrft")


class Database:
    def __init__(self, folder: Path, url: str | None = None) -> None:
        try:
            address = make_url(url) if url else URL.create("sqlite", database=str(folder / SQLITE_FILE))
            if address.drivername == "postgres":
                address = address.set(drivername="postgresql")
            self.engine = create_engine(address, pool_pre_ping=True)
        except (ArgumentError, ValueError) as error:
            raise SettingsError("TAXOGRAFT_DATABASE_URL must look like postgresql://USER@HOST/NAME.") from error
        except ImportError as error:
            raise SettingsError(f"TAXOGRAFT_DATABASE_URL needs a driver: pip install {error.name}") from error
        self._is_sqlite = self.engine.dialect.name == "sqlite"
        self._place = address.database if self._is_sqlite else address.set(query={}).render_as_string()
        if self._is_sqlite:
            event.listen(self.engine, "connect", _configure_sqlite)
        self._check_schema()

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[ChangeLog]:
        """Takes no lock: rows are only ever added, a whole change at a time."""
        with self._connection() as connection:
            yield ChangeLog(connection)

    @contextmanager
    def writing(self) -> Iterator[ChangeLog]:
        """Excludes every other writer, in any process. What is written is durable once the block ends."""
        with self._transaction() as connection:
            yield ChangeLog(connection)

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except (DBAPIError, PoolTimeoutError) as error:
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            raise StoreError(f"The store at {self._place} cannot be used: {cause}.") from error

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        with self._connection() as connection:
            if self._is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.execute(select(func.pg_advisory_xact_lock(WRITER_LOCK)))
            yield connection
            connection.commit()

    def _check_schema(self) -> None:
        with self._connection() as connection:
            version = _version(connection)
        if version is None:
            with self._transaction() as connection:
                if (version := _version(connection)) is None:
                    schema.metadata.create_all(connection)
                    connection.execute(insert(schema.store).values(version=(version := schema.VERSION)))
        if version != schema.VERSION:
            raise StoreError(
                f"The store at {self._place} has version {version}, and this release reads version "
                f"{schema.VERSION}. Upgrade Taxograft."
            )


def _version(connection: Connection) -> int | None:
    if not inspect(connection).has_table(schema.store.name):
        return None
    return connection.scalar(select(schema.store.c.version))


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    # The driver would begin a deferred transaction, which fails instead of waiting when it turns into a write.
    connection.isolation_level = None
    connection.execute(f"PRAGMA busy_timeout = {LOCK_WAIT_SECONDS * 1000}")
    # Not WAL: before SQLite 3.51.3 it can corrupt when two processes write. Not DELETE: FULL does not sync the unlink.
    connection.execute("PRAGMA journal_mode = TRUNCATE")
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA fullfsync = ON")

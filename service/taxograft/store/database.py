"""Connections and transactions: all that differs between SQLite and PostgreSQL."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, func, insert, inspect, make_url, select
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from taxograft.errors import SettingsError, StoreError
from taxograft.store import schema
from taxograft.store.log import ChangeLog

SQLITE_FILE = "taxonomy.sqlite"
LOCK_WAIT_SECONDS = 60
WRITER_LOCK = int.from_bytes(b"taxogrft")
# Without these, a database host that vanishes holds a request for minutes or hours. The URL can override them.
POSTGRES_OPTIONS = {"connect_timeout": "5", "keepalives_idle": "10", "tcp_user_timeout": "30000"}

_LOCK_POSTGRES = select(
    func.set_config("lock_timeout", f"{LOCK_WAIT_SECONDS}s", True),
    # A replica that freezes or is cut off while it holds the lock must not stop the others for good.
    func.set_config("idle_in_transaction_session_timeout", f"{2 * LOCK_WAIT_SECONDS}s", True),
    func.pg_advisory_xact_lock(WRITER_LOCK),
)


class Database:
    def __init__(self, file: Path, url: str | None = None, *, create: bool = True) -> None:
        """The SQLite `file`, unless there is a `url`. Without `create`, it must hold a store already."""
        self.engine = _connect_postgres(url) if url else _connect_sqlite(file)
        self._is_sqlite = not url
        self.place = self.engine.url.set(query={}).render_as_string() if url else str(file)
        try:
            self._check_schema(create)
        except StoreError:
            self.close()
            raise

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
    def frozen(self) -> Iterator[Connection]:
        """Sees every table as it was at one moment. SQLite's writers wait meanwhile, and PostgreSQL's go on."""
        with self._connection() as connection:
            if self._is_sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    def resume_numbering(self, connection: Connection, table: Table) -> None:
        """For rows that came with their numbers, of which a PostgreSQL sequence knows nothing."""
        if not self._is_sqlite and (column := table.autoincrement_column) is not None:
            sequence = func.pg_get_serial_sequence(table.name, column.name)
            connection.execute(select(func.setval(sequence, func.max(column))))

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except (DBAPIError, PoolTimeoutError) as error:
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            raise StoreError(f"The store at {self.place} cannot be used: {cause}.") from error

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        with self._connection() as connection:
            if self._is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.execute(_LOCK_POSTGRES)
            yield connection
            connection.commit()

    def _check_schema(self, create: bool) -> None:
        with self._connection() as connection:
            version = _version(connection)
        if version is None:
            if not create:
                raise StoreError(f"{self.place} is not a Taxograft store.")
            with self._transaction() as connection:
                if (version := _version(connection)) is None:
                    schema.metadata.create_all(connection)
                    connection.execute(insert(schema.store).values(version=(version := schema.VERSION)))
        if version != schema.VERSION:
            raise StoreError(
                f"The store at {self.place} has version {version}, and this release reads version "
                f"{schema.VERSION}. Upgrade Taxograft."
            )


def _version(connection: Connection) -> int | None:
    if not inspect(connection).has_table(schema.store.name):
        return None
    return connection.scalar(select(schema.store.c.version))


def _connect_postgres(url: str) -> Engine:
    malformed = "TAXOGRAFT_DATABASE_URL must look like postgresql://USER@HOST/NAME."
    try:
        address = make_url(url)
    except (ArgumentError, ValueError) as error:
        raise SettingsError(malformed) from error
    if address.get_backend_name() not in ("postgres", "postgresql"):
        raise SettingsError(malformed)
    address = address.set(drivername="postgresql+psycopg", query={**POSTGRES_OPTIONS, **address.query})
    try:
        # Under a stricter default of the server's, a writer would not see what was committed while it waited.
        return create_engine(address, pool_pre_ping=True, isolation_level="READ COMMITTED")
    except ImportError as error:
        raise SettingsError("TAXOGRAFT_DATABASE_URL needs a driver: pip install 'psycopg[binary]'") from error


def _connect_sqlite(file: Path) -> Engine:
    engine = create_engine(URL.create("sqlite", database=str(file)))
    event.listen(engine, "connect", _configure_sqlite)
    return engine


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    # The driver would begin a deferred transaction, which fails instead of waiting when it turns into a write.
    connection.isolation_level = None
    connection.execute(f"PRAGMA busy_timeout = {LOCK_WAIT_SECONDS * 1000}")
    # Not WAL: before SQLite 3.51.3 it can corrupt when two processes write. Not DELETE: FULL does not sync the unlink.
    connection.execute("PRAGMA journal_mode = TRUNCATE")
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA fullfsync = ON")

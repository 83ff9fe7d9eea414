"""A backup is the whole store as one SQLite file, whichever database it came from or goes to."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sqlalchemy import Table, insert, literal, select

from taxograft.errors import ConflictError, InputError
from taxograft.store import schema
from taxograft.store.database import Database
from taxograft.store.log import ROWS_PER_INSERT, Head


@dataclass(frozen=True)
class _Rows:
    table: Table
    values: list[dict[str, Any]]


def back_up(database: Database, file: Path) -> Head:
    """`file` appears only once it is whole."""
    if file.exists():
        raise InputError(f"{file} exists already, and a backup replaces nothing. Give a new file name.")
    file.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=f".{file.name}.", dir=file.parent) as folder:
        draft = Path(folder) / file.name
        with closing(Database(draft)) as backup:
            head = _copy(database, backup)
        draft.rename(file)
    return head


def restore(file: Path, database: Database) -> Head:
    """All or nothing, and only into an empty store."""
    if not file.is_file():
        raise InputError(f"There is no backup file {file}.")
    with closing(Database(file, create=False)) as backup:
        return _copy(backup, database)


def _copy(source: Database, target: Database) -> Head:
    tables = [table for table in schema.metadata.sorted_tables if table is not schema.store]
    with target.writing() as log, closing(_read(source, tables)) as batches:
        if any(log.connection.scalar(select(literal(1)).select_from(table).limit(1)) for table in tables):
            raise ConflictError(f"{target.place} is not empty. Restore into a new data folder or database.")
        for rows in batches:
            log.connection.execute(insert(rows.table), rows.values)
        for table in tables:
            target.resume_numbering(log.connection, table)
        return log.head()


def _read(source: Database, tables: list[Table]) -> Generator[_Rows]:
    """A generator, so that a failure to read is reported against the source and not the target."""
    with source.frozen() as connection:
        for table in tables:
            query = select(table).execution_options(yield_per=table.info.get("rows_at_once", ROWS_PER_INSERT))
            with connection.execute(query) as result:
                for rows in result.mappings().partitions():
                    yield _Rows(table, [dict(row) for row in rows])

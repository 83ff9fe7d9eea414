"""Trained models. They live in the database, which replicas share; a data folder has copies to load from."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from secrets import token_hex
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from sqlalchemy import Connection, delete, func, insert, select

from taxograft.errors import ConflictError, StoreError
from taxograft.store.database import Database
from taxograft.store.schema import model_files, models
from taxograft_models.durable import replace_file
from taxograft_models.errors import ModelError

if TYPE_CHECKING:
    from taxograft_models.bundle import Bundle

PART_BYTES = 8 << 20


class ModelShelf:
    def __init__(self, database: Database, folder: Path) -> None:
        self._database = database
        self.folder = folder

    def load(self, name: str) -> Bundle:
        """A copy that is missing or damaged is made again."""
        from taxograft_models.bundle import Bundle

        with suppress(ModelError):
            return Bundle.load(self.folder / name)
        self._drop_superseded_copies()
        with self._database.reading() as log, _writing_to(self.folder):
            for file, data in _stored_files(log.connection, name).items():
                replace_file(self.folder / name / Path(file).name, data)
        return Bundle.load(self.folder / name)

    def switch(self, lineage: int, bundle: Bundle) -> None:
        """Stores the model and makes it the current one, in one transaction."""
        name = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{token_hex(3)}"
        with _writing_to("the folder for temporary files"), TemporaryDirectory() as draft:
            bundle.save(Path(draft))
            with self._database.writing() as log:
                head, connection = log.head(), log.connection
                if head.lineage != lineage:
                    raise ConflictError("The taxonomy was replaced during training. Train again.")
                # Run before the switch, this spares the outgoing model, which another process may be loading.
                latest = select(func.max(models.c.number)).group_by(models.c.lineage)
                current = select(models.c.name).where(models.c.number.in_(latest))
                connection.execute(delete(model_files).where(model_files.c.model.not_in(current)))
                connection.execute(insert(models).values(lineage=lineage, name=name))
                for file in Path(draft).iterdir():
                    _store_file(connection, name, file)

    def _drop_superseded_copies(self) -> None:
        # Listed first, so that a copy made by another process in between is left alone.
        copies = list(self.folder.glob("*"))
        with self._database.reading() as log:
            stored = set(log.connection.scalars(select(model_files.c.model).distinct()))
        for copy in copies:
            if copy.name not in stored:
                shutil.rmtree(copy, ignore_errors=True)


def _store_file(connection: Connection, model: str, file: Path) -> None:
    with file.open("rb") as stream:
        for part, data in enumerate(iter(partial(stream.read, PART_BYTES), b"")):
            connection.execute(insert(model_files), {"model": model, "file": file.name, "part": part, "data": data})


def _stored_files(connection: Connection, model: str) -> dict[str, bytes]:
    parts: dict[str, list[bytes]] = {}
    for row in connection.execute(select(model_files).where(model_files.c.model == model).order_by("file", "part")):
        parts.setdefault(row.file, []).append(row.data)
    return {file: b"".join(data) for file, data in parts.items()}


@contextmanager
def _writing_to(place: Path | str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoreError(f"The model cannot be saved in {place}: {error.strerror}.") from error

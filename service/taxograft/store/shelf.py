"""Trained models, one folder each. The log says which is current, so a half-written folder is never read."""

import shutil
from collections.abc import Collection
from datetime import UTC, datetime
from pathlib import Path
from secrets import token_hex
from typing import TYPE_CHECKING

from taxograft.errors import StoreError

if TYPE_CHECKING:
    from taxograft_models.bundle import Bundle


class ModelShelf:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def load(self, name: str) -> Bundle:
        from taxograft_models.bundle import Bundle

        return Bundle.load(self.folder / name)

    def add(self, bundle: Bundle) -> str:
        name = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{token_hex(3)}"
        try:
            bundle.save(self.folder / name)
        except OSError as error:
            raise StoreError(f"The model cannot be saved in {self.folder}: {error.strerror}.") from error
        return name

    def keep_only(self, names: Collection[str | None]) -> None:
        for folder in self.folder.iterdir():
            if folder.name not in names:
                shutil.rmtree(folder, ignore_errors=True)

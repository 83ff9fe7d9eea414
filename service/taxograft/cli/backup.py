"""`taxograft backup` and `restore`."""

from pathlib import Path
from typing import Annotated

import typer

from taxograft.cli.options import DATA, Data, open_engine
from taxograft.cli.terminal import say


def backup(file: Annotated[Path, typer.Argument(metavar="FILE", help="A new file.")], data: Data = DATA) -> None:
    """Save the taxonomy, its history and its model, even while serving."""
    from taxograft.store.backup import back_up

    with open_engine(data) as engine:
        head = back_up(engine.workspace.database, file)
    say(f"Saved revision {head.revision} in {file}.")


def restore(file: Annotated[Path, typer.Argument(metavar="FILE", help="A backup.")], data: Data = DATA) -> None:
    """Fill a new data folder or database from a backup."""
    from taxograft.engine import Engine
    from taxograft.store import backup

    with Engine(data) as engine:
        head = backup.restore(file, engine.workspace.database)
    say(f"Restored revision {head.revision} to {engine.workspace.database.place}.")

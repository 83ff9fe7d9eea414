"""`taxograft history` and `undo`."""

from typing import Annotated

import typer

from taxograft import limits
from taxograft.cli.options import DATA, AsJson, Data, open_engine
from taxograft.cli.terminal import print_json, say


def history(
    data: Data = DATA,
    limit: Annotated[int, typer.Option(help="How many changes.")] = limits.DEFAULT_PAGE,
    before: Annotated[int | None, typer.Option(metavar="REVISION", min=1, help="Only earlier ones.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the changes, newest first."""
    with open_engine(data) as engine:
        found = engine.history(before=before, limit=limit)
    if as_json:
        print_json(found)
        return
    for change in found.changes:
        say(f"{change.revision:>6}  {change.time.astimezone():%Y-%m-%d %H:%M}  {change.summary}")


def undo(revision: Annotated[int, typer.Argument(metavar="REVISION")], data: Data = DATA) -> None:
    """Reverse one revision, as a new one."""
    with open_engine(data) as engine:
        say(f"Undid revision {revision} as revision {engine.undo(revision).revision}.")

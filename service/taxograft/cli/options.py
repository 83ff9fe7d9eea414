"""The options that several commands take, and the engine that they open."""

from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from taxograft import DEFAULT_DATA
from taxograft.formats import ReadOptions

if TYPE_CHECKING:
    from taxograft.engine import Engine

DATA = Path(DEFAULT_DATA)

Data = Annotated[Path, typer.Option(metavar="DIR", help="The data folder, which holds one taxonomy.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: standard output.")]


def open_engine(data: Path) -> Engine:
    """For commands that need a taxonomy. A mistyped folder is not created."""
    from taxograft.engine import Engine
    from taxograft.errors import NotReadyError
    from taxograft.settings import read_settings

    settings = read_settings()
    if not (data.exists() or settings.database_url):
        raise NotReadyError(f"There is no data folder {data}. Name it with --data, or run `taxograft import FILE`.")
    engine = Engine(data, settings)
    engine.workspace.require_taxonomy()
    return engine


def with_read_options(command: Callable[..., None]) -> Callable[..., None]:
    """Turns the command's parameter `options` into one option for each field of `ReadOptions`."""
    added = {
        option.name: Annotated[str | None, typer.Option(help=option.metadata["help"])] for option in fields(ReadOptions)
    }

    @wraps(command)
    def gathered(**arguments: Any) -> None:
        options = ReadOptions(**{name: arguments.pop(name) for name in added})
        command(**arguments, options=options)

    parameters = [parameter for name, parameter in signature(command).parameters.items() if name != "options"]
    parameters += [
        Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=hint) for name, hint in added.items()
    ]
    gathered.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
    return gathered

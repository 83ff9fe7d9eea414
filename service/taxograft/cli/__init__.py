"""The `taxograft` command. Commands only translate, and import the engine late so that `--help` is quick."""

import sys
from collections.abc import Callable

import typer

from taxograft.cli import backup, bulk, describing, files, history, models, review, serving, streams
from taxograft_models.errors import TaxograftError

COMMANDS: dict[str, Callable[..., None]] = {
    "serve": serving.serve,
    "import": files.import_file,
    "train": models.train,
    "enter": streams.enter,
    "expand": streams.expand,
    "apply": review.apply,
    "bulk": bulk.bulk,
    "evaluate": models.evaluate,
    "describe": describing.describe,
    "export": files.export,
    "history": history.history,
    "undo": history.undo,
    "backup": backup.backup,
    "restore": backup.restore,
}


def main() -> None:
    app = typer.Typer(
        help="Screen candidate concepts, rank where they belong in a taxonomy, and commit them.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for name, command in COMMANDS.items():
        app.command(name)(command)
    try:
        app(prog_name="taxograft")
    except (TaxograftError, OSError) as error:
        sys.exit(f"Error: {error}")

"""`taxograft import` and `export`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from taxograft.cli.options import DATA, AsJson, Data, Output, open_engine, with_read_options
from taxograft.cli.terminal import print_json, progress_bars, say
from taxograft.formats import CHANGE_FORMATS, TAXONOMY_FORMATS, ReadOptions

if TYPE_CHECKING:
    from taxograft.results import ImportReport

NOTES_SHOWN = 20

Mode = Annotated[
    Literal["auto", "merge", "replace"],
    typer.Option(help="With data already there: merge FILE as a later version, or replace the taxonomy (undoable)."),
]


@with_read_options
def import_file(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A table, outline, JSON, SKOS, OWL or OBO file.")],
    data: Data = DATA,
    mode: Mode = "auto",
    as_json: AsJson = False,
    *,
    options: ReadOptions,
) -> None:
    """Import a taxonomy, or a later version of it."""
    from taxograft.engine import Engine
    from taxograft.importing import read_source

    source = read_source(file, options)
    with Engine(data) as engine, progress_bars() as progress:
        report = engine.import_file(source, mode=mode, progress=progress)
    if as_json:
        print_json(report)
    else:
        tell(report, file)


def tell(report: ImportReport, file: Path, *, aside: bool = False) -> None:
    size = f"{report.concepts:,} concepts and {report.edges:,} edges, at revision {report.revision}"
    if report.outcome == "unchanged":
        say(f"{file.name} is already imported: {size}.", aside=aside)
        return
    say(f"Imported {file.name} ({report.format}): {size}.", aside=aside)
    if report.outcome == "merged":
        say(f"Merged: {report.added:,} added, {report.changed:,} changed, {report.removed:,} removed.", aside=aside)
    for note in report.notes[:NOTES_SHOWN]:
        say(f"  {note.where}: {note.message}", aside=aside)
    if (more := len(report.notes) - NOTES_SHOWN) > 0:
        say(f"  and {more:,} more, which `taxograft import --json` lists.", aside=aside)


def export(
    data: Data = DATA,
    output: Output = None,
    format: Annotated[
        str | None,
        typer.Option(
            help=f"source (your own file, with the commits); {', '.join(TAXONOMY_FORMATS)} (the whole taxonomy); "
            f"{', '.join(CHANGE_FORMATS)} (the changes; csv needs --since). "
            "Default: by the output's suffix, else source."
        ),
    ] = None,
    since: Annotated[int | None, typer.Option(metavar="REVISION", help="Only the changes after it.")] = None,
) -> None:
    """Write your file with the commits in it, or the changes alone."""
    from taxograft_models.durable import replace_file

    with open_engine(data) as engine:
        file = engine.export(format, since=since, name=output.name if output else "")
    if output is None:
        typer.echo(file.data, nl=False)
    elif output.exists() and not output.is_file():
        output.write_bytes(file.data)
    else:
        # The output may be the only other copy of the user's file.
        replace_file(output.resolve(), file.data)

"""`taxograft bulk`: `enter` and `expand` on Ray Data, with the same rows."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from taxograft import limits, rows
from taxograft.cli import streams
from taxograft.cli.options import DATA, Data, open_engine
from taxograft.cli.review import Encoding
from taxograft.cli.terminal import progress_bars, say
from taxograft.errors import InputError, SettingsError
from taxograft_models.taxonomy import Concept

if TYPE_CHECKING:
    from taxograft.engine import Engine


def bulk(
    work: Annotated[Literal["enter", "expand"], typer.Argument(metavar="enter|expand")],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Candidates: Parquet (a file or a folder), or CSV.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="A .parquet or .csv file.")],
    data: Data = DATA,
    k: Annotated[int, typer.Option("--k", "-k", min=1, max=limits.MAX_K, help="Positions each.")] = limits.DEFAULT_K,
    within: Annotated[str | None, typer.Option(metavar="ID", help="Place only at or below this concept.")] = None,
    screen: Annotated[bool, typer.Option("--screen", help="Place only what screening accepts.")] = False,
    threshold: streams.Threshold = None,
    encoding: Encoding = None,
    address: Annotated[str | None, typer.Option(help="A running Ray cluster. Default: start Ray here.")] = None,
    workers: Annotated[int | None, typer.Option(min=1, help="Default: one for each CPU, or GPU.")] = None,
    gpus: Annotated[bool, typer.Option("--gpus", help="Give each worker a GPU.")] = False,
) -> None:
    """Screen or place many candidates on Ray."""
    if not (find_spec("ray") and find_spec("pyarrow")):
        raise SettingsError("`taxograft bulk` needs Ray Data: pip install 'ray[data]'")
    if work == "enter" and (k, within, screen) != (limits.DEFAULT_K, None, False):
        raise InputError("-k, --within and --screen are options of `bulk expand`, not of `bulk enter`.")
    from taxograft.bulk import Cluster, Job, read_parquet, run

    if work == "enter":
        job = Job(rows.VERDICT_COLUMNS, partial(_verdicts, threshold=threshold))
    else:
        job = Job(rows.POSITION_COLUMNS, partial(_positions, k=k, within=within, screen=screen, threshold=threshold))
    is_parquet = file.is_dir() or file.suffix.lower() == ".parquet"
    if is_parquet and output.resolve() == file.resolve():
        raise InputError(f"{output} is both the input and the output. Write to another file.")
    source = nullcontext(read_parquet(file)) if is_parquet else streams.open_candidates(file, output, encoding)
    with open_engine(data) as engine, source as concepts, progress_bars() as progress:
        count = run(engine, job, concepts, output, Cluster(address, workers, gpus), progress)
    say(f"Wrote the results for {count:,} concepts to {output}.", aside=True)


def _verdicts(engine: Engine, concepts: Sequence[Concept], **options: Any) -> Iterable[rows.Row]:
    return (row for verdict in engine.enter(concepts, **options) for row in rows.verdict_rows(verdict))


def _positions(engine: Engine, concepts: Sequence[Concept], **options: Any) -> Iterable[rows.Row]:
    return (row for placement in engine.expand(concepts, **options) for row in rows.position_rows(placement))

"""`taxograft enter` and `expand`: a stream of candidates in, a stream of rows out, in constant memory."""

import csv
import io
import sys
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import batched, chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO, Literal

import orjson
import typer

from taxograft import limits
from taxograft.cli.options import DATA, Data, Output, open_engine
from taxograft.cli.terminal import bar, progress_bars
from taxograft.errors import InputError
from taxograft.formats import read_candidates
from taxograft.formats.grids import guard
from taxograft_models.taxonomy import Concept

if TYPE_CHECKING:
    from taxograft.engine import Engine
    from taxograft.results import Placement, Ref, Verdict

type Row = Sequence[str | float | None]

File = Annotated[Path, typer.Argument(metavar="FILE", help="Candidates: lines, a table or JSON. - is standard input.")]
Format = Annotated[
    Literal["csv", "jsonl"] | None, typer.Option(help="Default: jsonl if the output is named so, else csv.")
]
Threshold = Annotated[float | None, typer.Option(min=0, max=1, help="Accept from this probability, not the model's.")]

VERDICT_COLUMNS = ("name", "verdict", "probability", "reason", "existing_id", "existing_name")
POSITION_COLUMNS = ("name", "rank", "probability", "parent_id", "parent_name", "child_id", "child_name", "path", "note")


@dataclass(frozen=True)
class Table[T]:
    """How results of one kind are laid out as CSV."""

    columns: Row
    rows: Callable[[T], Iterable[Row]]


def enter(
    file: File, data: Data = DATA, output: Output = None, format: Format = None, threshold: Threshold = None
) -> None:
    """Screen candidates: accept, reject or duplicate."""
    with open_engine(data) as engine:
        table = Table(VERDICT_COLUMNS, _verdict_rows)
        _stream(engine, file, output, format, table, lambda batch: engine.enter(batch, threshold=threshold))


def expand(
    file: File,
    data: Data = DATA,
    output: Output = None,
    format: Format = None,
    k: Annotated[int, typer.Option("--k", "-k", min=1, max=limits.MAX_K, help="Positions each.")] = limits.DEFAULT_K,
    within: Annotated[str | None, typer.Option(metavar="ID", help="Place only at or below this concept.")] = None,
    screen: Annotated[bool, typer.Option("--screen", help="Place only what screening accepts.")] = False,
    threshold: Threshold = None,
    reasons: Annotated[bool, typer.Option("--reasons", help="Give the evidence for each position.")] = False,
) -> None:
    """Rank the positions where candidates belong."""
    with open_engine(data) as engine:

        def place(batch: Sequence[Concept]) -> list[Placement]:
            return engine.expand(batch, k=k, within=within, screen=screen, threshold=threshold, reasons=reasons)

        _stream(engine, file, output, format, Table(POSITION_COLUMNS, _position_rows), place)


def _stream[T](
    engine: Engine,
    file: Path,
    output: Path | None,
    format: str | None,
    table: Table[T],
    work: Callable[[Sequence[Concept]], list[T]],
) -> None:
    as_lines = format == "jsonl" or (not format and output is not None and output.suffix in (".jsonl", ".ndjson"))
    if output and output.exists() and file.exists() and output.samefile(file):
        raise InputError(f"{output} is both the input and the output. Write to another file.")
    with ExitStack() as stack:
        source = sys.stdin.buffer if str(file) == "-" else stack.enter_context(file.open("rb"))
        batches = batched(read_candidates(source, file.name), limits.BATCH_CONCEPTS, strict=False)
        first = next(batches, ())
        with progress_bars() as progress:
            engine.refresh(progress)
        # The first batch is done before the output is opened, so that bad input does not empty an existing file.
        results = chain([work(first)], map(work, batches))
        sink: BinaryIO = stack.enter_context(output.open("wb")) if output else sys.stdout.buffer
        if not as_lines:
            # Excel reads a CSV file as UTF-8 only if it starts with a byte order mark.
            sink.write((BOM_UTF8 if output else b"") + _csv([table.columns]))
        counter = stack.enter_context(bar("Candidates", unit=" concepts"))
        for batch in results:
            if as_lines:
                sink.write(b"".join(orjson.dumps(result, option=orjson.OPT_APPEND_NEWLINE) for result in batch))
            else:
                sink.write(_csv(row for result in batch for row in table.rows(result)))
            sink.flush()
            counter.update(len(batch))


def _csv(rows: Iterable[Row]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(_inert, row) for row in rows)
    return text.getvalue().encode()


def _inert(cell: str | float | None) -> str | float | None:
    return guard(cell) if isinstance(cell, str) else cell


def _cells(ref: Ref | None) -> Row:
    return (ref.id, ref.name) if ref else (None, None)


def _verdict_rows(verdict: Verdict) -> list[Row]:
    return [(verdict.name, verdict.verdict, round(verdict.probability, 4), verdict.reason, *_cells(verdict.existing))]


def _position_rows(placement: Placement) -> Iterator[Row]:
    if (verdict := placement.screening) and not placement.positions:
        yield placement.name, *[None] * (len(POSITION_COLUMNS) - 2), f"{verdict.verdict}: {verdict.reason}"
    for rank, position in enumerate(placement.positions, 1):
        ends = (*_cells(position.parent), *_cells(position.child))
        note = "; ".join(f"{reason.kind}: {reason.concept.name}" for reason in position.reasons or ())
        yield placement.name, rank, round(position.probability, 4), *ends, " > ".join(position.path), note

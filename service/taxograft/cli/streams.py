"""`taxograft enter` and `expand`: a stream of candidates in, a stream of rows out, in constant memory."""

import csv
import io
import sys
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from itertools import batched, chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO, Literal

import orjson
import typer

from taxograft import limits
from taxograft.cli.options import DATA, Data, Output, open_engine
from taxograft.cli.review import DryRun, Encoding, commit_confident
from taxograft.cli.terminal import bar, progress_bars
from taxograft.errors import InputError
from taxograft.formats import read_candidates
from taxograft.review.limits import SHEET_POSITIONS
from taxograft.rows import POSITION_COLUMNS, VERDICT_COLUMNS, Row, inert, position_rows, verdict_rows
from taxograft_models.taxonomy import Concept

if TYPE_CHECKING:
    from taxograft.engine import Engine
    from taxograft.results import Placement

File = Annotated[Path, typer.Argument(metavar="FILE", help="Candidates: lines, a table or JSON. - is standard input.")]
Format = Annotated[
    Literal["csv", "jsonl"] | None, typer.Option(help="Default: jsonl if the output is named so, else csv.")
]
Threshold = Annotated[float | None, typer.Option(min=0, max=1, help="Accept from this probability, not the model's.")]
_K_HELP = f"Positions each. Default: {limits.DEFAULT_K}, or {SHEET_POSITIONS} in a review sheet."
Positions = Annotated[int | None, typer.Option("--k", "-k", min=1, max=limits.MAX_K, help=_K_HELP)]
_COMMIT_HELP = "Screen, commit from this probability, and write the rest to a review sheet: -o, or FILE-review.xlsx."
CommitAbove = Annotated[float | None, typer.Option(metavar="P", min=0, max=1, help=_COMMIT_HELP)]


@dataclass(frozen=True)
class Table[T]:
    """How results of one kind are laid out as CSV."""

    columns: Row
    rows: Callable[[T], Iterable[Row]]


def enter(
    file: File,
    data: Data = DATA,
    output: Output = None,
    format: Format = None,
    threshold: Threshold = None,
    encoding: Encoding = None,
) -> None:
    """Screen candidates: accept, reject or duplicate."""
    with open_engine(data) as engine, open_candidates(file, output, encoding) as candidates:
        table = Table(VERDICT_COLUMNS, verdict_rows)
        _stream(engine, candidates, output, format, table, lambda batch: engine.enter(batch, threshold=threshold))


def expand(
    file: File,
    data: Data = DATA,
    output: Output = None,
    format: Format = None,
    k: Positions = None,
    within: Annotated[str | None, typer.Option(metavar="ID", help="Place only at or below this concept.")] = None,
    screen: Annotated[bool, typer.Option("--screen", help="Place only what screening accepts.")] = False,
    threshold: Threshold = None,
    reasons: Annotated[bool, typer.Option("--reasons", help="Give the evidence for each position.")] = False,
    commit_above: CommitAbove = None,
    dry_run: DryRun = False,
    encoding: Encoding = None,
) -> None:
    """Rank the positions where candidates belong, or commit the confident ones."""
    if commit_above is None and dry_run:
        raise InputError("--dry-run needs --commit-above. Without that, expand changes nothing anyway.")
    if commit_above is not None and format:
        raise InputError("--format does not go with --commit-above. Name the sheet with -o, as .xlsx or .csv.")
    with open_engine(data) as engine, open_candidates(file, output, encoding) as candidates:
        if commit_above is not None:
            from taxograft.placement import Enter, Expand

            sheet = output or Path("review.xlsx" if str(file) == "-" else f"{file.stem}-review.xlsx")
            rank = Expand(k or SHEET_POSITIONS, within, reasons=True)
            commit_confident(engine, candidates, commit_above, Enter(threshold), rank, sheet, dry_run)
            return

        def place(batch: Sequence[Concept]) -> list[Placement]:
            most = k or limits.DEFAULT_K
            return engine.expand(batch, k=most, within=within, screen=screen, threshold=threshold, reasons=reasons)

        _stream(engine, candidates, output, format, Table(POSITION_COLUMNS, position_rows), place)


@contextmanager
def open_candidates(file: Path, output: Path | None, encoding: str | None) -> Iterator[Iterator[Concept]]:
    if output and output.exists() and file.exists() and output.samefile(file):
        raise InputError(f"{output} is both the input and the output. Write to another file.")
    with nullcontext(sys.stdin.buffer) if str(file) == "-" else file.open("rb") as source:
        yield read_candidates(source, file.name, encoding)


def _stream[T](
    engine: Engine,
    candidates: Iterable[Concept],
    output: Path | None,
    format: str | None,
    table: Table[T],
    work: Callable[[Sequence[Concept]], list[T]],
) -> None:
    as_lines = format == "jsonl" or (not format and output is not None and output.suffix in (".jsonl", ".ndjson"))
    with ExitStack() as stack:
        batches = batched(candidates, limits.BATCH_CONCEPTS, strict=False)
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
    csv.writer(text).writerows(map(inert, row) for row in rows)
    return text.getvalue().encode()

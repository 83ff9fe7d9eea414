"""Reviewing without the page: `taxograft expand --commit-above`, and `apply` for the sheet that it writes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from taxograft.cli.options import DATA, Data, open_engine
from taxograft.cli.terminal import progress_bars, say
from taxograft.errors import InputError
from taxograft.formats import ReadOptions
from taxograft.formats.sources import PATH_SEPARATOR, naming
from taxograft.review import limits
from taxograft_models.taxonomy import Concept

if TYPE_CHECKING:
    from taxograft.engine import Engine
    from taxograft.placement import Enter, Expand
    from taxograft.review.rehearsal import Graft

DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would be committed, and change nothing.")]
Encoding = Annotated[str | None, typer.Option(help="Text encoding of a file that is not Unicode, such as cp1252.")]


def commit_confident(
    engine: Engine, candidates: Iterable[Concept], above: float, screen: Enter, rank: Expand, sheet: Path, dry_run: bool
) -> None:
    from taxograft.review import confidence, sheets

    if sheet.suffix.lower() not in sheets.SUFFIXES:
        raise InputError(f"{sheet} cannot be the review sheet. End its name in {' or '.join(sheets.SUFFIXES)}.")
    if sheet.exists() and not dry_run:
        raise InputError(f"{sheet} exists, and may hold someone's marks. Delete it, or name another with -o.")
    most = min(limits.PLANNED_CANDIDATES, limits.SHEET_ROWS // rank.k)
    if len(concepts := list(islice(candidates, most + 1))) > most:
        raise InputError(f"There are more candidates than the limit of {most:,}. Split the file.")
    with progress_bars() as progress:
        plan = confidence.plan(engine.workspace, list(dict.fromkeys(concepts)), above, screen, rank, progress)
    writes = bool(plan.held) and not dry_run
    # The sheet comes first, so that a folder that cannot be written to stops the commit too.
    if writes:
        data = sheets.write_sheet(plan.held, sheet.suffix.lower())
        with sheet.open("xb") as file:
            file.write(data)
    try:
        outcome = _commit(engine, [accepted.graft for accepted in plan.accepted], plan.revision, dry_run)
    except BaseException:
        if writes:
            sheet.unlink()
        raise
    for accepted in plan.accepted:
        say(f"{accepted.probability:.2f}  {_described(accepted.graft)}")
    say(outcome)
    if verdicts := Counter(held.screening.verdict for held in plan.held):
        counts = (
            f"{verdicts['accept']:,} to review, {verdicts['duplicate']:,} duplicate, {verdicts['reject']:,} rejected"
        )
        say(f"{'Would write' if dry_run else 'Wrote'} the rest to {sheet}: {counts}.")
    if writes:
        say("Put an x under accept in each right row, then give the sheet to `taxograft apply`.", aside=True)


def apply(
    sheet: Annotated[Path, typer.Argument(metavar="SHEET", help="A review sheet, with an x in each right row.")],
    data: Data = DATA,
    dry_run: DryRun = False,
    encoding: Encoding = None,
) -> None:
    """Commit the marked rows of a review sheet, all or none."""
    from taxograft.importing import read_source
    from taxograft.review.marks import resolve
    from taxograft.review.sheets import read_marks

    with naming(sheet.name):
        marks = read_marks(read_source(sheet, ReadOptions(encoding=encoding)))
    if not marks:
        raise InputError(f"No row of {sheet.name} is marked. Put an x under accept in each right row, and save it.")
    with open_engine(data) as engine:
        marked = resolve(engine.workspace, marks)
        outcome = _commit(engine, marked.grafts, marked.revision, dry_run)
    for graft in marked.grafts:
        say(_described(graft))
    for name in marked.present:
        say(f"{name} is there already.")
    say(outcome)


def _commit(engine: Engine, grafts: Sequence[Graft], seen: int, dry_run: bool) -> str:
    from taxograft.review.committing import commit

    count = f"{len(grafts):,} concept{'' if len(grafts) == 1 else 's'}"
    if dry_run:
        return f"Would commit {count}."
    if not grafts:
        return "Committed nothing."
    revision = commit(engine.workspace, seen, lambda *_: [graft.insertion() for graft in grafts]).revision
    return f"Committed {count} as revision {revision}. `taxograft undo {revision}` reverses it."


def _described(graft: Graft) -> str:
    also = "".join(f", also under {parent.name}" for parent in graft.parents[1:])
    over = "".join(f", adopting {child.name}" for child in graft.children)
    return PATH_SEPARATOR.join([*graft.path, graft.concept.name]) + also + over

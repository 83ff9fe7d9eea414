"""Verdicts and placements as rows of a table, for streams and bulk jobs alike."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from taxograft.formats.grids import guard

if TYPE_CHECKING:
    from taxograft.results import Placement, Ref, Verdict

type Row = Sequence[str | float | None]

VERDICT_COLUMNS = ("name", "verdict", "probability", "reason", "existing_id", "existing_name")
POSITION_COLUMNS = ("name", "rank", "probability", "parent_id", "parent_name", "child_id", "child_name", "path", "note")


def inert(cell: str | float | None) -> str | float | None:
    """Keeps a spreadsheet from running the cell as a formula."""
    return guard(cell) if isinstance(cell, str) else cell


def _cells(ref: Ref | None) -> Row:
    return (ref.id, ref.name) if ref else (None, None)


def verdict_rows(verdict: Verdict) -> list[Row]:
    return [(verdict.name, verdict.verdict, round(verdict.probability, 4), verdict.reason, *_cells(verdict.existing))]


def position_rows(placement: Placement) -> Iterator[Row]:
    if (verdict := placement.screening) and not placement.positions:
        yield placement.name, *[None] * (len(POSITION_COLUMNS) - 2), f"{verdict.verdict}: {verdict.reason}"
    for rank, position in enumerate(placement.positions, 1):
        ends = (*_cells(position.parent), *_cells(position.child))
        note = "; ".join(f"{reason.kind}: {reason.concept.name}" for reason in position.reasons or ())
        yield placement.name, rank, round(position.probability, 4), *ends, " > ".join(position.path), note

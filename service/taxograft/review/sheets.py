"""The review spreadsheet: one row for each position, in which a person marks the right ones."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from taxograft.formats import FormatError, Source
from taxograft.formats.delimited import DelimitedGrid, write_rows
from taxograft.formats.grids import cell
from taxograft.formats.headers import HEAD_ROWS
from taxograft.formats.records import tidy
from taxograft.formats.sources import PATH_SEPARATOR, WORKBOOK_MARKS
from taxograft.results import Position, Ref
from taxograft.review.confidence import Held
from taxograft.search import fold
from taxograft_models.taxonomy import Concept

SUFFIXES = (".xlsx", ".csv")
TOP = "(top level)"
WIDTHS = {
    "accept": 9,
    "name": 28,
    "probability": 12,
    "parent": 26,
    "child": 20,
    "path": 52,
    "note": 44,
    "definition": 44,
    "parent_id": 18,
    "child_id": 18,
}
# A spreadsheet saves a ticked box as its own language's word for true.
YES = frozenset("x × ✓ ✔ ☑ √ 1 1.0 y yes ok accept accepted true wahr vrai verdadero ja oui si 是".split())  # noqa: SIM905
NO = frozenset("- ☐ 0 0.0 n no skip reject rejected false falsch faux falso nein non 否".split())  # noqa: SIM905

type Row = list[str | float]


@dataclass(frozen=True)
class Mark:
    """A marked row. Of its parent and its child, the id or the name may be empty, or both."""

    row: int
    concept: Concept
    parent: Ref
    child: Ref


def write_sheet(held: Sequence[Held], suffix: str) -> bytes:
    """What the screen turned away comes last, with its best position only."""
    groups = [list(_rows(one)) for one in sorted(held, key=lambda one: one.screening.verdict != "accept")]
    if suffix == ".xlsx":
        return _workbook(groups)
    rows = ([str(value) for value in row] for group in groups for row in group)
    # Excel takes a CSV file for UTF-8 only if it starts with a byte-order mark.
    return write_rows([list(WIDTHS), *rows], ",").encode("utf-8-sig")


def _rows(held: Held) -> Iterator[Row]:
    name, definition, screening = held.concept.name, held.concept.definition, held.screening
    passed = screening.verdict == "accept"
    if not held.positions:
        yield ["", name, "", "", "", "", _note(held, None), definition, "", ""]
    for position in held.positions if passed else held.positions[:1]:
        parent, child = position.parent or Ref("", TOP), position.child or Ref("", "")
        place = [round(position.probability, 3), parent.name, child.name, PATH_SEPARATOR.join(position.path)]
        yield ["", name, *place, _note(held, position), definition, parent.id, child.id]  # type: ignore[list-item]


def _note(held: Held, position: Position | None) -> str:
    screening = held.screening
    if screening.existing:
        return f"Duplicate: {screening.reason}, {screening.existing.name}"
    if screening.verdict == "reject":
        return f"Rejected: {screening.reason}"
    notes = [f"May go under the candidate {held.waits_for}"] if held.waits_for else []
    if like := [reason.concept.name for reason in (position and position.reasons) or () if reason.kind == "sibling"]:
        notes.append(f"Like {', '.join(like)}")
    return ". ".join(notes)


def _workbook(groups: Sequence[Sequence[Row]]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import Cell, WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
    from openpyxl.styles import Font, PatternFill
    from openpyxl.utils import get_column_letter

    book = Workbook(write_only=True)
    sheet = book.create_sheet("Review")
    sheet.freeze_panes = "C2"
    for number, width in enumerate(WIDTHS.values(), 1):
        sheet.column_dimensions[get_column_letter(number)].width = width
    bold, shade = Font(bold=True), PatternFill("solid", fgColor="EEF2EE")

    def written(value: str | float, **style: object) -> Cell:
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", value) if isinstance(value, str) else value)
        if isinstance(value, str):
            # Stored as text it cannot run as a formula, and formatted as text it stays so when someone edits it.
            cell.data_type = "s"
        cell.number_format = "@" if isinstance(value, str) else "0%"
        for name, look in style.items():
            setattr(cell, name, look)
        return cell

    sheet.append([written(header, font=bold) for header in WIDTHS])
    for number, group in enumerate(groups):
        for row in group:
            sheet.append([written(value, fill=shade) if number % 2 else written(value) for value in row])
    book.save(data := io.BytesIO())
    return data.getvalue()


def read_marks(source: Source) -> list[Mark]:
    """Rows and columns may have been sorted, added to or deleted."""
    for rows in _grids(source):
        for at, row in enumerate(islice(rows, HEAD_ROWS)):
            headers = [re.sub(r"[\W_]+", "_", fold(text)).strip("_") for text in row]
            if {"accept", "name"} <= set(headers) and {"parent", "parent_id"} & set(headers):
                if twice := [header for header in WIDTHS if headers.count(header) > 1]:
                    raise FormatError(f"two columns are called {twice[0]}. Rename or delete one.")
                return list(_marks(rows, at, {header: column for column, header in enumerate(headers)}))
    raise FormatError(
        "no row has the headers accept, name and parent. Give the sheet that `taxograft expand --commit-above` wrote."
    )


def _grids(source: Source) -> Iterator[list[list[str]]]:
    if source.data.startswith(WORKBOOK_MARKS):
        from taxograft.formats.workbooks import Workbook

        workbook = Workbook(source)
        return (workbook.rows(sheet, []) for sheet in workbook.sheets)
    return iter([DelimitedGrid(source).rows])


def _marks(rows: Sequence[Sequence[str]], header: int, columns: dict[str, int]) -> Iterator[Mark]:
    for number, row in enumerate(rows[header + 1 :], header + 2):
        cells = {name: cell(row, columns.get(name)) for name in WIDTHS}
        mark = fold(cells["accept"]).removesuffix("\ufe0f")
        # A title, a total or a remark has its one cell in the first column, which is also that of the marks.
        is_remark = mark not in YES and not (cells["name"] and (cells["parent"] or cells["parent_id"]))
        if not mark or mark in NO or is_remark or row == rows[header]:
            continue
        if mark not in YES:
            raise FormatError(f"row {number} has {cells['accept']!r} under accept. Write x, or leave it empty.")
        if not cells["name"]:
            raise FormatError(f"row {number} is marked but has no name.")
        parent, child = (Ref(cells[f"{end}_id"], cells[end]) for end in ("parent", "child"))
        yield Mark(number, tidy(cells["name"], cells["definition"]), parent, child)

"""Rows of text cells: what delimited files, sheets and plain lists have in common."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from taxograft.formats.records import one_line

_FORMULA = re.compile(r"'*[=+\-@](?!\d*$)")


@dataclass(frozen=True)
class Row:
    """A row to write: the one at `origin` with some cells changed, or a new one that takes after it."""

    origin: int
    cells: dict[int, str] = field(default_factory=dict)
    is_new: bool = False


class Grid(Protocol):
    """`movable` is false if formulas or merged cells depend on where the rows are."""

    format: str
    rows: list[list[str]]
    movable: bool

    def where(self, index: int) -> str: ...

    def write(self, rows: Sequence[Row]) -> bytes: ...


def cell(row: Sequence[str], column: int | None) -> str:
    return row[column].strip() if column is not None and column < len(row) else ""


def indent(row: Sequence[str], column: int | None) -> str:
    return row[column][: row[column].index(text)] if column is not None and (text := cell(row, column)) else ""


def filled(grid: Grid, row: Row) -> list[str]:
    cells = grid.rows[row.origin]
    width = max(len(cells), max(row.cells, default=-1) + 1)
    return [row.cells.get(n, "" if row.is_new or n >= len(cells) else cells[n]) for n in range(width)]


def guard(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running the text as a formula."""
    return "'" + text if _FORMULA.match(text) else text


def unguard(text: str) -> str:
    """Some publishers write ="007" so that a spreadsheet keeps the zeros."""
    if text[:2] == '="' and text[-1] == '"' and text.count('"') == 2:
        return text[2:-1]
    return text[1:] if text[:1] == "'" and _FORMULA.match(text) else text


def join_items(items: Iterable[str], separator: str = "|") -> str:
    if separator != "|":
        return separator.join(items)
    return "|".join(re.sub(r"[|\\]", r"\\\g<0>", item) for item in items)


def split_items(text: str, separator: str = "|") -> list[str]:
    if separator == "|" and "\\" in text:
        items = [re.sub(r"\\([|\\])", r"\1", item) for item in re.findall(r"(?:\\[|\\]|[^|])+", text)]
    else:
        items = text.split(separator.strip(" ") or None)
    return list(filter(None, map(str.strip, items)))


def carry(cells: list[str], above: list[str]) -> list[str]:
    """Level cells, with the empty ones at the start taken from the row above."""
    start = next((n for n, text in enumerate(cells) if text), 0)
    return (above[:start] or [""] * start) + [one_line(text) for text in cells[start:]]

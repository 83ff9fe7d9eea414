"""Changes alone, for review: as KGCL commands, or as a table with one row for each."""

import io
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from taxograft.formats.delimited import write_rows
from taxograft.formats.edits import Edit, missing
from taxograft.formats.sources import FormatError

CHANGE_FORMATS = ("kgcl", "xlsx", "csv")

_HEADER = ("change", "id", "name", "old value", "new value", "parent id", "parent name")
_KGCL = {
    "create": "create node {id} {new}",
    "rename": "rename {id} from {old} to {new}",
    "add definition": "add definition {new} to {id}",
    "change definition": "change definition of {id} from {old} to {new}",
    "remove definition": "remove definition for {id}",
    "add synonym": "create exact synonym {new} for {id}",
    "remove synonym": "remove synonym {old} for {id}",
    "add parent": "create edge {id} rdfs:subClassOf {parent}",
    "remove parent": "delete edge {id} rdfs:subClassOf {parent}",
    "remove": "obsolete {id}",
}


@dataclass(frozen=True)
class _Step:
    kind: str
    edit: Edit
    old: str = ""
    new: str = ""
    parent: str = ""


def _steps(edit: Edit) -> Iterator[_Step]:
    old, new = edit.old, edit.new
    if edit.after:
        if old.name != new.name:
            yield _Step("rename" if edit.before else "create", edit, old.name, new.name)
        if old.definition != new.definition:
            verb = "add" if not old.definition else "change" if new.definition else "remove"
            yield _Step(f"{verb} definition", edit, old.definition, new.definition)
        yield from (_Step("remove synonym", edit, old=text) for text in missing(old.synonyms, new.synonyms))
        yield from (_Step("add synonym", edit, new=text) for text in missing(new.synonyms, old.synonyms))
    yield from (_Step("remove parent", edit, parent=parent) for parent in edit.unlinked)
    yield from (_Step("add parent", edit, parent=parent) for parent in edit.linked)
    if edit.before and not edit.after:
        yield _Step("remove", edit, old.name)


def write_changes(edits: Sequence[Edit], names: Mapping[str, str], format: str) -> bytes:
    """`names` gives the names of parents by id."""
    if format not in CHANGE_FORMATS:
        raise FormatError(f"Changes cannot be written as {format!r}. Choose one of {', '.join(CHANGE_FORMATS)}.")
    steps = [step for edit in edits for step in _steps(edit)]
    if format == "kgcl":
        # A concept must exist before an edge reaches it, and lose its edges before it goes.
        steps.sort(key=lambda step: (step.kind != "create") + (step.kind == "remove"))
        return "".join(_command(step) + "\n" for step in steps).encode()
    rows = [
        (s.kind, s.edit.id, s.edit.new.name or s.edit.old.name, s.old, s.new, s.parent, names.get(s.parent, ""))
        for s in steps
    ]
    # Excel takes a CSV file for UTF-8 only if it starts with a byte-order mark.
    return write_rows([_HEADER, *rows], ",").encode("utf-8-sig") if format == "csv" else _workbook([_HEADER, *rows])


def _command(step: _Step) -> str:
    def text(value: str) -> str:
        # The grammar has no way to escape a quote.
        return "'" + " ".join(value.replace("'", "’").splitlines()) + "'"

    def node(id: str) -> str:
        from taxograft.formats.triples import iri_of

        return id if re.fullmatch(r"[A-Za-z]\w*:\w+", id, re.ASCII) else f"<{iri_of(id)}>"

    return _KGCL[step.kind].format(
        id=node(step.edit.id), old=text(step.old), new=text(step.new), parent=node(step.parent)
    )


def _workbook(rows: Sequence[Sequence[str]]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    book = Workbook(write_only=True)
    sheet = book.create_sheet("Changes")
    sheet.freeze_panes = "A2"
    for letter in "ABCDEFG":
        sheet.column_dimensions[letter].width = 28
    for row in rows:
        cells = [WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", text)) for text in row]
        for cell in cells:
            # Left to itself, the library stores a text that starts with "=" as a formula.
            cell.data_type = "s"
        sheet.append(cells)
    book.save(data := io.BytesIO())
    return data.getvalue()

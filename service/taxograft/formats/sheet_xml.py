"""Changes to the XML of one sheet. A spreadsheet library would save the workbook without what it does not know."""

import posixpath
import re
from collections.abc import Mapping, Sequence

from taxograft.formats.grids import Row
from taxograft.formats.markup import Element, opening, parse, quote, scan
from taxograft.formats.splices import Splice, splice

_TABLE = "urn:oasis:names:tc:opendocument:xmlns:table:1.0"
_REFERENCE = re.compile(r"([A-Za-z]{1,3})(\d{1,9})")
_ANCHORED = re.compile(
    rb"<(?:\w+:)?(?:f|mergeCell|hyperlink|conditionalFormatting|dataValidation|drawing|legacyDrawing)[ >]"
    rb"|table:formula=|table:number-rows-spanned=|<table:table-row-group|<table:table-header-rows"
)


class Extent:
    """The largest rectangle of filled cells among the start tags that it is shown."""

    def __init__(self) -> None:
        self.cells = self._row = self._column = self._width = self._height = 0

    def note(self, tag: str, attributes: dict[str, str]) -> None:
        local = tag.rpartition(":")[2]
        if local == "c" and (match := _REFERENCE.fullmatch(attributes.get("r", ""))):
            self._column, self._row = _column_number(match[1]) + 1, int(match[2])
        elif local == "table":
            self._row = self._width = self._height = 0
        elif local == "table-row":
            self._row, self._column = self._row + _count(attributes.get("table:number-rows-repeated")), 0
        elif local in ("table-cell", "covered-table-cell"):
            self._column += _count(attributes.get("table:number-columns-repeated"))
        if local in ("v", "is", "p") or "office:value-type" in attributes:
            self._width, self._height = max(self._width, self._column), max(self._height, self._row)
            self.cells = max(self.cells, self._width * self._height)


def _count(text: str | None) -> int:
    return int(text[:12]) if text and text.isdecimal() else 1


def _column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters.upper()))) - 1


def _letters(column: int) -> str:
    return (_letters(column // 26 - 1) if column >= 26 else "") + chr(65 + column % 26)


def is_movable(parts: Mapping[str, bytes]) -> bool:
    return not any(_ANCHORED.search(data) for name, data in parts.items() if re.match(r"content|xl/worksheets/", name))


def open_part(parts: Mapping[str, bytes], name: str) -> tuple[str, Element]:
    scan(text := parts[name].decode(errors="replace"))
    return text, parse(text)


def _targets(parts: Mapping[str, bytes], owner: str) -> dict[str, str]:
    folder, name = posixpath.split(owner)
    if (listing := f"{folder}/_rels/{name}.rels") not in parts:
        return {}
    links = [link.attributes for link in open_part(parts, listing)[1].children]
    return {link["Id"]: posixpath.normpath(posixpath.join(folder, link["Target"])).lstrip("/") for link in links}


def patch_xlsx(parts: Mapping[str, bytes], sheet: str, rows: Sequence[Row], height: int) -> dict[str, str]:
    """The parts that change. `rows` take the place of the sheet's first `height` rows."""
    book = open_part(parts, "xl/workbook.xml")[1]
    listed = next(item for item in book.find("sheet") if item.attributes["name"] == sheet)
    link = next(value for key, value in listed.attributes.items() if key.endswith("relationshipsid"))
    name = _targets(parts, "xl/workbook.xml")[link]
    text, root = open_part(parts, name)
    body = next(root.find("sheetData"))
    old: dict[int, Element] = {}
    index = -1
    for element in body.children:
        old[index := int(element.attributes.get("r", index + 2)) - 1] = element
    # Formatted empty rows below the data give way to the new ones.
    below = [(number, Row(number - 1)) for number in (index + 1 for index in old) if number > max(height, len(rows))]
    placed = [(number, row) for number, row in [*enumerate(rows, 1), *below] if row.origin in old]
    spelled = "".join(_xlsx_row(text, old[row.origin], row, number) for number, row in placed)
    width = max((max(row.cells) for row in rows if row.cells), default=0)

    def resize(xml: str, widen: bool) -> str:
        def ending(match: re.Match[str]) -> str:
            column = _letters(max(width, _column_number(match[2]))) if widen and "dimension" in match[1] else match[2]
            return f"{match[1]}{column}{len(rows)}" if height <= int(match[3]) <= max(height, len(rows)) else match[0]

        return re.sub(r'((?:dimension|autoFilter|table)\b[^<>]*? ref="[A-Z]+\d+:)([A-Z]+)(\d+)', ending, xml)

    tables = [target for target in _targets(parts, name).values() if target.startswith("xl/tables/")]
    changed = {table: resize(parts[table].decode(), widen=False) for table in tables}
    return changed | {name: resize(text[: body.inside], widen=True) + spelled + resize(text[body.close :], widen=False)}


def _xlsx_row(text: str, element: Element, row: Row, number: int) -> str:
    if not row.cells and not row.is_new and element.attributes.get("r") == str(number):
        return text[element.start : element.end]
    space = element.tag.removesuffix("row")
    old: dict[int, Element] = {}
    column = -1
    for cell in element.find("c"):
        match = _REFERENCE.fullmatch(cell.attributes.get("r", ""))
        old[column := _column_number(match[1]) if match else column + 1] = cell
    cells = []
    for column in sorted(old.keys() | row.cells.keys()):
        model, value, reference = old.get(column), row.cells.get(column, ""), f' r="{_letters(column)}{number}"'
        if model and column not in row.cells and not row.is_new:
            cells.append(f"{opening(text, model, 'r')}{reference}>{text[model.inside : model.close]}</{model.tag}>")
            continue
        start = (opening(text, model, "r|t|cm|vm") if model else f"<{space}c") + reference
        if not value:
            cells.append(start + "/>")
        elif model and model.children and model.attributes.get("t", "n") == "n" and _is_number(value):
            cells.append(f"{start}><{space}v>{value}</{space}v></{space}c>")
        else:
            words = re.sub(r"_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", quote(value))
            string = f'<{space}is><{space}t xml:space="preserve">{words}</{space}t></{space}is>'
            cells.append(f'{start} t="inlineStr">{string}</{space}c>')
    start = opening(text, element, "r|spans|hidden" if row.is_new else "r|spans")
    return f'{start} r="{number}">{"".join(cells)}</{element.tag}>'


def _is_number(text: str) -> bool:
    return bool(re.fullmatch(r"[1-9][0-9]{0,14}", text))


def patch_ods(parts: Mapping[str, bytes], sheet: str, rows: Sequence[Row], height: int) -> dict[str, str]:
    """As `patch_xlsx`. Each old row is rewritten where it stands, since rows may lie in groups."""
    text, root = open_part(parts, "content.xml")
    table = next(table for table in root.find("table") if table.attributes[_TABLE + "name"] == sheet)
    old: list[Element] = []
    surplus = 0
    for element in table.find("table-row"):
        repeats = _count(element.attributes.get(_TABLE + "number-rows-repeated"))
        if len(old) < height:
            surplus = max(len(old) + repeats - height, 0)
            old += [element] * (repeats - surplus)
    spelled: dict[Element, list[str]] = {element: [] for element in old}
    for place, row in enumerate(rows):
        spelled[old[min(place, height - 1)]].append(_ods_row(text, old[row.origin], row))
    spelled[old[-1]] += [_ods_row(text, old[-1], Row(0))] * surplus
    return {"content.xml": splice(text, [Splice(e.start, e.end, "".join(parts)) for e, parts in spelled.items()])}


def _ods_row(text: str, element: Element, row: Row) -> str:
    start = opening(text, element, "table:number-rows-repeated") + ">"
    if not row.cells and not row.is_new:
        return f"{start}{text[element.inside : element.close]}</{element.tag}>"
    width = max(row.cells, default=0) + 1
    cells: list[str] = []

    def spell(model: Element | None, column: int, repeats: int) -> str:
        count = f' table:number-columns-repeated="{repeats}"' if repeats > 1 else ""
        if model and column not in row.cells and not row.is_new:
            start = opening(text, model, "table:number-columns-repeated")
            return f"{start}{count}>{text[model.inside : model.close]}</{model.tag}>"
        style = model and model.attributes.get(_TABLE + "style-name")
        start = "<table:table-cell" + (f' table:style-name="{quote(style)}"' if style else "") + count
        if not (value := row.cells.get(column)):
            return start + "/>"
        numeric = model and "float" in model.attributes.values() and _is_number(value)
        kind = f'"float" office:value="{value}"' if numeric else '"string"'
        lines = re.sub(r"(?<= ) ", "<text:s/>", quote(value)).split("\n")
        paragraphs = "".join(f"<text:p>{line}</text:p>" for line in lines)
        return f"{start} office:value-type={kind}>{paragraphs}</table:table-cell>"

    rest = []
    for model in element.children:
        repeats = _count(model.attributes.get(_TABLE + "number-columns-repeated"))
        while repeats and len(cells) < width:
            cells.append(spell(model, len(cells), 1))
            repeats -= 1
        if repeats:
            rest.append(spell(model, width, repeats))
    cells += [spell(None, column, 1) for column in range(len(cells), width)]
    return f"{start}{''.join(cells + rest)}</{element.tag}>"

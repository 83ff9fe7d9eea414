"""Path lists and indented outlines, presented as grids of an id, a text and a depth."""

import re
from collections.abc import Sequence

from taxograft.formats import codes
from taxograft.formats.columns import Columns
from taxograft.formats.grids import Row, filled
from taxograft.formats.paths import path_separator
from taxograft.formats.sources import Source

_ID, _TEXT, _DEPTH = range(3)
_TAB = 4
# Headings lie above any indentation.
_HEADING_DEPTH = -10

_BULLET = re.compile(r"([\s│├└─]*)([-*+•◦▪·–—]+(?=\s)|-+(?=[^\W\d]|$))?\s*")
_COUNTER = re.compile(r"(?:\d+|[a-zA-Z]|[IVX]+|[ivx]+)[.)]\s+")
_HEADING = re.compile(r"(#{1,9})\s+")
_ID_FORMS = [
    re.compile(r"(?P<id>\S{1,300}?)(?P<gap>\s+[-–:=|]\s+|:\s+|\s*\t\s*)(?P<text>.*)"),
    re.compile(r"(?P<text>.*\S)(?P<gap>\s[(\[]|\t)(?P<id>[^\s()\[\]]+)[)\]]?"),
    re.compile(r"(?P<id>\w{0,4}\d[\w.\-]*)(?P<gap>[,;]\s*|\s+)(?P<text>.*)"),
]


class ListGrid:
    """`columns.layout` is None if the lines show no hierarchy."""

    movable = True

    def __init__(self, source: Source) -> None:
        self._source = source
        lines = [line.rstrip() for line in source.lines]
        headed = any(re.match(r"#{2,6} \w", line) for line in lines) or (
            source.suffix == ".md" and sum(line.startswith("# ") for line in lines) > 1
        )
        self._leads = {
            index: ((headed and _HEADING.match(line)) or _BULLET.match(line) or [""])[0]
            for index, line in enumerate(lines)
            if re.search(r"\w", line) and (not re.match(r"\s*(?:#|//|```)", line) or (headed and _HEADING.match(line)))
        }
        texts = {index: lines[index][len(lead) :] for index, lead in self._leads.items()}
        self._form = _id_form(list(texts.values()))
        if not self._form and 2 * sum(bool(_COUNTER.match(text)) for text in texts.values()) > len(texts):
            for index, text in texts.items():
                counter = (_COUNTER.match(text) or [""])[0]
                self._leads[index], texts[index] = self._leads[index] + counter, text[len(counter) :]
        self.rows: list[list[str]] = [[] for _ in lines]
        self._matches = {index: self._form and self._form.fullmatch(text) for index, text in texts.items()}
        for index, text in texts.items():
            match = self._matches[index]
            self.rows[index] = [
                match["id"] if match else "",
                match["text"] if match else text,
                str(_depth(self._leads[index])),
            ]
        # In a list with ids, the lines above the first id are its title.
        for index in texts:
            if self._matches[index] or not self._form:
                break
            self.rows[index] = []
        self._lead_at = {_depth(lead): lead for lead in self._leads.values()}
        self.format, self.columns = self._layout([row for row in self.rows if row])

    def _layout(self, rows: list[list[str]]) -> tuple[str, Columns]:
        id = _ID if self._form else None
        separator = path_separator([row[_TEXT] for row in rows], strict=True)
        indented = len({row[_DEPTH] for row in rows}) > 1
        if separator and (not indented or separator == " > "):
            return "paths", Columns(id=id, path=_TEXT)
        if not indented and self._form and codes.look_hierarchical([row[_ID] for row in rows if row[_ID]]):
            return "outline", Columns(id=id, name=_TEXT, code=_ID)
        forced = self._source.options.syntax == "list"
        return "outline", Columns(id=id, name=_TEXT, depth=_DEPTH if indented or forced else None)

    def where(self, index: int) -> str:
        return f"line {index + 1}"

    def write(self, rows: Sequence[Row]) -> bytes:
        return self._source.join(self._spell(row) if row.cells else self._source.lines[row.origin] for row in rows)

    def _spell(self, row: Row) -> str:
        id, text, depth = filled(self, row)[:3]
        lead = self._lead(int(depth)) if _DEPTH in row.cells else self._leads[row.origin]
        match = self._matches[row.origin] or next(filter(None, self._matches.values()), None)
        if not match or not id:
            return lead + text
        gap = match["gap"]
        if match.start("text") == 0:
            return lead + text + gap + id + match.string[match.end("id") :]
        if gap.startswith("  "):
            gap = " " * max(len(match["id"]) + len(gap) - len(gap.lstrip()) - len(id), 1) + gap.lstrip()
        return lead + id + gap + text

    def _lead(self, depth: int) -> str:
        if depth in self._lead_at:
            return self._lead_at[depth]
        if depth < 0:
            return "#" * (depth - _HEADING_DEPTH) + " "
        nearest = max((known for known in self._lead_at if 0 <= known < depth), default=0)
        lead = self._lead_at.get(nearest, "")
        return ("\t" * ((depth - nearest) // _TAB) if "\t" in lead else " " * (depth - nearest)) + lead


def _depth(lead: str) -> int:
    if lead.startswith("#"):
        return _HEADING_DEPTH + lead.count("#")
    # Each bullet counts, so "--" lies under "-", and that under a line with none.
    match = _BULLET.match(lead)
    assert match
    return len(match[1].expandtabs(_TAB)) + len(match[2] or "")


def _id_form(texts: list[str]) -> re.Pattern[str] | None:
    """The way of writing an id that nearly every line follows, with ids that hold digits and seldom repeat."""
    for form in _ID_FORMS:
        matches = list(filter(None, map(form.fullmatch, texts)))
        names = {(match["id"], match["text"].rpartition(">")[2].strip()) for match in matches}
        ids = {id for id, _ in names}
        marked = 2 * sum(bool(re.search(r"[\d:/_]", id)) for id in ids) > len(ids)
        if marked and len(matches) >= 0.8 * len(texts) and len(ids) >= 0.9 * len(names):
            return form
    return None

"""The concepts in a grid, whichever way its columns state the hierarchy."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from taxograft.formats.codes import are_codes, code_parents
from taxograft.formats.columns import Columns
from taxograft.formats.grids import Grid, carry, cell, indent, split_items
from taxograft.formats.headers import NATIVE_HEADER, says_obsolete
from taxograft.formats.paths import path_separator
from taxograft.formats.records import NO_PARENT, Note, Record, one_line
from taxograft.formats.sources import PATH_SEPARATOR, FormatError, check_nesting

type Path = tuple[str, ...]

_FOOTER = re.compile(
    r"(?:grand |sub)?totals?:?|\W+|`{3}.*|(?:source|note|generated|exported|copyright|©)s?\b.*[ :].*", re.I
)


@dataclass(eq=False, slots=True)
class Slot:
    """A concept's appearance in a row. `index` is None if other rows only imply it, as a parent or in their paths."""

    id: str
    index: int | None
    parents: list[str] = field(default_factory=list)
    above: Slot | None = None


def coded_parents(codes: Sequence[str]) -> dict[str, str]:
    """Adds to the prefixes the lettered sections of classifications such as ISIC, which only the order shows."""
    parents = code_parents(codes)
    section = None
    for code in codes:
        if code.isalpha():
            section = code
        elif section and code not in parents and code[0].isdigit():
            parents[code] = section
    return parents


class Table:
    """`derived` holds the ids that are only a name or a path, since the row gives none."""

    def __init__(self, grid: Grid, columns: Columns, notes: list[Note]) -> None:
        self.grid, self.columns, self.notes = grid, columns, notes
        self.records: list[Record] = []
        self.slots: list[Slot] = []
        self.derived: set[str] = set()
        self.defined_at: dict[str, int] = {}
        self.by_name = columns.id is None
        self.parent_separator: str | None = None
        self.indices = self._data_rows()
        self.synonym_separator = self._synonym_separator()
        self.separator = path_separator(self._values(columns.path)) or PATH_SEPARATOR
        self.paths = self._paths()
        # The name is either the end of the path again, or one more step.
        ends = [path[-1:] == (one_line(self._cell(index, columns.name)),) for index, path in self.paths.items()]
        self.name_apart = columns.name is not None and 2 * sum(ends) < len(ends)
        self.steps_are_ids = self.name_apart and self._steps_are_ids()
        self.name_apart &= not self.steps_are_ids
        readers = {"parents": self._read_parents, "paths": self._read_paths, "codes": self._read_codes}
        readers.get(columns.layout or "", self._read_depths)()
        for record, slot in zip(self.records, self.slots, strict=True):
            record.parents = list(slot.parents)
        self._note_lookalikes()

    def _steps_are_ids(self) -> bool:
        """As in 1/2/5, or in level columns of codes beside one column of names."""
        ends = [path[-1] if path else "" for path in self.paths.values()]
        ids = [self._cell(index, self.columns.id) for index in self.paths]
        same = 2 * sum(end == id != "" for end, id in zip(ends, ids, strict=True)) > len(ends)
        return same or (are_codes(ends) and len(set(ends)) >= 0.7 * len(ends))

    def _note_lookalikes(self) -> None:
        """Where names are ids, a slip in one row starts a second concept."""
        seen: dict[str, str] = {}
        for record in self.records:
            if record.id in self.derived:
                first = seen.setdefault(unicodedata.normalize("NFKC", record.id).casefold().rstrip("."), record.id)
                if first != record.id and not first.endswith(PATH_SEPARATOR + record.name):
                    self.notes.append(Note(record.where, f"{record.id!r} is nearly {first!r}; they are kept apart"))

    def _cell(self, index: int, column: int | None) -> str:
        return cell(self.grid.rows[index], column)

    def _values(self, column: int | None) -> list[str]:
        return [] if column is None else [text for index in self.indices if (text := self._cell(index, column))]

    def _data_rows(self) -> list[int]:
        columns, rows = self.columns, self.grid.rows
        header = rows[columns.header] if columns.header >= 0 else None
        labels = [n for n in (columns.name, columns.path, *(level.name for level in columns.levels)) if n is not None]
        indices = []
        for index in range(columns.start, len(rows)):
            row = rows[index]
            first = next(filter(None, map(str.strip, row)), "")
            if not first or row == header:
                continue
            alone = header is not None and len(header) > 1 and sum(map(bool, row)) == 1
            labelled = any(cell(row, n) for n in labels)
            stray = _FOOTER.fullmatch(first[:200]) or (first.startswith("#") and alone)
            if (stray and (not labelled or (alone and not first.isalpha()))) or not (labelled or cell(row, columns.id)):
                self.notes.append(Note(self.grid.where(index), f"{first[:40]!r} is no concept; the row is left out"))
            else:
                indices.append(index)
        return indices

    def _synonym_separator(self) -> str:
        header = self.grid.rows[self.columns.header] if self.columns.header >= 0 else []
        texts = self._values(self.columns.synonyms)
        # The native table parts synonyms by bars alone.
        if tuple(header) == NATIVE_HEADER or any("|" in text for text in texts):
            return "|"
        return next((mark for mark in ("\n", "; ") if any(mark[0] in text for text in texts)), "|")

    def _paths(self) -> dict[int, Path]:
        if self.columns.path is not None:
            return {n: self.split(self._cell(n, self.columns.path)) for n in self.indices}
        paths = {}
        carried: list[str] = []
        for index in self.indices if self.columns.levels else ():
            carried = carry([self._cell(index, level.name) for level in self.columns.levels], carried)
            paths[index] = tuple(filter(None, carried))
        return paths

    def split(self, path: str) -> Path:
        steps = tuple(filter(None, map(str.strip, one_line(path).split(self.separator))))
        check_nesting(len(steps))
        return steps

    def _add(self, index: int, id: str = "", name: str = "") -> Slot:
        columns, row = self.columns, self.grid.rows[index]
        name = name or one_line(cell(row, columns.name)) or "".join(self.paths.get(index, ())[-1:])
        if not (id := id or cell(row, columns.id)):
            id = name
            self.derived.add(id)
            if columns.id is not None:
                self.notes.append(Note(self.grid.where(index), f"{name!r} has no id; its name is used as its id"))
        record = Record(id, self.grid.where(index), name, cell(row, columns.definition))
        if columns.synonyms is not None:
            record.synonyms = split_items(cell(row, columns.synonyms), self.synonym_separator)
        record.obsolete = says_obsolete("obsolete", cell(row, columns.obsolete))
        record.obsolete |= says_obsolete("status", cell(row, columns.status))
        self.records.append(record)
        self.slots.append(Slot(id, index))
        return self.slots[-1]

    def _imply(self, index: int, id: str, name: str) -> Slot:
        self.records.append(Record(id, self.grid.where(index), name))
        self.slots.append(Slot(id, None))
        return self.slots[-1]

    def _read_parents(self) -> None:
        columns = self.columns
        slots = [self._add(index) for index in self.indices]
        ids = {slot.id for slot in slots}
        texts = [text for column in columns.parents for text in self._values(column)]
        named: dict[str, dict[str, None]] = {}
        for record in self.records if not ids.issuperset(texts) else ():
            named.setdefault(record.name.casefold(), {})[record.id] = None
        self.by_name |= sum(text not in ids and text.casefold() in named for text in texts) * 2 > len(texts)
        # Spreadsheets and data frames turn 007 into 7, and 7 into 7.0.
        numbered = {_number(id): id for id in ids if named}
        recent: dict[str, str] = {}

        def resolve(text: str, index: int) -> str | None:
            if text in ids:
                return text
            if (namesakes := named.get(key := text.casefold())) and (self.by_name or len(namesakes) == 1):
                id = recent.get(key) or next(iter(namesakes))
                if len(namesakes) > 1:
                    message = f"several concepts are named {text!r}; the nearest above, {id}, is taken as the parent"
                    self.notes.append(Note(self.grid.where(index), message))
                return id
            return None if (number := _number(text)) is None or columns.id is None else numbered.get(number)

        for index, slot, record in zip(self.indices, slots, self.records[:], strict=True):
            for text in filter(None, (self._cell(index, column) for column in columns.parents)):
                text = one_line(text) if self.by_name else text
                for item in [text] if text in ids or text.casefold() in named else self._items(text, ids):
                    parent = resolve(item, index)
                    if parent is None and item.lower() in NO_PARENT:
                        continue
                    name = item if columns.id is None else self._cell(index, columns.parent_name)
                    if parent is None and name:
                        ids.add(self._imply(index, item, name).id)
                        self.derived.update([item] if columns.id is None else [])
                    slot.parents.append(parent or item)
            recent[record.name.casefold()] = slot.id
        if self.paths:
            self._compare_paths(slots)

    def _items(self, text: str, ids: set[str]) -> list[str]:
        """A bar always parts parents. Other marks may belong to a name, so they part only what is known."""
        for separator in ";, " if "|" not in text else "|":
            items = split_items(text, separator)
            if len(items) > 1 and (
                separator == "|"
                or (ids.issuperset(items) and (separator != " " or not self.by_name))
                or (not self.by_name and separator != " " and not ids.isdisjoint(items))
            ):
                self.parent_separator = separator
                return items
        return split_items(text)

    def _compare_paths(self, slots: list[Slot]) -> None:
        names = {record.id: record.id if self.steps_are_ids else record.name for record in self.records}
        agreeing, conflicts = 0, []
        for index, slot in zip(self.indices, slots, strict=True):
            stated = self.paths[index][-1:] if self.name_apart else self.paths[index][-2:-1]
            parents = [names[id] for id in slot.parents if id in names and id != slot.id]
            if stated and stated[0] in parents:
                agreeing += 1
            elif stated:
                message = f"{slot.id} has the parent {', '.join(map(repr, parents)) or 'none'}, but its path says"
                conflicts.append(Note(self.grid.where(index), f"{message} {stated[0]!r}; the parent column is used"))
        self.notes.append(Note("file", "the parent column gives the hierarchy, not the level or path columns"))
        if agreeing > len(conflicts) or not self.name_apart:
            self.notes += conflicts
        else:
            # They hold something else, which a change of place must not overwrite.
            self.columns = replace(self.columns, path=None, levels=())

    def _read_paths(self) -> None:
        columns = self.columns
        for index in self.indices:
            if (name := one_line(self._cell(index, columns.name))) and (self.name_apart or not self.paths[index]):
                self.paths[index] += (name,)
        level_ids: dict[Path, str] = {}
        own: dict[int, Slot] = {}
        nearest: dict[Path, Slot] = {}
        for index, path in self.paths.items():
            if any(level.id is not None for level in columns.levels):
                filled = [level for level in columns.levels if self._cell(index, level.name)]
                start = len(path) - len(filled) - bool(self.name_apart and self._cell(index, columns.name))
                ids = enumerate((self._cell(index, level.id) for level in filled), start + 1)
                level_ids |= {path[:depth]: id for depth, id in ids if id}
            last = "".join(path[-1:])
            if self.steps_are_ids:
                level_ids |= {path[:depth]: step for depth, step in enumerate(path, 1)}
            id = self._cell(index, columns.id) or level_ids.get(path) or self._derive(path)
            own[index] = self._add(index, id, "" if self.steps_are_ids else last)
            nearest.setdefault(path, own[index])
        # A path may occur twice with different ids. Its children then follow the one they belong to.
        for index, path in self.paths.items():
            slot = nearest[path] = own[index]
            while path := path[:-1]:
                known = path in nearest
                if not known:
                    nearest[path] = self._imply(index, level_ids.get(path) or self._derive(path), path[-1])
                slot.above, slot.parents = nearest[path], [nearest[path].id]
                if known:
                    break
                slot = nearest[path]
        if any(level.definition is not None for level in columns.levels):
            self._read_level_definitions(own)
        if columns.id is not None and self.derived:
            message = f"concepts with no id of their own: {len(self.derived):,}, such as {min(self.derived)!r}"
            self.notes.append(Note("file", f"{message}; their paths are used as their ids"))

    def _read_level_definitions(self, own: dict[int, Slot]) -> None:
        records = dict(zip(self.slots, self.records, strict=True))
        for index, last in own.items():
            slot = last.above if self.name_apart and self._cell(index, self.columns.name) else last
            for level in reversed(self.columns.levels):
                if slot and self._cell(index, level.name):
                    if (text := self._cell(index, level.definition)) and not records[slot].definition:
                        records[slot].definition, self.defined_at[slot.id] = text, index
                    slot = slot.above

    def _derive(self, path: Path) -> str:
        self.derived.add(id := PATH_SEPARATOR.join(path))
        return id

    def _read_codes(self) -> None:
        slots = [self._add(index) for index in self.indices]
        parents = coded_parents([slot.id for slot in slots])
        for index, slot in zip(self.indices, slots, strict=True):
            stated = split_items(self._cell(index, self.columns.override) or parents.get(slot.id, ""))
            slot.parents = [] if stated == ["none"] else stated

    def _read_depths(self) -> None:
        stack: list[tuple[int, Slot, Path]] = []
        for index in self.indices:
            depth = self.depth(index)
            while stack and stack[-1][0] >= depth:
                stack.pop()
            path = (*(stack[-1][2] if stack else ()), one_line(self._cell(index, self.columns.name)))
            check_nesting(len(path))
            slot = self._add(index, self._cell(index, self.columns.id) or self._derive(path))
            if stack:
                slot.above, slot.parents = stack[-1][1], [stack[-1][1].id]
            stack.append((depth, slot, path))

    def depth(self, index: int) -> int:
        if self.columns.depth == self.columns.name:
            return len(indent(self.grid.rows[index], self.columns.name))
        text = self._cell(index, self.columns.depth)
        if not (match := re.search(r"-?\d{1,6}", text)):
            raise FormatError(
                f"{self.grid.where(index)} has the level {text!r}, which is no number. "
                "If another column holds the hierarchy, name it, such as --columns parent=3."
            )
        return int(match[0])

    @property
    def repeats_rows(self) -> bool:
        """Whether a second parent takes a second row, as in an edge list, rather than joining the first in its cell."""
        if self.columns.layout != "parents":
            return self.columns.layout != "codes"
        repeated = max(Counter(slot.id for slot in self.slots).values()) > 1
        return not self.parent_separator and (
            repeated or self.columns.id is None or self.columns.parent_name is not None
        )


def _number(text: str) -> float | None:
    with suppress(ValueError):
        return float(text) if text[:1].isdigit() and len(text) < 16 else None
    return None

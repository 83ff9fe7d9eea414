"""Changes to a taxonomy, turned into the fewest changes to the rows of its table."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from taxograft.formats.columns import Columns, Level
from taxograft.formats.edits import Delta, Edit, Patch, missing
from taxograft.formats.grids import Grid, Row, carry, cell, indent, join_items
from taxograft.formats.headers import OVERRIDE
from taxograft.formats.records import Note
from taxograft.formats.sources import PATH_SEPARATOR, FormatError
from taxograft.formats.tables import Slot, Table, coded_parents


class TableDocument:
    def __init__(self, grid: Grid, columns: Columns, notes: list[Note]) -> None:
        self._table = Table(grid, columns, notes)
        self.format, self.records, self.notes = grid.format, self._table.records, notes

    def patch(self, delta: Delta) -> Patch:
        table = self._table
        arrangement = _Arrangement(table, delta)
        order = list(arrangement.order())
        cells = _Cells(table, delta, arrangement, [item for item in order if isinstance(item, Slot)])
        rows = [cells.row(item) if isinstance(item, Slot) else Row(item) for item in order]
        if cells.added_headers and table.columns.header >= 0:
            rows[table.columns.header] = Row(table.columns.header, cells.added_headers)
        holds = (table.columns.definition is not None, table.columns.synonyms is not None)
        return Patch(table.grid.write(rows), cells.aliases(), *holds)


class _Arrangement:
    """Gives each concept the rows that its parents call for, and puts new and moved rows in their places."""

    def __init__(self, table: Table, delta: Delta) -> None:
        self._table, self._delta = table, delta
        self._nested = table.columns.layout in ("paths", "depths")
        self._repeats = table.repeats_rows
        self._original = set(table.slots)
        self.relinked: set[Slot] = set()
        self._dropped: set[Slot] = set()
        self.slots: dict[str, list[Slot]] = defaultdict(list)
        for slot in table.slots:
            if slot.id in delta.old:
                self.slots[slot.id].append(slot)
        for edit in delta.edits.values():
            self._relink(edit)

        self.children: dict[Slot | None, list[Slot]] = defaultdict(list)
        for id, slots in self.slots.items():
            for slot in slots:
                parent = next((parent for parent in slot.parents if parent in delta.new[id].parents), None)
                if not slot.above or slot.above.id != parent or slot.above in self._dropped:
                    slot.above = self.slots[parent][0] if parent else None
                    if self._nested and parent:
                        self.relinked.add(slot)
                self.children[slot.above].append(slot)
        self._used = {parent for entry in delta.new.values() for parent in entry.parents}

    def _relink(self, edit: Edit) -> None:
        slots = self.slots.pop(edit.id, [])
        if not edit.after:
            self._dropped.update(slots)
            return
        self.slots[edit.id] = slots = slots or [Slot(edit.id, None)]
        if edit.before and not edit.linked and not edit.unlinked:
            return
        wanted = missing(edit.after.parents, [parent for slot in slots for parent in slot.parents])
        for slot in slots[:]:
            parents = [parent for parent in slot.parents if parent in edit.after.parents]
            if not self._repeats:
                parents, wanted = list(edit.after.parents), []
            elif not parents and wanted:
                parents = [wanted.pop(0)]
            if not parents and len(slots) > 1:
                slots.remove(slot)
                self._dropped.add(slot)
            elif parents != slot.parents:
                slot.parents = parents
                self.relinked.add(slot)
        slots += [Slot(edit.id, None, [parent]) for parent in wanted]

    def _needs_row(self, slot: Slot) -> bool:
        """A concept that other rows imply gets its own once they no longer say all there is to say."""
        if slot.index is not None or slot not in self._original:
            return True
        concept = self._delta.new[slot.id].concept
        implied = bool(self.children[slot]) if self._nested else slot.id in self._used and not slot.parents
        defined = concept.definition and slot.id not in self._table.defined_at
        return not implied or bool(defined or concept.synonyms)

    def order(self) -> Iterator[Slot | int]:
        """The whole grid: the slot of each concept's row, and the index of every other row."""
        table = self._table
        # Only where the order of rows shows the hierarchy does a moved concept take its rows along.
        floats = self._nested and table.grid.movable
        walk = [(slot, False) for slot in reversed(self.children[None])]
        visited, adrift = [], set()
        while walk:
            slot, carried = walk.pop()
            carried = floats and (carried or slot in self.relinked or slot not in self._original)
            if self._needs_row(slot) and (carried or slot.index is None):
                adrift.add(slot)
            visited.append(slot)
            walk += [(child, carried) for child in reversed(self.children[slot])]

        last: dict[Slot | None, int] = {None: table.indices[-1]}
        for slot in reversed(visited):
            if slot.index is not None and slot not in adrift:
                last[slot] = max(last.get(slot, -1), slot.index)
            if slot in last:
                last[slot.above] = max(last.get(slot.above, -1), last[slot])
        # Rows that follow the same row go deepest first, so that each lies within its parent's block.
        depths: dict[Slot | None, int] = {None: 0}
        anchors: dict[Slot | None, Slot | None] = {None: None}
        following: dict[int, list[Slot]] = defaultdict(list)
        for slot in visited:
            depths[slot] = depths[slot.above] + 1
            anchors[slot] = slot if slot in last else anchors[slot.above]
            if slot in adrift:
                following[last[anchors[slot]] if table.grid.movable else len(table.grid.rows) - 1].append(slot)

        placed = {slot.index: slot for slot in visited if slot not in adrift}
        gone = {slot.index for slot in self._dropped | adrift}
        for index in range(len(table.grid.rows)):
            if index not in gone:
                yield placed.get(index, index)
            if index in following:
                yield from sorted(following[index], key=lambda slot: -depths[anchors[slot]])


class _Cells:
    """Fills in the rows, which must be asked for in their final order."""

    def __init__(self, table: Table, delta: Delta, arrangement: _Arrangement, order: list[Slot]) -> None:
        self._table, self._delta, self._arrangement = table, delta, arrangement
        self._columns, self._rows = table.columns, table.grid.rows
        self.added_headers: dict[int, str] = {}
        self._width = max(map(len, self._rows))
        self._model = table.indices[0]
        self._carried: list[str] = []
        self._staying = {slot.index for slot in order if table.defined_at and not self._is_displaced(slot)}
        filled = [sum(bool(cell(self._rows[n], level.name)) for level in self._columns.levels) for n in table.indices]
        self._stairs = max(filled) == 1
        self._coded = coded_parents([slot.id for slot in order]) if self._columns.layout == "codes" else {}
        self._depths: dict[Slot | None, int] = {}
        self._below: dict[Slot | None, int] = {}
        self._step = 1
        self._space = next(
            (space[0] for n in table.indices if (space := indent(self._rows[n], table.columns.name))), " "
        )
        if self._columns.layout == "depths":
            depths = {slot: table.depth(slot.index) for slot in table.slots if slot.index is not None}
            steps = Counter(
                depth - depths[slot.above]
                for slot, depth in depths.items()
                if slot.above in depths and slot not in arrangement.relinked
            )
            self._step = next((step for step, _ in steps.most_common() if step > 0), 1)
            self._below[None] = min(depths.values())

    def _is_derived(self, id: str) -> bool:
        ids = (self._columns.id, *(level.id for level in self._columns.levels))
        return id in self._table.derived or not (self._table.steps_are_ids or any(n is not None for n in ids))

    def _chain(self, slot: Slot | None) -> list[str]:
        chain = []
        while slot:
            chain.append(slot.id)
            slot = slot.above
        return chain[::-1]

    def aliases(self) -> dict[str, str]:
        derived = filter(self._is_derived, self._delta.new)
        if self._columns.layout in ("parents", "codes"):
            return {id: self._delta.name(id) for id in derived}
        aliases = {}
        for id in derived:
            first, *others = self._arrangement.slots[id]
            if any(slot.above and first.above and slot.above.id != first.above.id for slot in others):
                raise FormatError(f"{self._delta.name(id)!r} has several parents, which paths without ids cannot show")
            aliases[id] = PATH_SEPARATOR.join(map(self._delta.name, self._chain(first)))
        return aliases

    def row(self, slot: Slot) -> Row:
        columns, edit = self._columns, self._delta.edits.get(slot.id)
        concept = self._delta.new[slot.id].concept
        is_new = slot.index is None
        self._model = origin = self._model if slot.index is None else slot.index
        cells: dict[int | None, str] = {}
        if is_new and not self._is_derived(slot.id):
            cells[columns.id] = slot.id
        if is_new or (edit and edit.old.name != concept.name):
            cells[columns.name] = concept.name
        if is_new or (edit and edit.old.definition != concept.definition):
            cells[columns.definition] = concept.definition
        if is_new or (edit and edit.old.synonyms != concept.synonyms):
            cells[columns.synonyms] = join_items(concept.synonyms, self._table.synonym_separator)
        if columns.layout == "parents":
            cells |= self._parent_cells(slot)
        elif columns.layout == "codes":
            cells |= self._override_cells(slot)
        if columns.path is not None or columns.levels:
            cells |= self._path_cells(slot)
        if columns.layout == "depths":
            cells[columns.depth] = self._depth_cell(slot)
        elif cell(self._rows[origin], columns.depth).isdecimal() and self._is_displaced(slot):
            cells[columns.depth] = str(len(self._chain(slot)) + self._first_level())
        old = [] if is_new else self._rows[origin]
        was = {n: indent(old, n) * (n == columns.depth == columns.name) + cell(old, n) for n in cells}
        return Row(origin, {n: text for n, text in cells.items() if n is not None and text != was[n]}, is_new)

    def _first_level(self) -> int:
        return -any(cell(self._rows[index], self._columns.depth) == "0" for index in self._table.indices[:50])

    def _is_displaced(self, slot: Slot) -> bool:
        """Whether the row is new, or its path differs by a move or a renaming."""
        ancestry = (self._arrangement.slots[id][0] for id in self._chain(slot))
        return slot.index is None or any(s in self._arrangement.relinked or self._renamed(s.id) for s in ancestry)

    def _renamed(self, id: str) -> bool:
        edit = self._delta.edits.get(id)
        return edit is not None and edit.old.name != edit.new.name

    def _parent_cells(self, slot: Slot) -> dict[int | None, str]:
        delta, columns = self._delta, self._columns
        parents = [parent for parent in slot.parents if parent in delta.new[slot.id].parents]
        if slot.index is not None and slot not in self._arrangement.relinked and not any(map(self._renamed, parents)):
            return {}
        texts = [delta.name(id) if self._table.by_name or id in self._table.derived else id for id in parents]
        cells: dict[int | None, str] = {columns.parent_name: delta.name(parents[0]) if parents else ""}
        separator = self._table.parent_separator or "|"
        for n, column in enumerate(columns.parents):
            cells[column] = join_items(texts[n:] if column == columns.parents[-1] else texts[n : n + 1], separator)
        return cells

    def _override_cells(self, slot: Slot) -> dict[int | None, str]:
        parents = self._delta.new[slot.id].parents
        if parents == tuple(filter(None, [self._coded.get(slot.id)])):
            return {self._columns.override: ""}
        if self._columns.override is None:
            self._columns = replace(self._columns, override=self._add_column(OVERRIDE))
        return {self._columns.override: join_items(parents) or "none"}

    def _add_column(self, header: str) -> int:
        self.added_headers[self._width] = header
        self._width += 1
        return self._width - 1

    def _path_cells(self, slot: Slot) -> dict[int | None, str]:
        table, chain = self._table, self._chain(slot)
        if self._columns.layout != "paths" and not self._is_displaced(slot):
            return {}
        old = [] if slot.index is None else self._rows[slot.index]
        # A row may end at a level and leave the name column empty.
        apart = table.name_apart and (slot.index is None or bool(cell(old, self._columns.name)))
        cells: dict[int | None, str] = {self._columns.name: ""} if table.name_apart and not apart else {}
        chain = chain[:-1] if apart else chain
        names = chain if table.steps_are_ids else [self._delta.name(id) for id in chain]
        if self._columns.path is not None and table.split(cell(old, self._columns.path)) != tuple(names):
            lead = cell(self._rows[self._model], self._columns.path).startswith(table.separator)
            cells[self._columns.path] = table.separator * lead + table.separator.join(names)
        return cells | self._level_cells(chain, names, old) if self._columns.levels else cells

    def _level_cells(self, chain: list[str], names: list[str], old: list[str]) -> dict[int | None, str]:
        while self._columns.layout == "paths" and len(names) > len(self._columns.levels):
            last = self._columns.levels[-1]
            id = None if last.id is None else self._deeper_column(last.id)
            self._columns = replace(
                self._columns, levels=(*self._columns.levels, Level(self._deeper_column(last.name), id))
            )
        levels = self._columns.levels
        as_it_stands = carry([cell(old, level.name) for level in levels], self._carried)
        if old and list(filter(None, as_it_stands)) == names:
            self._carried = as_it_stands
            steps = zip((level for level, name in zip(levels, as_it_stands, strict=True) if name), chain, strict=True)
            return {
                level.definition: self._delta.new[id].concept.definition
                for level, id in steps
                if cell(old, level.name) and self._lacks_definition(id)
            }
        shared = len(names) - 1 if self._stairs and self._carried[: len(names) - 1] == names[:-1] else 0
        self._carried = names + [""] * (len(levels) - len(names))
        cells: dict[int | None, str] = {}
        for depth, level in enumerate(levels):
            shown = shared <= depth < len(names)
            cells[level.name] = names[depth] if shown else ""
            cells[level.id] = chain[depth] if shown and chain[depth] not in self._table.derived else ""
            cells[level.definition] = self._delta.new[chain[depth]].concept.definition if shown else ""
        if self._table.defined_at and not self._table.name_apart and 0 < len(chain) <= len(levels):
            own = self._delta.new[chain[-1]].concept.definition
            cells[self._columns.definition] = own if levels[len(chain) - 1].definition is None else ""
        return cells

    def _lacks_definition(self, id: str) -> bool:
        """Whether it has changed, or the row that held it has left."""
        edit, index = self._delta.edits.get(id), self._table.defined_at.get(id)
        return bool(edit and edit.old.definition != edit.new.definition) or (
            index is not None and index not in self._staying
        )

    def _deeper_column(self, column: int) -> int:
        header = self.added_headers.get(column) or cell(self._rows[max(self._columns.header, 0)], column)
        counted = re.sub(r"\d+(?=\D*$)", lambda number: str(int(number[0]) + 1), header)
        return self._add_column(counted if counted != header else "Sub" + header.lower())

    def _depth_cell(self, slot: Slot) -> str:
        """A row keeps its depth if that still puts it under its parent, and takes its last sibling's otherwise."""
        floor = self._depths.get(slot.above)
        ceiling = self._below.get(slot.above)
        depth = None if slot.index is None or slot in self._arrangement.relinked else self._table.depth(slot.index)
        if (
            depth is None
            or (floor is not None and depth <= floor)
            or (ceiling is not None and slot.above and depth > ceiling)
        ):
            depth = ceiling if ceiling is not None else (floor or 0) + self._step
        self._depths[slot] = self._below[slot.above] = depth
        if self._columns.depth == self._columns.name:
            return self._space * depth + self._delta.name(slot.id)
        return re.sub(r"-?\d+", str(depth), cell(self._rows[self._model], self._columns.depth), count=1)

"""A three-way merge of the file last imported, the store, and a later version of the file."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from taxograft.changes import by_id
from taxograft.formats import Note, Reading
from taxograft_models.taxonomy import Concept, Entry

type Entries = Mapping[str, Entry]


def shared_concepts(base: Entries, theirs: Iterable[Entry]) -> int:
    """Counts the concepts with the same id and name in both: ids alone agree by chance when they are numbers."""
    return sum(entry.id in base and _name(base[entry.id]) == _name(entry) for entry in theirs)


class Reconciliation:
    """`merged` has the changes of both sides. Where they clash the store's stands, and `notes` says so.

    `committed` is every version of a concept that was written since `base`. It tells a commit that has come back in an
    exported file from another concept that was given the same id elsewhere.
    """

    def __init__(
        self,
        base: Entries,
        ours: Entries,
        reading: Reading,
        committed: Collection[Entry],
        mint: Callable[[str, str | None], str],
    ) -> None:
        self.notes: list[Note] = []
        self._theirs = by_id(reading.entries)
        self._base = dict(base)
        versions: dict[str, list[Entry]] = defaultdict(list)
        for entry in (*committed, *ours.values()):
            theirs = self._theirs.get(entry.id)
            if theirs and _name(theirs) == _name(entry):
                versions[entry.id].append(entry)
        for id, entries in versions.items():
            theirs = self._theirs[id]
            exported = [entry for entry in entries if set(entry.parents) == set(theirs.parents)]
            if id not in base or (exported and _place(base[id]) != _place(theirs)):
                self._base[id] = _as_exported(base.get(id), (exported or entries)[0], theirs)
        self._ours = self._with_settled_ids(ours, [*base.values(), *committed], reading.retired, mint)
        merged = (self._merge(id, reading.retired) for id in {**self._theirs, **self._ours})
        self.merged = by_id(entry for entry in merged if entry)
        self._bridge_gaps()
        self._break_cycles()

    def _twins(self, ours: Entries, earlier: Iterable[Entry], obsolete: Collection[str]) -> dict[str, str]:
        """The file's ids for concepts that have others here.

        Where names or paths serve as ids, a concept comes back under the name and parents that it had at the export.
        """

        def by_place(entries: Iterable[Entry]) -> dict[tuple[str, frozenset[str]], Entry]:
            return {
                _place(entry): entry
                for entry in entries
                if entry.id not in self._base or not (entry.id in self._theirs or entry.id in obsolete)
            }

        present, past = by_place(ours.values()), by_place(earlier)
        our_ids = {id: id for id in self._theirs if id in self._base}
        twins: dict[str, str] = {}
        for id in TopologicalSorter({id: entry.parents for id, entry in self._theirs.items()}).static_order():
            theirs = self._theirs[id]
            if id in our_ids or not all(parent in our_ids for parent in theirs.parents):
                continue
            place = _name(theirs), frozenset(our_ids[parent] for parent in theirs.parents)
            version = present.get(place) or (past.get(place) if id.endswith(theirs.concept.name) else None)
            if version and version.id not in twins:
                twins[version.id], our_ids[id] = id, version.id
                base, entry = self._base.get(version.id), ours.get(version.id)
                concept = replace(base.concept if base else Concept(""), name=version.concept.name)
                self._base[id] = Entry(id, concept, theirs.parents)
                if not entry:
                    self._note(theirs, "was removed here; it stays removed")
                elif entry != base:
                    self._note(entry, f"is in the file as {id!r}; it now has that id")
        return twins

    def _with_settled_ids(
        self, ours: Entries, earlier: Iterable[Entry], obsolete: Collection[str], mint: Callable[[str, str | None], str]
    ) -> Entries:
        """Gives a concept the file's id for it, or a new one if the file uses its id for another."""
        known = set(self._base)
        new_ids = self._twins(ours, earlier, obsolete)
        for id in TopologicalSorter({id: entry.parents for id, entry in ours.items()}).static_order():
            if id in self._theirs and id not in known and id not in new_ids:
                entry = ours[id]
                parent = next((new_ids.get(parent, parent) for parent in entry.parents), None)
                new_ids[id] = mint(entry.concept.name, parent)
                self._note(entry, f"has an id that the file gives to another concept; it is now {new_ids[id]!r}")
        return by_id(
            Entry(new_ids.get(id, id), entry.concept, tuple(new_ids.get(parent, parent) for parent in entry.parents))
            for id, entry in ours.items()
        )

    def _merge(self, id: str, obsolete: Collection[str]) -> Entry | None:
        base, ours, theirs = self._base.get(id), self._ours.get(id), self._theirs.get(id)
        if ours and id in obsolete:
            if ours != base:
                self._note(ours, "was committed here, but is obsolete in the file; removed")
            return None
        if ours == base:
            return theirs
        if theirs in (base, ours):
            return ours
        assert base is not None
        if not ours:
            self._note(base, "was removed here and changed in the file; it stays removed")
            return None
        if not theirs:
            self._note(ours, "was changed here and removed from the file; kept")
            return ours
        was, here, there = base.concept, ours.concept, theirs.concept
        concept = Concept(
            self._text(ours, "name", was.name, here.name, there.name),
            self._text(ours, "definition", was.definition, here.definition, there.definition),
            _merged_list(was.synonyms, here.synonyms, there.synonyms),
        )
        if _moved_apart(set(base.parents), set(ours.parents), set(theirs.parents)):
            self._note(ours, "was moved here, and elsewhere in the file; the move here is kept")
            return Entry(id, concept, ours.parents)
        return Entry(id, concept, _merged_list(base.parents, ours.parents, theirs.parents))

    def _text(self, entry: Entry, field: str, base: str, ours: str, theirs: str) -> str:
        if len({base, ours, theirs}) == 3:
            self._note(entry, f"had its {field} changed here, and in the file to {theirs!r}; the change here is kept")
        return theirs if ours == base else ours

    def _bridge_gaps(self) -> None:
        """A concept whose parent one side removed goes under that parent's nearest remaining ancestors."""
        for id, entry in self.merged.items():
            if all(parent in self.merged for parent in entry.parents):
                continue
            reached, seen = list(entry.parents), {id, *entry.parents}
            for parent in reached:
                if parent not in self.merged:
                    above = (self._ours.get(parent) or self._theirs[parent]).parents
                    reached += [ancestor for ancestor in above if ancestor not in seen]
                    seen.update(above)
            self.merged[id] = replace(entry, parents=tuple(parent for parent in reached if parent in self.merged))
            self._note(entry, "was under a concept that has been removed; moved up")

    def _break_cycles(self) -> None:
        """The store has no cycle, so each one has an edge from elsewhere, and that edge goes."""
        while cycle := self._find_cycle():
            child, parent = next((c, p) for p, c in pairwise(cycle) if p not in self._our_parents(c))
            entry = self.merged[child]
            parents = tuple(other for other in entry.parents if other != parent) or self._our_parents(child)
            self.merged[child] = replace(entry, parents=parents)
            self._note(entry, f"would close a cycle with a move made here; not put under {parent!r}")

    def _our_parents(self, id: str) -> tuple[str, ...]:
        parents = self._ours[id].parents if id in self._ours else ()
        return tuple(parent for parent in parents if parent in self.merged)

    def _find_cycle(self) -> list[str]:
        try:
            TopologicalSorter({id: entry.parents for id, entry in self.merged.items()}).prepare()
        except CycleError as error:
            return error.args[1]
        return []

    def _note(self, entry: Entry, message: str) -> None:
        self.notes.append(Note(entry.id, f"{entry.concept.name!r} {message}"))


def _name(entry: Entry) -> str:
    return entry.concept.name.casefold()


def _place(entry: Entry) -> tuple[str, frozenset[str]]:
    return _name(entry), frozenset(entry.parents)


def _moved_apart(base: set[str], ours: set[str], theirs: set[str]) -> bool:
    """Whether both sides left the same parent, or the top, for different places."""
    return ours != theirs and base not in (ours, theirs) and (not base or bool(base - ours - theirs))


def _as_exported(base: Entry | None, version: Entry, theirs: Entry) -> Entry:
    """A file with no place for a definition or synonyms has not removed those that a commit gave."""
    held = base.concept if base else Concept("")
    definition = (version.concept if theirs.concept.definition else held).definition
    synonyms = (version.concept if theirs.concept.synonyms else held).synonyms
    return replace(version, concept=Concept(version.concept.name, definition, synonyms))


def _merged_list(base: tuple[str, ...], ours: tuple[str, ...], theirs: tuple[str, ...]) -> tuple[str, ...]:
    if ours == base:
        return theirs
    kept = [item for item in ours if item in theirs or item not in base]
    return tuple(dict.fromkeys(kept + [item for item in theirs if item not in base]))

"""Edits worked out and checked beside the taxonomy, which stays untouched until they are logged."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from taxograft import limits
from taxograft.changes import subject
from taxograft.errors import ConflictError, InputError
from taxograft.formats import Edit
from taxograft_models.taxonomy import Concept, Entry, Taxonomy


@dataclass(frozen=True)
class Insertion:
    """A new concept and its place. With no parents it is a root; with no id it is given one."""

    concept: Concept | str
    parents: Sequence[str] = ()
    children: Sequence[str] = ()
    id: str | None = None


def as_concept(concept: Concept | str) -> Concept:
    return Concept(concept) if isinstance(concept, str) else concept


class Draft:
    """Each method sees what the earlier ones did, and keeps the graph whole and acyclic or raises."""

    def __init__(self, taxonomy: Taxonomy, retired: Collection[str]) -> None:
        self._taxonomy = taxonomy
        self._retired = retired
        self._entries: dict[str, Entry | None] = {}

    def edits(self) -> list[Edit]:
        edits = (Edit(self._stored(id), entry) for id, entry in self._entries.items())
        return [edit for edit in edits if edit.before != edit.after]

    def entry(self, id: str) -> Entry:
        if entry := self._find(id):
            return entry
        raise InputError(f"No concept has the id {id!r}. Search by name to find its id.")

    def insert(self, insertions: Sequence[Insertion], mint: Callable[[str, str | None], str]) -> None:
        chosen = {insertion.id for insertion in insertions}
        for insertion in insertions:
            concept = checked(as_concept(insertion.concept))
            parents, children = self._known(insertion.parents), self._known(insertion.children)
            if looped := self._first_above(parents, set(children)):
                raise ConflictError(
                    f"Inserting {concept.name!r} would make a cycle: its child {self._label(looped)} is one of its "
                    "parents, or above one. Leave out that child."
                )
            if (id := insertion.id) is None:
                while id in chosen or id is None or self._find(id) or id in self._retired:
                    id = mint(concept.name, parents[0] if parents else None)
            else:
                self._check_free(id)
            self._entries[id] = Entry(id, concept, parents)
            for child in children:
                self._swap_parents(child, parents, [id])

    def rename(self, id: str, name: str | None, definition: str | None, synonyms: Sequence[str] | None) -> None:
        entry = self.entry(id)
        old = entry.concept
        # Only what is given is checked: an imported concept may be past the limits.
        new = checked(Concept(old.name if name is None else name, definition or "", tuple(synonyms or ())))
        concept = Concept(
            new.name,
            old.definition if definition is None else new.definition,
            old.synonyms if synonyms is None else new.synonyms,
        )
        self._entries[id] = replace(entry, concept=concept)

    def move(self, id: str, parents: Sequence[str]) -> None:
        entry, parents = self.entry(id), self._known(parents)
        self._check_acyclic(id, parents)
        self._entries[id] = replace(entry, parents=parents)

    def add_parent(self, id: str, parent: str) -> None:
        self.move(id, [*self.entry(id).parents, parent])

    def remove(self, id: str) -> None:
        """Its children take its parents."""
        parents = self.entry(id).parents
        for child in self._children(id):
            self._swap_parents(child, [id], parents)
        self._entries[id] = None

    def revert(self, edits: Sequence[Edit]) -> None:
        """Puts back what `edits` altered, provided that nothing has altered it since."""
        for edit in edits:
            id = subject(edit).id
            self._entries[id] = _reverted(edit, self._find(id))
        for id, entry in self._entries.items():
            if entry is None:
                if children := self._children(id):
                    raise ConflictError(f"{self._label(children[0])} is now under {id!r}. Move or remove it first.")
            elif gone := [parent for parent in entry.parents if not self._find(parent)]:
                raise ConflictError(f"{gone[0]!r}, the parent of {self._label(id)}, is gone. Undo its removal first.")
        for id, entry in self._entries.items():
            if entry:
                self._check_acyclic(id, entry.parents)

    def _stored(self, id: str) -> Entry | None:
        row = self._taxonomy.rows.get(id)
        return None if row is None else self._taxonomy.entry(row)

    def _find(self, id: str) -> Entry | None:
        return self._entries[id] if id in self._entries else self._stored(id)

    def _label(self, id: str) -> str:
        return f"{id!r} ({self.entry(id).concept.name})"

    def _known(self, ids: Iterable[str]) -> tuple[str, ...]:
        if isinstance(ids, str):
            raise InputError(f"Parents and children are lists of ids: write [{ids!r}].")
        return tuple(self.entry(id).id for id in dict.fromkeys(ids))

    def _children(self, id: str) -> list[str]:
        """Those of the stored children that are still under `id`."""
        row = self._taxonomy.rows[id]
        entries = (self._find(self._taxonomy.ids[child]) for child in self._taxonomy.children[row])
        return [entry.id for entry in entries if entry and id in entry.parents]

    def _swap_parents(self, id: str, old: Collection[str], new: Sequence[str]) -> None:
        """`new` goes where the first of `old` stood, since the first parent gives a concept's path."""
        entry = self.entry(id)
        swapped = [parent for present in entry.parents for parent in (new if present in old else [present])]
        self._entries[id] = replace(entry, parents=tuple(dict.fromkeys([*swapped, *new])))

    def _first_above(self, starts: Sequence[str], sought: Collection[str]) -> str | None:
        """One of `sought` that is among `starts` or their ancestors."""
        waiting, seen = list(starts), set(starts)
        while sought and waiting:
            if (id := waiting.pop()) in sought:
                return id
            unseen = [parent for parent in self.entry(id).parents if parent not in seen]
            seen.update(unseen)
            waiting += unseen
        return None

    def _check_acyclic(self, id: str, parents: Sequence[str]) -> None:
        if self._first_above(parents, {id}):
            below = next(parent for parent in parents if self._first_above([parent], {id}))
            raise ConflictError(
                f"Putting {self._label(id)} under {self._label(below)} would make a cycle. "
                "Choose a parent that is neither the concept nor below it."
            )

    def _check_free(self, id: str) -> None:
        _check_length("An id", id, limits.ID_CHARACTERS)
        if not id or id != id.strip() or not id.isprintable() or "|" in id:
            raise InputError(f"{id!r} cannot be an id: use printable characters, with no '|' and no outer spaces.")
        if self._find(id):
            raise ConflictError(f"The id {self._label(id)} is in use. Choose another, or leave it out to get one.")
        if id in self._retired:
            raise ConflictError(f"The id {id!r} is retired and is never reused. Leave it out to get a new one.")


def _reverted(edit: Edit, current: Entry | None) -> Entry | None:
    before, after = edit.before, edit.after
    if current == after:
        return before
    if before and after and current:
        # A rename and a move of the same concept are independent.
        if before.parents == after.parents and current.concept == after.concept:
            return replace(current, concept=before.concept)
        if before.concept == after.concept and current.parents == after.parents:
            return replace(current, parents=before.parents)
    entry = subject(edit)
    raise ConflictError(f"{entry.id!r} ({entry.concept.name}) has changed since. Undo the later change first.")


def checked(concept: Concept) -> Concept:
    """Labels become one line, as every file format needs them."""
    name, *synonyms = (" ".join(label.split()) for label in (concept.name, *concept.synonyms))
    if not name:
        raise InputError("A concept's name is blank. Give it one.")
    if len(synonyms) > limits.SYNONYMS_PER_CONCEPT:
        raise InputError(f"{name!r} has {len(synonyms):,} synonyms; the limit is {limits.SYNONYMS_PER_CONCEPT}.")
    for label in (name, *synonyms):
        _check_length("A name", label, limits.NAME_CHARACTERS)
    _check_length("A definition", concept.definition, limits.DEFINITION_CHARACTERS)
    for text in (name, *synonyms, concept.definition):
        if unwritable := [c for c in text if (c < " " and c not in "\t\n\r") or "\ud800" <= c <= "\udfff"]:
            raise InputError(f"{text[:60]!r} holds {unwritable[0]!r}, which no taxonomy file can hold. Remove it.")
    return Concept(name, concept.definition.strip(), tuple(dict.fromkeys(filter(None, synonyms))))


def _check_length(what: str, text: str, limit: int) -> None:
    if len(text) > limit:
        raise InputError(f"{what} has {len(text):,} characters ({text[:40]!r}...); the limit is {limit:,}. Shorten it.")

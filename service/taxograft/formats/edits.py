"""Net changes to concepts, and what every kind of file offers in order to take them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

from taxograft.formats.records import Note, Record
from taxograft.formats.sources import PATH_SEPARATOR
from taxograft_models.taxonomy import Concept, Entry


@dataclass(frozen=True)
class Edit:
    """`before` is None for a new concept, and `after` is None for a removed one."""

    before: Entry | None
    after: Entry | None

    @property
    def id(self) -> str:
        entry = self.after or self.before
        assert entry
        return entry.id

    @property
    def old(self) -> Concept:
        return self.before.concept if self.before else Concept("")

    @property
    def new(self) -> Concept:
        return self.after.concept if self.after else Concept("")

    @property
    def linked(self) -> list[str]:
        return missing(self.after.parents if self.after else (), self.before.parents if self.before else ())

    @property
    def unlinked(self) -> list[str]:
        return Edit(self.after, self.before).linked


def missing(these: Sequence[str], those: Sequence[str]) -> list[str]:
    present = set(those)
    return [item for item in these if item not in present]


def alike(one: Entry | None, other: Entry | None) -> bool:
    """Few formats keep the order of parents or synonyms, so it does not count."""
    if one == other or not one or not other:
        return one == other
    ours, theirs = one.concept, other.concept
    texts = (ours.name, ours.definition, set(ours.synonyms)) == (theirs.name, theirs.definition, set(theirs.synonyms))
    return texts and set(one.parents) == set(other.parents)


@dataclass(frozen=True)
class Delta:
    """The taxonomy that a file holds and the one it is to hold, each by id."""

    old: Mapping[str, Entry]
    new: Mapping[str, Entry]

    @cached_property
    def edits(self) -> dict[str, Edit]:
        ids = dict.fromkeys([*self.new, *self.old])
        return {id: Edit(a, b) for id in ids if not alike(a := self.old.get(id), b := self.new.get(id))}

    def name(self, id: str) -> str:
        return self.new[id].concept.name

    def path(self, id: str) -> str:
        names = [self.name(id)]
        while parents := self.new[id].parents:
            id = parents[0]
            names.append(self.name(id))
        return PATH_SEPARATOR.join(reversed(names))


@dataclass(frozen=True)
class Patch:
    """`aliases` gives the id under which a concept will be read back, where the file has no place for its own."""

    data: bytes
    aliases: Mapping[str, str] = field(default_factory=dict)
    holds_definitions: bool = True
    holds_synonyms: bool = True


class Document(Protocol):
    """A parsed file. `patch` may use it up."""

    format: str
    records: list[Record]
    notes: list[Note]

    def patch(self, delta: Delta) -> Patch: ...

"""What readers find in a file, and the one step that repairs it into a taxonomy and reports how."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from taxograft.formats.cycles import links_to_cut
from taxograft.formats.sources import FormatError
from taxograft_models.taxonomy import Concept, Entry

# What files write for a root, unless a concept has it as its id.
NO_PARENT = frozenset(
    {"", "0", "0.0", "-1", "-", "--", "–", "—", "#", "null", "none", "nan", "na", "n/a", "#n/a", "\\n", "root"}
    | {"owl:thing", "http://www.w3.org/2002/07/owl#thing"}
)


@dataclass(frozen=True)
class Note:
    """`where` is a line, a row or an id. `message` says what was found and what was done."""

    where: str
    message: str


@dataclass(frozen=True)
class Reading:
    """Ids are unique, parents are known and there is no cycle. `retired` ids must never be given out."""

    format: str
    entries: list[Entry]
    retired: frozenset[str]
    notes: list[Note]


@dataclass(slots=True)
class Record:
    """One mention of a concept, as the file has it. Mentions of one id add up."""

    id: str
    where: str
    name: str = ""
    definition: str = ""
    synonyms: list[str] = field(default_factory=list)
    parents: list[str] = field(default_factory=list)
    obsolete: bool = False


def tidy(name: str, definition: str = "", synonyms: Iterable[str] = ()) -> Concept:
    """Drops the padding and line breaks that depend on how a file was saved."""
    labels = dict.fromkeys(filter(None, map(one_line, synonyms)))
    return Concept(one_line(name), definition.replace("\r\n", "\n").replace("\r", "\n").strip(), tuple(labels))


def one_line(label: str) -> str:
    """Spellings that look the same become the same."""
    if label.isascii() and label.isprintable():
        return label.strip()
    lines = unicodedata.normalize("NFC", label).replace("\xa0", " ").splitlines()
    return " ".join(filter(None, map(str.strip, lines)))


def repair(format: str, records: Sequence[Record], notes: Sequence[Note]) -> Reading:
    notes = list(notes)
    merged = _merge(records, notes)
    live = {id: record for id, record in merged.items() if not record.obsolete}
    if not live:
        raise FormatError("the file holds no concepts" + (" that are not obsolete." if merged else "."))
    retired = merged.keys() - live.keys()
    if retired:
        notes.append(
            Note("file", f"obsolete or merged concepts left out: {len(retired):,}; their ids will not be reused")
        )

    parents: dict[str, list[str]] = {id: [] for id in live}
    for id, record in live.items():
        if not record.name.strip():
            record.name = (re.split("[/#]", id.rstrip("/#"))[-1] if "://" in id else id) or id
            notes.append(Note(record.where, f"{id} has no label; it is named {record.name!r}"))
        for parent in dict.fromkeys(record.parents):
            if fault := _fault(id, parent, merged):
                notes.append(Note(record.where, f"{id} {fault}; that link is left out"))
                if parent not in live:
                    retired.add(parent)
            else:
                parents[id].append(parent)
    for id, parent in links_to_cut(parents):
        parents[id].remove(parent)
        notes.append(Note(live[id].where, f"{id} is in a cycle; its link to the parent {parent} is left out"))
    if len(parents) > 1 and not any(parents.values()):
        notes.append(Note("file", "no concept has a parent; all are read as roots"))

    entries = [
        Entry(id, tidy(record.name, record.definition, record.synonyms), tuple(parents[id]))
        for id, record in live.items()
    ]
    return Reading(format, entries, frozenset(retired), notes)


def _fault(id: str, parent: str, records: Mapping[str, Record]) -> str | None:
    if parent == id:
        return "is its own parent"
    if parent not in records:
        return f"has the undeclared parent {parent}"
    return f"has the obsolete parent {parent}" if records[parent].obsolete else None


def _merge(records: Sequence[Record], notes: list[Note]) -> dict[str, Record]:
    merged: dict[str, Record] = {}
    for record in records:
        first = merged.get(record.id)
        if first is None:
            first = merged[record.id] = Record(record.id, record.where)
        if first.name and record.name and first.name != record.name:
            message = f"{record.id} is {first.name!r} at {first.where} and {record.name!r} here"
            notes.append(Note(record.where, f"{message}; the second is kept as a synonym"))
            first.synonyms.append(record.name)
        first.name = first.name or record.name
        first.definition = first.definition or record.definition
        first.synonyms += record.synonyms
        first.parents += record.parents
        first.obsolete |= record.obsolete
    return merged

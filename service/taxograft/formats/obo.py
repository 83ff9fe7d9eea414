"""OBO flat files, read line by line so that a faulty line costs only itself and the others can go back unchanged."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from taxograft.formats.edits import Delta, Edit, Patch, missing
from taxograft.formats.records import Note, Record, tidy
from taxograft.formats.sources import Source
from taxograft_models.taxonomy import Entry

_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*+)"')
_PLAIN = re.compile(r"(?:[^\\!{]|\\.|(?<!\s)!|\{(?![\w:]+ ?= ?\"))*+")
_ID = re.compile(r"(?:[^\\!{]|\\.)*+")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "W": " "}
_SYNONYMS = ("synonym", "exact_synonym", "narrow_synonym", "broad_synonym", "related_synonym")
_ORDER = ("id", "name", "namespace", "alt_id", "def", "comment", "subset", "synonym", "xref", "is_a")


@dataclass(frozen=True, slots=True)
class _Clause:
    index: int
    tag: str
    value: str


@dataclass(slots=True)
class _Term:
    start: int
    clauses: list[_Clause] = field(default_factory=list)

    def values(self, *tags: str) -> list[str]:
        return [clause.value for clause in self.clauses if clause.tag in tags]


def _value(tag: str, text: str) -> str:
    match = _QUOTED.match(text) if tag == "def" or tag in _SYNONYMS else None
    raw = match[1] if match else ((_ID if tag in ("id", "alt_id", "is_a") else _PLAIN).match(text) or [""])[0]
    return (re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), raw) if "\\" in raw else raw).strip()


def _escape(text: str, special: str) -> str:
    text = re.sub(rf"[\\{special}]", r"\\\g<0>", text)
    return text.replace("\n", "\\n").replace("\r", "\\r").replace("\t", "\\t")


def _clause(tag: str, value: str, names: Mapping[str, Entry]) -> str:
    if tag in ("def", "synonym"):
        # fastobo takes a final backslash, even an escaped one, to escape the quote.
        value += " " * value.endswith("\\")
        return f'{tag}: "{_escape(value, '"')}" {"EXACT " * (tag == "synonym")}[]'
    if tag == "name":
        return f"name: {_escape(value, '!{')}"
    id = _escape(value, ' !{}",\\[\\]')
    if not re.fullmatch(r"https?://[\w./#~%-]+|[A-Za-z]\w*:[^:/]+", value, re.ASCII):
        id = id.replace(":", "\\:")
    return f"{tag}: {id}" + (f" ! {tidy(names[value].concept.name).name}" if tag == "is_a" else "")


def stanza(entry: Entry, entries: Mapping[str, Entry], namespace: Iterable[str] = ()) -> list[str]:
    concept = entry.concept
    clauses = [
        ("id", entry.id),
        ("name", concept.name),
        *(("namespace", name) for name in namespace),
        ("def", concept.definition),
        *(("synonym", synonym) for synonym in concept.synonyms),
        *(("is_a", parent) for parent in entry.parents),
    ]
    return ["[Term]", *(_clause(tag, value, entries) for tag, value in clauses if value)]


class OboDocument:
    format = "obo"

    def __init__(self, source: Source) -> None:
        self._source = source
        self.records: list[Record] = []
        self.notes: list[Note] = []
        self._terms: dict[str, list[_Term]] = defaultdict(list)
        merged = []
        for term in list(self._stanzas()):
            where = f"line {term.start + 1}"
            if not (id := next(iter(term.values("id")), "")):
                self.notes.append(Note(where, "a term has no id; it is left out"))
                continue
            self._terms[id].append(term)
            name, definition = ("".join(term.values(tag)[:1]) for tag in ("name", "def"))
            obsolete = "true" in map(str.lower, term.values("is_obsolete"))
            parents = [parent for parent in term.values("is_a") if parent != "owl:Thing"]
            self.records.append(Record(id, where, name, definition, term.values(*_SYNONYMS), parents, obsolete))
            merged += [Record(other, where, obsolete=True) for other in term.values("alt_id")]
        # The id of a term that was merged into another is as spent as an obsolete one.
        self.records += [record for record in merged if record.id not in self._terms]

    def _stanzas(self) -> Iterator[_Term]:
        term = None
        for index, line in enumerate(map(str.strip, self._source.lines)):
            if line.startswith("["):
                term = _Term(index) if line.lower().startswith("[term]") else None
                if term:
                    yield term
            elif term and line and not line.startswith("!"):
                tag, colon, text = line.partition(":")
                if colon:
                    tag = tag.strip()
                    term.clauses.append(_Clause(index, tag, _value(tag, text.lstrip())))
                else:
                    self.notes.append(Note(f"line {index + 1}", "the line has no tag; it is ignored"))

    def patch(self, delta: Delta) -> Patch:
        lines = [[line] for line in self._source.lines]
        ids = sorted(self._terms)
        for edit in delta.edits.values():
            if edit.before:
                self._change(edit, delta, lines)
        for id in sorted(delta.new.keys() - delta.old.keys()):
            entry = delta.new[id]
            parent = next((self._terms[parent][0] for parent in entry.parents if parent in self._terms), None)
            text = stanza(entry, delta.new, parent.values("namespace")[:1] if parent else ())
            # Editors keep terms in the order of their ids.
            lines[self._terms[ids[max(bisect(ids, id) - 1, 0)]][-1].clauses[-1].index] += ["", *text]
        return Patch(self._source.join(line for group in lines for line in group))

    def _change(self, edit: Edit, delta: Delta, lines: list[list[str]]) -> None:
        terms = self._terms[edit.id]
        clauses = [clause for term in terms for clause in term.clauses]
        gone = [clause for clause in clauses if clause.tag == "is_a" and clause.value in edit.unlinked]
        added = [("is_a", parent) for parent in edit.linked]
        if edit.after:
            for tag, old, new in (
                ("name", edit.old.name, edit.new.name),
                ("def", edit.old.definition, edit.new.definition),
            ):
                if old != new:
                    gone += [clause for clause in clauses if clause.tag == tag][:1]
                    added += [(tag, new)] if new else []
            dropped = missing(edit.old.synonyms, edit.new.synonyms)
            gone += [clause for clause in clauses if clause.tag in _SYNONYMS and clause.value in dropped]
            added += [("synonym", synonym) for synonym in missing(edit.new.synonyms, edit.old.synonyms)]
        for clause in gone:
            lines[clause.index].clear()
        for tag, value in added:
            earlier = _ORDER[: _ORDER.index(tag) + 1]
            lines[max(c.index for c in terms[0].clauses if c.tag in earlier)].append(_clause(tag, value, delta.new))
        if not edit.after:
            # OBO terms are made obsolete and never deleted, since data elsewhere refers to them.
            for clause in clauses:
                if clause.tag == "is_obsolete":
                    lines[clause.index].clear()
            lines[terms[0].clauses[-1].index].append("is_obsolete: true")

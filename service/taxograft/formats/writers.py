"""A whole taxonomy in a format of the user's choice."""

import json
from collections.abc import Callable, Iterable, Mapping

from taxograft.formats.delimited import write_rows
from taxograft.formats.grids import join_items
from taxograft.formats.headers import NATIVE_HEADER
from taxograft.formats.obo import stanza
from taxograft.formats.sources import FormatError
from taxograft_models.taxonomy import Entry

type Entries = Mapping[str, Entry]


def _table(entries: Entries, delimiter: str) -> str:
    rows = (
        (
            entry.id,
            entry.concept.name,
            join_items(entry.parents),
            entry.concept.definition,
            join_items(entry.concept.synonyms),
        )
        for entry in entries.values()
    )
    return write_rows([NATIVE_HEADER, *rows], delimiter)


def _skos(entries: Entries) -> str:
    from pyoxigraph import Literal, NamedNode

    from taxograft.formats.triples import LOCAL, SKOS, TYPE, Term, iri_of
    from taxograft.formats.turtle import Style

    style, scheme = Style({"skos": SKOS}), NamedNode(LOCAL + "#scheme")
    parts = [f"@prefix skos: <{SKOS}> .\n", style.statement(scheme.value, [(TYPE, NamedNode(SKOS + "ConceptScheme"))])]
    for entry in entries.values():
        concept = entry.concept
        values: list[tuple[str, Term]] = [
            (TYPE, NamedNode(SKOS + "Concept")),
            (SKOS + "prefLabel", Literal(concept.name)),
        ]
        values += [(SKOS + "altLabel", Literal(synonym)) for synonym in concept.synonyms]
        values += [(SKOS + "definition", Literal(concept.definition))] if concept.definition else []
        values += [(SKOS + "broader", NamedNode(iri_of(parent))) for parent in entry.parents]
        values.append((SKOS + ("inScheme" if entry.parents else "topConceptOf"), scheme))
        parts.append(style.statement(iri_of(entry.id), values))
    return "".join(parts)


def _obo(entries: Entries) -> str:
    stanzas = ("\n".join(stanza(entry, entries)) + "\n" for entry in entries.values())
    return "\n".join(["format-version: 1.4\nontology: taxonomy\n", *stanzas])


def _json(entries: Entries) -> str:
    records = (
        (entry.id, entry.concept.name, entry.parents, entry.concept.definition, entry.concept.synonyms)
        for entry in entries.values()
    )
    lines = ",\n".join(
        json.dumps(dict(zip(NATIVE_HEADER, record, strict=True)), ensure_ascii=False) for record in records
    )
    return f'{{"version": 1, "concepts": [\n{lines}\n]}}\n'


_WRITERS: dict[str, Callable[[Entries], str]] = {
    "tsv": lambda entries: _table(entries, "\t"),
    "csv": lambda entries: _table(entries, ","),
    "skos": _skos,
    "obo": _obo,
    "json": _json,
}
TAXONOMY_FORMATS = tuple(_WRITERS)


def write_taxonomy(entries: Iterable[Entry], format: str) -> bytes:
    if format not in _WRITERS:
        raise FormatError(f"A taxonomy cannot be written as {format!r}. Choose one of {', '.join(_WRITERS)}.")
    return _WRITERS[format]({entry.id: entry for entry in entries}).encode()

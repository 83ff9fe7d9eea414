"""SKOS thesauri and OWL class hierarchies, in any RDF syntax."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

import pyoxigraph
from pyoxigraph import BlankNode, Literal, NamedNode, RdfFormat

from taxograft.formats.languages import FOREIGN, choose_language, distance
from taxograft.formats.records import Note, Record
from taxograft.formats.sources import MAX_NESTING, FormatError
from taxograft.formats.triples import LOCAL, OWL, RDF, RDFS, SKOS, TYPE, Term, id_of

_XL = "http://www.w3.org/2008/05/skos-xl#"
_ISO = "http://purl.org/iso25964/skos-thes#"
OBO = "http://www.geneontology.org/formats/oboInOwl#"
DEPRECATED = OWL + "deprecated"
TOP_OF, HAS_TOP, IN_SCHEME = SKOS + "topConceptOf", SKOS + "hasTopConcept", SKOS + "inScheme"
_KINDS = ("", "Generic", "Partitive", "Instantial")
_TITLES = ("http://purl.org/dc/terms/title", "http://purl.org/dc/elements/1.1/title")
_DESCRIPTIONS = ("http://purl.org/dc/terms/description", "http://purl.org/dc/elements/1.1/description")
_DEFINITIONS = ("http://purl.obolibrary.org/obo/IAO_0000115", OBO + "hasDefinition", SKOS + "definition")
SYNONYMS = (
    SKOS + "altLabel",
    _XL + "altLabel",
    *(f"{OBO}has{s}Synonym" for s in ("Exact", "Narrow", "Broad", "Related")),
)
_TOPS = {OWL + "Thing", OWL + "Nothing", RDFS + "Resource"}
_BINS = {OWL + "DeprecatedClass", OBO + "ObsoleteClass"}


@dataclass(frozen=True)
class _Model:
    """One way of stating a taxonomy. Earlier predicates are preferred."""

    name: str
    types: tuple[str, ...]
    up: tuple[str, ...]
    down: tuple[str, ...]
    names: tuple[str, ...]
    definitions: tuple[str, ...]


THESAURUS = _Model(
    "skos",
    (SKOS + "Concept",),
    tuple(f"{_ISO if kind else SKOS}broader{kind}" for kind in _KINDS),
    tuple(f"{_ISO if kind else SKOS}narrower{kind}" for kind in _KINDS),
    (SKOS + "prefLabel", _XL + "prefLabel", RDFS + "label", *_TITLES),
    (SKOS + "definition", SKOS + "scopeNote", *_DESCRIPTIONS, RDFS + "comment"),
)
_TRANSITIVE = replace(THESAURUS, up=(SKOS + "broaderTransitive",), down=(SKOS + "narrowerTransitive",))
_ONTOLOGY = _Model(
    "owl",
    (OWL + "Class", RDFS + "Class", OWL + "DeprecatedClass"),
    (RDFS + "subClassOf",),
    (),
    (RDFS + "label", SKOS + "prefLabel", *_TITLES),
    (*_DEFINITIONS, *_DESCRIPTIONS, RDFS + "comment"),
)
# Where a label or a note is a node of its own, these hold its text.
_FORMS = (_XL + "literalForm", RDF + "value")
_EQUIVALENT, _INTERSECTION, _FIRST, _REST = OWL + "equivalentClass", OWL + "intersectionOf", RDF + "first", RDF + "rest"
_READ = {
    TYPE,
    DEPRECATED,
    TOP_OF,
    HAS_TOP,
    IN_SCHEME,
    _EQUIVALENT,
    _INTERSECTION,
    _FIRST,
    _REST,
    *_FORMS,
    *SYNONYMS,
}.union(*(model.up + model.down + model.names + model.definitions for model in (THESAURUS, _TRANSITIVE, _ONTOLOGY)))


@dataclass(frozen=True, slots=True)
class Text:
    predicate: str
    term: Term | BlankNode
    value: str
    language: str


def _key(term: object) -> str:
    return term.value.strip() if isinstance(term, NamedNode) else str(term)


def _nearest(ancestors: dict[str, list[str]]) -> dict[str, list[str]]:
    """Drops each ancestor that another one lies under. Those in a cycle drop none, so that it is reported."""
    above = {iri: set(links) - {iri} for iri, links in ancestors.items()}
    beyond = {iri: {far for far in links if iri not in above.get(far, ())} for iri, links in above.items()}
    direct = {iri: links.difference(*(beyond.get(near, ()) for near in links)) for iri, links in above.items()}
    return {iri: [link for link in links if link in direct[iri]] for iri, links in ancestors.items()}


class Vocabulary:
    """`values` holds the objects of the predicates that matter, by predicate and subject."""

    def __init__(self, text: str, format: RdfFormat, language: str | None) -> None:
        self.notes: list[Note] = []
        self.values: dict[str, dict[str, list[Term | BlankNode]]] = {predicate: {} for predicate in _READ}
        try:
            for quad in pyoxigraph.parse(text, format, base_iri=LOCAL, lenient=True):
                values, term = self.values.get(quad.predicate.value), quad.object
                if values is not None and isinstance(term, NamedNode | Literal | BlankNode):
                    values.setdefault(_key(quad.subject), []).append(term)
        except (SyntaxError, ValueError) as error:
            raise FormatError(f"this is not valid {format.name}: {error.args[0]}") from error
        self.model = model = max((THESAURUS, _ONTOLOGY), key=self._weight)
        if not self._weight(model)[0] and self._weight(_TRANSITIVE)[0]:
            self.model = model = _TRANSITIVE
        self._links: dict[str, list[str]] = defaultdict(list)
        for child, parent in self.pairs(model.up):
            self._links[child].append(parent)
        for parent, child in self.pairs(model.down):
            self._links[child].append(parent)
        if model is _TRANSITIVE:
            self._links = _nearest(self._links)
            self.notes.append(Note("file", "only transitive links are given; the nearest ancestors are the parents"))
        self.iris = {id_of(iri): iri for iri in self._concepts()}
        labels = (label.language for iri in self.iris.values() for label in self._texts(iri, model.names))
        self.language = choose_language(labels, language, self.notes)
        # Comments stand in for definitions only in an ontology that has none.
        defined = model is _ONTOLOGY and any(self.values[predicate] for predicate in _DEFINITIONS)
        self.definitions = _DEFINITIONS if defined else model.definitions
        self._foreign: list[str] = []
        self.records = [self._record(id, iri) for id, iri in self.iris.items()]
        if self._foreign:
            message = f"concepts with no label in the chosen language: {len(self._foreign):,}"
            self.notes.append(Note("file", f"{message}, such as {self._foreign[0]}; they keep one in another"))

    def pairs(self, predicates: Iterable[str]) -> Iterator[tuple[str, str]]:
        for predicate in predicates:
            for subject, terms in self.values[predicate].items():
                # Some files give a link as text, which counts if it is the IRI of something that they describe.
                linked = (
                    t
                    for t in terms
                    if isinstance(t, NamedNode) or (isinstance(t, Literal) and t.value in self.values[TYPE])
                )
                yield from ((subject, term.value.strip()) for term in linked)

    def _objects(self, subjects: Iterable[str], *predicates: str) -> list[Term | BlankNode]:
        return [term for subject in subjects for p in predicates for term in self.values[p].get(subject, ())]

    def _genera(self, iri: str) -> list[str]:
        """The named classes in "a Pizza that has cheese", under which editors show a class that is so defined."""
        expressions = [_key(t) for t in self._objects([iri], _EQUIVALENT, *_ONTOLOGY.up) if isinstance(t, BlankNode)]
        cells = list(map(_key, self._objects([iri, *expressions], _INTERSECTION)))
        for cell in islice(cells, MAX_NESTING):
            cells += map(_key, self._objects([cell], _REST))
        return [term.value for term in self._objects(cells, _FIRST) if isinstance(term, NamedNode)]

    def _weight(self, model: _Model) -> tuple[int, int]:
        links = sum(
            not subject.startswith("_:") and other not in (*_TOPS, SKOS + "Concept")
            for subject, other in self.pairs(model.up + model.down)
        )
        return links, sum(kind in model.types for _, kind in self.pairs([TYPE]))

    def _concepts(self) -> list[str]:
        model = self.model
        kinds = {*model.types, *(kind for kind, above in self.pairs(_ONTOLOGY.up) if above == SKOS + "Concept")}
        typed = [iri for iri, kind in self.pairs([TYPE]) if kind in kinds]
        others = {iri for iri, kind in self.pairs([TYPE]) if kind.startswith(SKOS) and kind not in kinds} - set(typed)
        # Many files give no type. A parent that is neither described nor linked is undeclared, not a concept.
        linking = [iri for iri, _ in self.pairs((*model.up, *model.down, TOP_OF))] + list(self._links)
        named = [iri for _, iri in self.pairs((*model.up, HAS_TOP)) if self._texts(iri, model.names)]
        iris = [
            iri
            for iri in dict.fromkeys(typed + linking + named)
            if iri not in _TOPS and iri not in _BINS and iri not in others
        ]
        if model is not _ONTOLOGY and (blank := sum(iri.startswith("_:") for iri in iris)):
            self.notes.append(Note("file", f"concepts with no IRI: {blank:,}; they are left out"))
        return [iri for iri in iris if not iri.startswith("_:")]

    def _texts(self, iri: str, predicates: Iterable[str]) -> list[Text]:
        texts = []
        for predicate in predicates:
            # A plain text outranks a node, so that one can be written beside it.
            for term in sorted(self.values[predicate].get(iri, ()), key=lambda term: not isinstance(term, Literal)):
                forms = [term] if isinstance(term, Literal) else self._objects([_key(term)], *_FORMS)
                texts += [
                    Text(predicate, term, form.value, (form.language or "").lower())
                    for form in forms
                    if isinstance(form, Literal) and form.value.strip()
                ]
        return texts

    def distance(self, text: Text) -> int:
        return distance(text.language, self.language)

    def ours(self, iri: str, predicates: Iterable[str]) -> list[Text]:
        return [text for text in self._texts(iri, predicates) if self.distance(text) < FOREIGN]

    def name(self, iri: str) -> Text | None:
        return min(self._texts(iri, self.model.names), key=self.distance, default=None)

    def definition(self, iri: str) -> Text | None:
        return min(self.ours(iri, self.definitions), key=self.distance, default=None)

    def _record(self, id: str, iri: str) -> Record:
        name, definition = self.name(iri), self.definition(iri)
        parents = [parent for parent in self._links.get(iri, ()) if parent not in _TOPS] or self._genera(iri)
        marks = [term.value.strip().lower() for term in self._objects([iri], DEPRECATED)]
        binned = not _BINS.isdisjoint([*parents, *map(_key, self._objects([iri], TYPE))])
        obsolete = binned or "true" in marks or "1" in marks
        if name and self.distance(name) >= FOREIGN and not obsolete:
            self._foreign.append(id)
        synonyms = [text.value for text in self.ours(iri, SYNONYMS)]
        parents = [id_of(parent) for parent in parents if parent not in _TOPS]
        return Record(
            id, id, name.value if name else "", definition.value if definition else "", synonyms, parents, obsolete
        )

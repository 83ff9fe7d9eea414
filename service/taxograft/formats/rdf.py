"""SKOS thesauri and OWL class hierarchies, in any RDF syntax."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

import pyoxigraph
from pyoxigraph import BlankNode, Literal, NamedNode, RdfFormat

from taxograft.formats.edits import Delta, Edit, Patch, missing
from taxograft.formats.languages import FOREIGN, choose_language, distance
from taxograft.formats.records import Note, Record, tidy
from taxograft.formats.sources import FormatError, Source
from taxograft.formats.triples import LOCAL, OWL, RDFS, SKOS, TYPE, Change, Changes, Term, id_of, iri_of

_XL = "http://www.w3.org/2008/05/skos-xl#"
_ISO = "http://purl.org/iso25964/skos-thes#"
_OBO = "http://www.geneontology.org/formats/oboInOwl#"
_DEPRECATED = OWL + "deprecated"
_TOP_OF, _HAS_TOP, _IN_SCHEME = SKOS + "topConceptOf", SKOS + "hasTopConcept", SKOS + "inScheme"
_KINDS = ("", "Generic", "Partitive", "Instantial")
_TITLES = ("http://purl.org/dc/terms/title", "http://purl.org/dc/elements/1.1/title")
_DESCRIPTIONS = ("http://purl.org/dc/terms/description", "http://purl.org/dc/elements/1.1/description")
_DEFINITIONS = ("http://purl.obolibrary.org/obo/IAO_0000115", _OBO + "hasDefinition", SKOS + "definition")
_SYNONYMS = (
    SKOS + "altLabel",
    _XL + "altLabel",
    *(f"{_OBO}has{s}Synonym" for s in ("Exact", "Narrow", "Broad", "Related")),
)
_TOPS = {OWL + "Thing", OWL + "Nothing", RDFS + "Resource"}
_BINS = {OWL + "DeprecatedClass", _OBO + "ObsoleteClass"}


@dataclass(frozen=True)
class _Model:
    """One way of stating a taxonomy. Earlier predicates are preferred."""

    name: str
    types: tuple[str, ...]
    up: tuple[str, ...]
    down: tuple[str, ...]
    names: tuple[str, ...]
    definitions: tuple[str, ...]


_THESAURUS = _Model(
    "skos",
    (SKOS + "Concept",),
    tuple(f"{_ISO if kind else SKOS}broader{kind}" for kind in _KINDS),
    tuple(f"{_ISO if kind else SKOS}narrower{kind}" for kind in _KINDS),
    (SKOS + "prefLabel", _XL + "prefLabel", RDFS + "label", *_TITLES),
    (SKOS + "definition", SKOS + "scopeNote", *_DESCRIPTIONS, RDFS + "comment"),
)
_ONTOLOGY = _Model(
    "owl",
    (OWL + "Class", RDFS + "Class", OWL + "DeprecatedClass"),
    (RDFS + "subClassOf",),
    (),
    (RDFS + "label", SKOS + "prefLabel", *_TITLES),
    (*_DEFINITIONS, *_DESCRIPTIONS, RDFS + "comment"),
)
_READ = {TYPE, _DEPRECATED, _TOP_OF, _HAS_TOP, _IN_SCHEME, _XL + "literalForm", *_SYNONYMS}.union(
    *(model.up + model.down + model.names + model.definitions for model in (_THESAURUS, _ONTOLOGY))
)


@dataclass(frozen=True)
class Syntax:
    """`text` is the file as the parser may safely see it."""

    name: str
    format: RdfFormat
    text: str
    edit: Callable[[Source, Changes], str]


@dataclass(frozen=True, slots=True)
class _Text:
    predicate: str
    term: Term | BlankNode
    value: str
    language: str


class RdfDocument:
    def __init__(self, source: Source, syntax: Syntax) -> None:
        self._source, self._syntax = source, syntax
        self.notes: list[Note] = []
        self._values: dict[str, dict[str, list[Term | BlankNode]]] = {predicate: {} for predicate in _READ}
        try:
            for quad in pyoxigraph.parse(syntax.text, syntax.format, base_iri=LOCAL, lenient=True):
                values, term = self._values.get(quad.predicate.value), quad.object
                if values is not None and isinstance(term, NamedNode | Literal | BlankNode):
                    subject = quad.subject
                    values.setdefault(subject.value if isinstance(subject, NamedNode) else str(subject), []).append(
                        term
                    )
        except (SyntaxError, ValueError) as error:
            raise FormatError(f"this is not valid {syntax.format.name}: {error.args[0]}") from error
        self._model = model = max((_THESAURUS, _ONTOLOGY), key=self._weight)
        self.format = f"{model.name} ({syntax.name})"
        self._links: dict[str, list[str]] = defaultdict(list)
        for child, parent in self._pairs(model.up):
            self._links[child].append(parent)
        for parent, child in self._pairs(model.down):
            self._links[child].append(parent)
        self._iris = {id_of(iri): iri for iri in self._concepts()}
        labels = (text.language for iri in self._iris.values() for text in self._texts(iri, model.names))
        self._language = choose_language(labels, source.options.language, self.notes)
        # Comments stand in for definitions only in an ontology that has none.
        defined = model is _ONTOLOGY and any(self._values[predicate] for predicate in _DEFINITIONS)
        self._definitions = _DEFINITIONS if defined else model.definitions
        self._foreign: list[str] = []
        self.records = [self._record(id, iri) for id, iri in self._iris.items()]
        if self._foreign:
            message = f"concepts with no label in {self._language}: {len(self._foreign):,}, such as {self._foreign[0]}"
            self.notes.append(Note("file", f"{message}; they keep one in another language"))

    def _pairs(self, predicates: Iterable[str]) -> Iterator[tuple[str, str]]:
        for predicate in predicates:
            for subject, terms in self._values[predicate].items():
                yield from ((subject, term.value) for term in terms if isinstance(term, NamedNode))

    def _weight(self, model: _Model) -> tuple[int, int]:
        links = sum(
            not subject.startswith("_:") and other not in (*_TOPS, SKOS + "Concept")
            for subject, other in self._pairs(model.up + model.down)
        )
        return links, sum(kind in model.types for _, kind in self._pairs([TYPE]))

    def _concepts(self) -> list[str]:
        model = self._model
        kinds = {*model.types, *(kind for kind, above in self._pairs(_ONTOLOGY.up) if above == SKOS + "Concept")}
        typed = [iri for iri, kind in self._pairs([TYPE]) if kind in kinds]
        others = {iri for iri, kind in self._pairs([TYPE]) if kind.startswith(SKOS) and kind not in kinds} - set(typed)
        # Many files give no type. A parent that is neither described nor linked is undeclared, not a concept.
        linking = [iri for iri, _ in self._pairs((*model.up, *model.down, _TOP_OF))] + list(self._links)
        named = [iri for _, iri in self._pairs((*model.up, _HAS_TOP)) if self._texts(iri, model.names)]
        iris = [
            iri
            for iri in dict.fromkeys(typed + linking + named)
            if iri not in _TOPS and iri not in _BINS and iri not in others
        ]
        if model is _THESAURUS and (blank := sum(iri.startswith("_:") for iri in iris)):
            self.notes.append(Note("file", f"concepts with no IRI: {blank:,}; they are left out"))
        return [iri for iri in iris if not iri.startswith("_:")]

    def _texts(self, iri: str, predicates: Iterable[str]) -> list[_Text]:
        texts = []
        for predicate in predicates:
            for term in self._values[predicate].get(iri, ()):
                forms: Sequence[Term | BlankNode] = [term]
                if not isinstance(term, Literal):
                    forms = self._values[_XL + "literalForm"].get(
                        term.value if isinstance(term, NamedNode) else str(term), ()
                    )
                texts += [
                    _Text(predicate, term, form.value, (form.language or "").lower())
                    for form in forms
                    if isinstance(form, Literal) and form.value.strip()
                ]
        return texts

    def _distance(self, text: _Text) -> int:
        return distance(text.language, self._language)

    def _ours(self, iri: str, predicates: Iterable[str]) -> list[_Text]:
        return [text for text in self._texts(iri, predicates) if self._distance(text) < FOREIGN]

    def _name(self, iri: str) -> _Text | None:
        return min(self._texts(iri, self._model.names), key=self._distance, default=None)

    def _definition(self, iri: str) -> _Text | None:
        return min(self._ours(iri, self._definitions), key=self._distance, default=None)

    def _record(self, id: str, iri: str) -> Record:
        name, definition = self._name(iri), self._definition(iri)
        parents = self._links.get(iri, [])
        marks = [term.value.strip().lower() for term in self._values[_DEPRECATED].get(iri, ())]
        binned = not _BINS.isdisjoint([*parents, *(term.value for term in self._values[TYPE].get(iri, ()))])
        obsolete = binned or "true" in marks or "1" in marks
        if name and self._distance(name) >= FOREIGN and not obsolete:
            self._foreign.append(id)
        synonyms = [text.value for text in self._ours(iri, _SYNONYMS)]
        parents = [id_of(parent) for parent in parents if parent not in _TOPS]
        return Record(
            id, id, name.value if name else "", definition.value if definition else "", synonyms, parents, obsolete
        )

    def patch(self, delta: Delta) -> Patch:
        changes = _Changes(self, delta)
        for edit in delta.edits.values():
            changes.add(edit)
        return Patch(self._source.encode(self._syntax.edit(self._source, changes.paired())))


class _Changes:
    """Edits as statements to add and remove, in the habits of the file."""

    def __init__(self, document: RdfDocument, delta: Delta) -> None:
        self._document, self._model, self._values = document, document._model, document._values
        self._gone: dict[tuple[str, str], list[Term]] = defaultdict(list)
        self._added: dict[tuple[str, str], list[Term]] = defaultdict(list)
        iris = [document._iris[id] for id in delta.old]
        names = list(filter(None, map(document._name, iris)))
        definitions = list(filter(None, map(document._definition, iris)))
        synonyms = [text for iri in iris for text in document._ours(iri, _SYNONYMS)]
        own_synonym = SKOS + "altLabel" if self._model is _THESAURUS else _OBO + "hasExactSynonym"
        self._naming = self._habit(names, self._model.names[0], document._language)
        self._defining = self._habit(definitions, document._definitions[0], self._naming.language)
        self._synonym = self._habit(
            [s for s in synonyms if s.predicate == own_synonym], own_synonym, self._naming.language
        )
        self._schemes = Counter(scheme for _, scheme in document._pairs([_IN_SCHEME, _TOP_OF]))
        self._schemes.update(scheme for scheme, _ in document._pairs([_HAS_TOP]))
        self._types = Counter(kind for _, kind in document._pairs([TYPE]) if kind in self._model.types[:2])
        up, down = (len(list(document._pairs(ways))) for ways in (self._model.up, self._model.down))
        self._up, self._down = 2 * up >= down, 2 * down > up

    def _habit(self, texts: list[_Text], predicate: str, language: str) -> _Text:
        usable = (text for text in texts if isinstance(text.term, Literal) and self._document._distance(text) < FOREIGN)
        for (predicate_used, language_used), _ in Counter((t.predicate, t.language) for t in usable).most_common(1):
            predicate, language = predicate_used, language_used
        return _Text(predicate, Literal(""), "", language)

    def _iri(self, id: str) -> str:
        return self._document._iris.get(id) or iri_of(id)

    def _remove(self, subject: str, predicates: Iterable[str], target: str | None = None) -> None:
        for predicate in predicates:
            for term in self._values[predicate].get(subject, ()):
                if not isinstance(term, BlankNode) and target in (None, term.value):
                    self._gone[subject, predicate].append(term)

    def _rewrite(self, iri: str, old: _Text | None, new: str, habit: _Text) -> None:
        """A label in another language stays, and so does a SKOS-XL label, which a plain one outranks."""
        if old and isinstance(old.term, Literal) and self._document._distance(old) < FOREIGN:
            self._gone[iri, old.predicate].append(old.term)
            habit = old
        if new:
            self._added[iri, habit.predicate].append(Literal(new, language=habit.language or None))

    def add(self, edit: Edit) -> None:
        iri, document = self._iri(edit.id), self._document
        if not edit.before:
            self._added[iri, TYPE].append(
                NamedNode(max(self._types or self._model.types[:1], key=self._types.__getitem__))
            )
        if not edit.after:
            # Data elsewhere refers to the concept, and the file may say more of it than was read.
            self._remove(iri, [_DEPRECATED])
            self._added[iri, _DEPRECATED].append(Literal(True))
        else:
            if edit.old.name != edit.new.name:
                self._rewrite(iri, document._name(iri), edit.new.name, self._naming)
            if edit.old.definition != edit.new.definition:
                self._rewrite(iri, document._definition(iri), edit.new.definition, self._defining)
            for text in document._ours(iri, _SYNONYMS):
                if tidy(text.value).name not in edit.new.synonyms and not isinstance(text.term, BlankNode):
                    self._gone[iri, text.predicate].append(text.term)
            for synonym in missing(edit.new.synonyms, edit.old.synonyms):
                self._rewrite(iri, None, synonym, self._synonym)
        for parent in map(self._iri, edit.unlinked):
            self._remove(iri, self._model.up, parent)
            self._remove(parent, self._model.down, iri)
        for parent in map(self._iri, edit.linked):
            if self._up:
                self._added[iri, self._model.up[0]].append(self._node(parent))
            if self._down:
                self._added[parent, self._model.down[0]].append(self._node(iri))
        if self._model is _THESAURUS and self._schemes:
            self._place_in_scheme(edit, iri)

    def _node(self, iri: str) -> NamedNode:
        # Real files hold IRIs that only the lenient parser accepts.
        quad = next(pyoxigraph.parse(f"<{iri}> <{TYPE}> <{iri}> .", RdfFormat.N_TRIPLES, lenient=True))
        assert isinstance(quad.object, NamedNode)
        return quad.object

    def _place_in_scheme(self, edit: Edit, iri: str) -> None:
        relatives = [iri, *map(self._iri, edit.linked)]
        schemes = [term.value for relative in relatives for term in self._values[_IN_SCHEME].get(relative, ())]
        scheme = schemes[0] if schemes else self._schemes.most_common(1)[0][0]
        if not edit.before and self._values[_IN_SCHEME]:
            self._added[iri, _IN_SCHEME].append(self._node(scheme))
        was_top, is_top = (bool(entry and not entry.parents) for entry in (edit.before, edit.after))
        if was_top and not is_top:
            self._remove(iri, [_TOP_OF])
            for holder in self._values[_HAS_TOP]:
                self._remove(holder, [_HAS_TOP], iri)
        if is_top and not was_top:
            if self._values[_TOP_OF] and iri not in self._values[_TOP_OF]:
                self._added[iri, _TOP_OF].append(self._node(scheme))
            if self._values[_HAS_TOP]:
                self._added[scheme, _HAS_TOP].append(self._node(iri))

    def paired(self) -> Changes:
        changes: dict[str, list[Change]] = defaultdict(list)
        for subject, predicate in dict.fromkeys([*self._added, *self._gone]):
            gone, added = dict.fromkeys(self._gone[subject, predicate]), self._added[subject, predicate]
            changes[subject] += [Change(predicate, old, new) for old, new in zip_longest(gone, added)]
        return dict(changes)

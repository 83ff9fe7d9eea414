"""Changes to a taxonomy, turned into RDF statements to add and remove."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import zip_longest

import pyoxigraph
from pyoxigraph import BlankNode, Literal, NamedNode, RdfFormat

from taxograft.formats.edits import Delta, Edit, Patch, missing
from taxograft.formats.languages import FOREIGN
from taxograft.formats.rdf import DEPRECATED, HAS_TOP, IN_SCHEME, OBO, SYNONYMS, THESAURUS, TOP_OF, Text, Vocabulary
from taxograft.formats.records import tidy
from taxograft.formats.sources import FormatError, Source
from taxograft.formats.triples import LOCAL, SKOS, TYPE, Change, Changes, Term, iri_of


@dataclass(frozen=True)
class Syntax:
    """`text` is the file as the parser may safely see it. `edit` is None if the syntax is only read."""

    name: str
    format: RdfFormat
    text: str
    edit: Callable[[Source, Changes], str] | None


class RdfDocument:
    def __init__(self, source: Source, syntax: Syntax) -> None:
        self._source, self._syntax = source, syntax
        self._vocabulary = vocabulary = Vocabulary(syntax.text, syntax.format, source.options.language)
        self.format = f"{vocabulary.model.name} ({syntax.name})"
        self.records, self.notes = vocabulary.records, vocabulary.notes

    def patch(self, delta: Delta) -> Patch:
        if not self._syntax.edit:
            raise FormatError(f"{self._syntax.format.name} is read, but not written")
        changes = _Changes(self._vocabulary, delta)
        try:
            for edit in delta.edits.values():
                changes.add(edit)
            text = self._syntax.edit(self._source, changes.paired())
        except (SyntaxError, ValueError) as error:
            raise FormatError(f"it has a syntax error that reading could pass over ({error.args[0]})") from error
        # A file of relative IRIs gains relative ones.
        return Patch(self._source.encode(text if LOCAL in self._source.text else text.replace(LOCAL, "")))


class _Changes:
    """Edits as statements to add and remove, in the habits of the file."""

    def __init__(self, vocabulary: Vocabulary, delta: Delta) -> None:
        self._vocabulary, self._model, self._values = vocabulary, vocabulary.model, vocabulary.values
        self._gone: dict[tuple[str, str], list[Term]] = defaultdict(list)
        self._added: dict[tuple[str, str], list[Term]] = defaultdict(list)
        iris = [vocabulary.iris[id] for id in delta.old]
        names = list(filter(None, map(vocabulary.name, iris)))
        definitions = list(filter(None, map(vocabulary.definition, iris)))
        synonyms = [text for iri in iris for text in vocabulary.ours(iri, SYNONYMS)]
        own_synonym = SKOS + "altLabel" if self._model.name == THESAURUS.name else OBO + "hasExactSynonym"
        self._naming = self._habit(names, self._model.names[0], vocabulary.language)
        self._defining = self._habit(definitions, vocabulary.definitions[0], self._naming.language)
        self._synonym = self._habit(
            [s for s in synonyms if s.predicate == own_synonym], own_synonym, self._naming.language
        )
        self._schemes = Counter(scheme for _, scheme in vocabulary.pairs([IN_SCHEME, TOP_OF]))
        self._schemes.update(scheme for scheme, _ in vocabulary.pairs([HAS_TOP]))
        self._types = Counter(kind for _, kind in vocabulary.pairs([TYPE]) if kind in self._model.types[:2])
        up, down = (len(list(vocabulary.pairs(ways))) for ways in (self._model.up, self._model.down))
        self._up, self._down = 2 * up >= down, 2 * down > up

    def _habit(self, texts: list[Text], predicate: str, language: str) -> Text:
        usable = (
            text for text in texts if isinstance(text.term, Literal) and self._vocabulary.distance(text) < FOREIGN
        )
        for (predicate_used, language_used), _ in Counter((t.predicate, t.language) for t in usable).most_common(1):
            predicate, language = predicate_used, language_used
        return Text(predicate, Literal(""), "", language)

    def _iri(self, id: str) -> str:
        relative = re.fullmatch(r"#?\w[\w.-]*", id, re.ASCII)
        return self._vocabulary.iris.get(id) or (LOCAL + id if relative else iri_of(id))

    def _remove(self, subject: str, predicates: Iterable[str], target: str | None = None) -> None:
        for predicate in predicates:
            for term in self._values[predicate].get(subject, ()):
                if not isinstance(term, BlankNode) and target in (None, term.value):
                    self._gone[subject, predicate].append(term)

    def _rewrite(self, iri: str, old: Text | None, new: str, habit: Text) -> None:
        """A label in another language stays, and so does a SKOS-XL label, which a plain one outranks."""
        if old and isinstance(old.term, Literal) and self._vocabulary.distance(old) < FOREIGN:
            self._gone[iri, old.predicate].append(old.term)
            habit = old
        if new:
            self._added[iri, habit.predicate].append(Literal(new, language=habit.language.replace("_", "-") or None))

    def add(self, edit: Edit) -> None:
        iri, vocabulary = self._iri(edit.id), self._vocabulary
        if not edit.before:
            self._added[iri, TYPE].append(
                NamedNode(max(self._types or self._model.types[:1], key=self._types.__getitem__))
            )
        if not edit.after:
            # Data elsewhere refers to the concept, and the file may say more of it than was read.
            self._remove(iri, [DEPRECATED])
            self._added[iri, DEPRECATED].append(Literal(True))
        else:
            if edit.old.name != edit.new.name:
                self._rewrite(iri, vocabulary.name(iri), edit.new.name, self._naming)
            if edit.old.definition != edit.new.definition:
                self._rewrite(iri, vocabulary.definition(iri), edit.new.definition, self._defining)
            for text in vocabulary.ours(iri, SYNONYMS):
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
        if self._model.name == THESAURUS.name and self._schemes:
            self._place_in_scheme(edit, iri)

    def _node(self, iri: str) -> NamedNode:
        # Real files hold IRIs that only the lenient parser accepts.
        quad = next(pyoxigraph.parse(f"<{iri}> <{TYPE}> <{iri}> .", RdfFormat.N_TRIPLES, lenient=True))
        assert isinstance(quad.object, NamedNode)
        return quad.object

    def _place_in_scheme(self, edit: Edit, iri: str) -> None:
        relatives = [iri, *map(self._iri, edit.linked)]
        schemes = [term.value for relative in relatives for term in self._values[IN_SCHEME].get(relative, ())]
        scheme = schemes[0] if schemes else self._schemes.most_common(1)[0][0]
        if not edit.before and self._values[IN_SCHEME]:
            self._added[iri, IN_SCHEME].append(self._node(scheme))
        was_top, is_top = (bool(entry and not entry.parents) for entry in (edit.before, edit.after))
        if was_top and not is_top:
            self._remove(iri, [TOP_OF])
            for holder in self._values[HAS_TOP]:
                self._remove(holder, [HAS_TOP], iri)
        if is_top and not was_top:
            if self._values[TOP_OF] and iri not in self._values[TOP_OF]:
                self._added[iri, TOP_OF].append(self._node(scheme))
            if self._values[HAS_TOP]:
                self._added[scheme, HAS_TOP].append(self._node(iri))

    def paired(self) -> Changes:
        changes: dict[str, list[Change]] = defaultdict(list)
        for subject, predicate in dict.fromkeys([*self._added, *self._gone]):
            gone, added = dict.fromkeys(self._gone[subject, predicate]), self._added[subject, predicate]
            changes[subject] += [Change(predicate, old, new) for old, new in zip_longest(gone, added)]
        return dict(changes)

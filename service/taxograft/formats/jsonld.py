"""Changes to JSON-LD. What a key or a value means under the file's context is asked of the parser."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import pyoxigraph
from pyoxigraph import NamedNode, Quad, RdfFormat

from taxograft.formats.json_text import listed, load, respell
from taxograft.formats.sources import Source
from taxograft.formats.triples import LOCAL, TYPE, Changes, Term

type Node = dict[str, Any]

_PROBE = "urn:probe"


def _objects(value: Any) -> Iterator[Node]:
    if isinstance(value, dict):
        yield value
        value = [item for key, item in value.items() if key != "@context"]
    for item in value if isinstance(value, list) else ():
        yield from _objects(item)


def remote_context(value: Any) -> str | None:
    contexts = (context for node in _objects(value) for context in listed(node.get("@context")))
    return next((context for context in contexts if isinstance(context, str)), None)


class _Editor:
    def __init__(self, document: Any) -> None:
        self._context = document.get("@context") if isinstance(document, dict) else None
        self._terms = {key: value for part in listed(self._context) for key, value in (part or {}).items()}
        self._id, graph = self._alias("@id", document), self._alias("@graph", document)
        self.document = document
        if isinstance(document, list) or isinstance(document.get(graph), list):
            self._graph = document if isinstance(document, list) else document[graph]
        else:
            self._graph = [{key: value for key, value in document.items() if key != "@context"}]
            self.document = {"@context": self._context or {}, graph: self._graph}
        nodes = [node for node in _objects(self._graph) if isinstance(node.get(self._id), str) and len(node) > 1]
        self._nodes: dict[str, list[Node]] = defaultdict(list)
        for quad in self._parse([{self._id: node[self._id], _PROBE: str(n)} for n, node in enumerate(nodes)]):
            if isinstance(quad.subject, NamedNode) and not isinstance(quad.object, pyoxigraph.Triple):
                self._nodes[quad.subject.value].append(nodes[int(quad.object.value)])
        self._keys = list(dict.fromkeys(key for node in nodes for key in node if key not in (self._id, "@context")))
        self._lists = {key for node in nodes for key, value in node.items() if isinstance(value, list)}
        self._lists -= {key for node in nodes for key, value in node.items() if not isinstance(value, list)}

    def _alias(self, keyword: str, document: Any) -> str:
        aliases = {key for key, value in self._terms.items() if value == keyword}
        return next((key for node in _objects(document) for key in node if key in aliases), keyword)

    def _parse(self, nodes: list[Node]) -> list[Quad]:
        text = json.dumps({"@context": self._context or {}, "@graph": nodes})
        try:
            return list(pyoxigraph.parse(text, RdfFormat.JSON_LD, base_iri=LOCAL, lenient=True))
        except SyntaxError:
            return []

    def _says(self, key: str, value: Any, predicate: str, term: Term) -> bool:
        if isinstance(value, dict) and self._id in value:
            value = {self._id: value[self._id]}
        return self._parse([{self._id: _PROBE, key: value}]) == [Quad(NamedNode(_PROBE), NamedNode(predicate), term)]

    def _is_language_map(self, key: str) -> bool:
        term = self._terms.get(key)
        return isinstance(term, dict) and "@language" in listed(term.get("@container"))

    def remove(self, subject: str, predicate: str, term: Term) -> None:
        for node in self._nodes[subject]:
            for key in [key for key in node if key != self._id]:
                mapped = self._is_language_map(key) and isinstance(node[key], dict)
                holder = node[key] if mapped else node
                for slot in list(holder) if mapped else [key]:
                    for item in listed(holder[slot])[:]:
                        if self._says(key, {slot: item} if mapped else item, predicate, term):
                            self._take(holder, slot, item)

    def _take(self, holder: Node, key: str, item: Any) -> None:
        if isinstance(holder[key], list) and len(holder[key]) > 1:
            holder[key].remove(item)
        else:
            del holder[key]
        if isinstance(item, dict) and self._id in item and len(item) > 1:
            self._graph.append(item)

    def _spellings(self, iri: str) -> list[str]:
        """The shortest first."""
        known = [node[self._id] for node in self._nodes.get(iri, ())[:1]]
        spaces = {key: value for key, value in self._terms.items() if isinstance(value, str) and iri.startswith(value)}
        short = [("" if key[0] == "@" else key + ":") + iri.removeprefix(space) for key, space in spaces.items()]
        return [*known, *(key for key, space in spaces.items() if space == iri), *short, iri]

    def add(self, subject: str, predicate: str, term: Term) -> None:
        node: Node
        if not self._nodes[subject]:
            compact = [spelling for spelling in self._spellings(subject) if ":" in spelling]
            self._graph.append(node := {self._id: compact[0]})
            self._nodes[subject].append(node)
        node = max(self._nodes[subject], key=len)
        forms: list[Any]
        if isinstance(term, NamedNode):
            forms = [*self._spellings(term.value), *({self._id: iri} for iri in self._spellings(term.value))]
        elif term.language:
            forms = [term.value, {term.language: term.value}, {"@language": term.language, "@value": term.value}]
        else:
            forms = [term.value, True, {"@value": term.value}]
        keys = [*self._keys, "@type"] if predicate == TYPE else [*self._keys, *self._spellings(predicate)]
        key, form = next((key, form) for key in keys for form in forms if self._says(key, form, predicate, term))
        if self._is_language_map(key) and isinstance(form, dict) and isinstance(node.get(key), dict):
            node, ((key, form),) = node[key], form.items()
        node[key] = [*listed(node.get(key)), form] if key in node or key in self._lists else form


def edit(source: Source, changes: Changes) -> str:
    editor = _Editor(load(source.text))
    for subject, items in changes.items():
        for change in items:
            if change.old:
                editor.remove(subject, change.predicate, change.old)
            if change.new:
                editor.add(subject, change.predicate, change.new)
    return respell(source.text, editor.document)

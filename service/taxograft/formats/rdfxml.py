"""Changes to the text of RDF/XML."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from urllib.parse import urljoin

from pyoxigraph import Literal, NamedNode

from taxograft.formats.markup import Element, opening, parse, quote, scan
from taxograft.formats.sources import FormatError, Source
from taxograft.formats.splices import Splice, deletion, indentation, splice
from taxograft.formats.triples import LOCAL, OWL, RDF, TYPE, Change, Changes, Term

_XML = "http://www.w3.org/XML/1998/namespace"
_MAX_NAMESPACES = 1000


def checked(text: str) -> str:
    """The text under a prologue that holds nothing but its entities, expanded within bounds."""
    prologue = scan(text)
    if RDF not in text:
        raise FormatError("this XML is not RDF. Convert it to SKOS, or to a table with a parent column.")
    entities = "".join(
        f'<!ENTITY {name} "{value.replace('"', "&quot;")}">' for name, value in prologue.entities.items()
    )
    doctype = f"<!DOCTYPE rdf:RDF [{entities}]>" if entities else ""
    body = text[prologue.end :].replace("\r\n", "\n")
    # The parser leaves entities in namespaces as they are, and refuses a `lang` that lacks its prefix.
    body = re.sub(
        r"(xmlns[\w:.-]*=.)&([^&;]+);",
        lambda m: m[1] + prologue.entities.get(m[2], f"&{m[2]};"),
        body,
        count=_MAX_NAMESPACES,
    )
    return doctype + re.sub(r"(<[\w:]+)\s+lang=\"[\w-]*\"", r"\1", body)


@dataclass(frozen=True)
class _Node:
    element: Element
    iri: str
    base: str
    language: str

    def resolve(self, reference: str) -> str:
        if re.match(r"[A-Za-z][\w+.-]*:", reference):
            return reference
        return self.base + reference if self.base == LOCAL else urljoin(self.base, reference)

    def value(self, part: Element) -> str | None:
        """The IRI or text of a property."""
        if RDF + "resource" in part.attributes:
            return self.resolve(part.attributes[RDF + "resource"])
        return _node(part.children[0], self).iri if part.children else part.text

    def holds(self, part: Element, term: Term) -> bool:
        language = part.attributes.get(_XML + "lang", self.language).lower()
        tagged = (
            not isinstance(term, Literal) or RDF + "datatype" in part.attributes or language == (term.language or "")
        )
        return tagged and (self.value(part) or "").strip() == term.value.strip()


def _node(element: Element, outer: _Node) -> _Node:
    attributes = element.attributes
    scope = _Node(element, "", attributes.get(_XML + "base", outer.base), attributes.get(_XML + "lang", outer.language))
    reference = "#" + attributes[RDF + "ID"] if RDF + "ID" in attributes else attributes.get(RDF + "about")
    return _Node(element, "" if reference is None else scope.resolve(reference), scope.base, scope.language)


def _nodes(holder: Element, outer: _Node) -> Iterator[_Node]:
    for element in holder.children:
        yield (node := _node(element, outer))
        for part in element.children:
            if RDF + "parseType" not in part.attributes:
                yield from _nodes(part, node)


def _qualified(iri: str, prefixes: Mapping[str, str]) -> tuple[str, str]:
    """The tag for an IRI, and the declaration that it needs."""
    for prefix, namespace in prefixes.items():
        if (
            prefix
            and namespace
            and iri.startswith(namespace)
            and re.fullmatch(r"[A-Za-z_][\w.-]*", iri[len(namespace) :])
        ):
            return f"{prefix}:{iri[len(namespace) :]}", ""
    local = re.split("[#/]", iri)[-1]
    return local, f' xmlns="{iri.removesuffix(local)}"'


def _property(predicate: str, term: Term, scope: _Node) -> str:
    prefixes = scope.element.prefixes
    tag, declaration = _qualified(predicate, prefixes)
    if isinstance(term, NamedNode):
        return f'<{tag}{declaration} {_qualified(RDF + "resource", prefixes)[0]}="{quote(term.value)}"/>'
    if term == Literal(True):
        declaration += f' {_qualified(RDF + "datatype", prefixes)[0]}="{term.datatype.value}"'
    elif (term.language or "") != scope.language.lower():
        declaration += f' xml:lang="{term.language or ""}"'
    return f"<{tag}{declaration}>{quote(term.value)}</{tag}>"


class _Editor:
    def __init__(self, text: str, newline: str) -> None:
        self.text, self._newline = text, newline
        root = parse(text)
        if root.name != RDF + "RDF":
            raise FormatError("its root element is not rdf:RDF")
        self._root = _node(root, _Node(root, "", LOCAL, ""))
        self.nodes = list(_nodes(root, self._root))
        model = next((node.element for node in self.nodes if node.element.children), root)
        self._indents = [indentation(text, element.start) or "" for element in (model, model.children[0])]

    def matches(self, changes: Changes) -> Iterator[tuple[_Node, Element, Change]]:
        for node in self.nodes:
            for change in changes.get(node.iri, ()):
                for part in node.element.children if change.old else ():
                    if change.old and part.name == change.predicate and node.holds(part, change.old):
                        yield node, part, change

    def append(self, element: Element, lines: list[str], indent: str) -> Splice:
        """Whole lines before the end tag, where it starts a line."""
        added = "".join((line and indent + line) + self._newline for line in lines)
        if element.close == element.end:
            start = opening(self.text, element)
            return Splice(element.start + len(start), element.end, f">{self._newline}{added}</{element.tag}>")
        before = indentation(self.text, element.close)
        at = element.close - len(before or "")
        return Splice(at, at, added if before is not None else self._newline + added)

    def hoist(self, changes: Changes) -> list[Splice]:
        """Moves to the top level the outermost concepts that are described inside a link that must go."""
        splices, done = [], 0
        for node, part, change in sorted(self.matches(changes), key=lambda match: match[1].start):
            if part.children and part.start >= done and change.old:
                done = part.end
                splices.append(Splice(part.start, part.end, _property(change.predicate, change.old, node)))
                nested = self.text[part.children[0].start : part.children[0].end]
                splices.append(self.append(self._root.element, [nested], self._indents[0]))
        return splices

    def change(self, changes: Changes) -> Iterator[Splice]:
        for node, part, change in self.matches(changes):
            yield self._replace(part, change.predicate, change.new, node)
        yield from self._follow_axioms(changes)
        described = {node.iri: node for node in reversed(self.nodes) if node.element.children}
        for subject, items in changes.items():
            values = [(change.predicate, change.new) for change in items if change.new and not change.old]
            if values and (holder := described.get(subject)):
                indent = indentation(self.text, holder.element.children[0].start) or ""
                yield self.append(holder.element, [_property(*value, holder) for value in values], indent)
            elif values:
                yield self.append(self._root.element, self._description(subject, values), "")

    def _replace(self, part: Element, predicate: str, new: Term | None, node: _Node) -> Splice:
        if isinstance(new, Literal) and part.close < part.end:
            return Splice(part.inside, part.close, quote(new.value))
        return (
            Splice(part.start, part.end, _property(predicate, new, node))
            if new
            else deletion(self.text, part.start, part.end)
        )

    def _follow_axioms(self, changes: Changes) -> Iterator[Splice]:
        """OWL tools would restore a removed statement from the axiom that annotates it."""
        for node in self.nodes:
            parts = {part.name.removeprefix(OWL + "annotated"): part for part in node.element.children}
            if {"Source", "Property", "Target"} <= parts.keys():
                for change in changes.get(node.value(parts["Source"]) or "", ()):
                    if (
                        change.old
                        and change.predicate == node.value(parts["Property"])
                        and node.holds(parts["Target"], change.old)
                    ):
                        if isinstance(change.new, Literal):
                            yield self._replace(parts["Target"], OWL + "annotatedTarget", change.new, node)
                        else:
                            yield deletion(self.text, node.element.start, node.element.end)

    def _description(self, subject: str, values: list[tuple[str, Term]]) -> list[str]:
        prefixes, (outer, inner) = self._root.element.prefixes, self._indents
        kind = next((term.value for predicate, term in values if predicate == TYPE), RDF + "Description")
        tag, declaration = _qualified(kind, prefixes)
        parts = [inner + _property(predicate, term, self._root) for predicate, term in values if predicate != TYPE]
        about = f'{_qualified(RDF + "about", prefixes)[0]}="{quote(subject)}"'
        return [f"{outer}<{tag}{declaration} {about}>", *parts, f"{outer}</{tag}>"]


def edit(source: Source, changes: Changes) -> str:
    editor = _Editor(source.text, source.newline)
    while splices := editor.hoist(changes):
        editor = _Editor(splice(editor.text, splices), source.newline)
    return splice(editor.text, editor.change(changes))

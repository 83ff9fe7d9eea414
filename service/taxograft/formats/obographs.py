"""OBO Graphs: an ontology as JSON nodes and edges."""

from typing import Any

from taxograft.formats.edits import Delta, Edit, Patch, missing
from taxograft.formats.json_text import listed, respell, scalar
from taxograft.formats.records import Note, Record
from taxograft.formats.sources import Source

_IS_A = ("is_a", "rdfs:subClassOf", "subClassOf", "http://www.w3.org/2000/01/rdf-schema#subClassOf")
_THING = "http://www.w3.org/2002/07/owl#Thing"


def graphs_in(value: Any) -> list[dict[str, Any]]:
    graphs = _objects(value.get("graphs", value)) if isinstance(value, dict) else []
    bare = graphs == [value] and not any("sub" in edge for edge in _objects(value.get("edges")))
    return [] if bare else [graph for graph in graphs if isinstance(graph.get("nodes"), list)]


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in listed(value) if isinstance(item, dict)]


def _link(edge: Any) -> tuple[str, str] | None:
    is_link = isinstance(edge, dict) and edge.get("pred") in _IS_A
    return (scalar(edge.get("sub")), scalar(edge.get("obj"))) if is_link else None


class OboGraphDocument:
    format = "obographs"

    def __init__(self, source: Source, value: Any) -> None:
        self._source, self._value, self._graphs = source, value, graphs_in(value)
        self.notes: list[Note] = []
        self._nodes: dict[str, dict[str, Any]] = {}
        records: dict[str, Record] = {}
        nodes = [node for graph in self._graphs for node in _objects(graph["nodes"])]
        links = [link for graph in self._graphs for edge in listed(graph.get("edges")) if (link := _link(edge))]
        linked = {id for link in links for id in link}
        typed = any("type" in node for node in nodes)
        for node in nodes:
            id = scalar(node.get("id"))
            kind = scalar(node.get("type")).upper() or ("CLASS" if id in linked or not typed else "")
            if kind == "CLASS" and id not in ("", _THING) and not (id in records and records[id].name):
                meta = next(iter(_objects(node.get("meta"))), {})
                definition = "".join(scalar(text.get("val")) for text in _objects(meta.get("definition")))
                synonyms = [scalar(text.get("val")) for text in _objects(meta.get("synonyms"))]
                obsolete = scalar(meta.get("deprecated")) == "true"
                records[id] = Record(id, id, scalar(node.get("lbl")), definition, synonyms, obsolete=obsolete)
                self._nodes[id] = node
        for child, parent in links:
            if child in records and parent != _THING:
                records[child].parents.append(parent)
        self.records = list(records.values())

    def patch(self, delta: Delta) -> Patch:
        cut = {(edit.id, parent) for edit in delta.edits.values() for parent in edit.unlinked}
        for graph in self._graphs:
            if "edges" in graph:
                graph["edges"] = [edge for edge in listed(graph["edges"]) if _link(edge) not in cut]
        graph = self._graphs[0]
        for edit in delta.edits.values():
            if not edit.before:
                self._nodes[edit.id] = {"id": edit.id, "lbl": edit.new.name, "type": "CLASS"}
                graph["nodes"].append(self._nodes[edit.id])
            _change(self._nodes[edit.id], edit)
            for parent in edit.linked:
                graph.setdefault("edges", []).append({"sub": edit.id, "pred": "is_a", "obj": parent})
        return Patch(self._source.encode(respell(self._source.text, self._value)))


def _change(node: dict[str, Any], edit: Edit) -> None:
    meta = next(iter(_objects(node.get("meta"))), {})
    if not edit.after:
        meta["deprecated"] = True
    else:
        if edit.old.name != edit.new.name:
            node["lbl"] = edit.new.name
        if edit.old.definition != edit.new.definition:
            meta["definition"] = {**next(iter(_objects(meta.get("definition"))), {}), "val": edit.new.definition}
        if edit.old.synonyms != edit.new.synonyms:
            kept = [text for text in _objects(meta.get("synonyms")) if scalar(text.get("val")) in edit.new.synonyms]
            added = missing(edit.new.synonyms, edit.old.synonyms)
            meta["synonyms"] = kept + [{"pred": "hasExactSynonym", "val": synonym} for synonym in added]
    if meta:
        node["meta"] = meta

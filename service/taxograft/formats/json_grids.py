"""JSON that is a table in another shape: a list of paths, or nodes with a list of links."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from taxograft.formats.grids import Row, filled
from taxograft.formats.headers import rank_of, role_of
from taxograft.formats.json_records import Node, RecordGrid
from taxograft.formats.json_text import listed, respell, scalar
from taxograft.formats.paths import path_separator
from taxograft.formats.records import Note
from taxograft.formats.sources import FormatError, Source

_PARENTS = "parent ids"


def paths_in(value: Any) -> list[str] | None:
    """The file's one list, if it holds paths."""
    if isinstance(value, dict):
        inner = [item for item in value.values() if isinstance(item, list | dict)]
        return paths_in(inner[0]) if len(inner) == 1 else None
    texts = isinstance(value, list) and all(isinstance(item, str) for item in value)
    return value if texts and path_separator(value, strict=True) else None


class PathGrid:
    format = "json"
    movable = True

    def __init__(self, source: Source, value: Any, paths: list[str]) -> None:
        self._source, self._value, self._paths = source, value, paths
        self.rows = [[scalar(path)] for path in paths]

    def where(self, index: int) -> str:
        return f"item {index + 1}"

    def write(self, rows: Sequence[Row]) -> bytes:
        self._paths[:] = [filled(self, row)[0] if row.cells else self._paths[row.origin] for row in rows]
        return self._source.encode(respell(self._source.text, self._value))


def links_in(value: Any) -> list[Node] | None:
    if not isinstance(value, dict) or not isinstance(value.get("nodes"), list):
        return None
    links = listed(value.get("links") or value.get("edges"))
    sound = all(isinstance(item, dict) for item in (*links, *value["nodes"]))
    if not links or not sound or not _ends(links[0]):
        return None
    # Beside nodes that state their own hierarchy, links are something else.
    return None if any(role_of(key) in ("parent", "children") for node in value["nodes"] for key in node) else links


def _ends(link: Node) -> tuple[str, str] | None:
    pairs = (("parent", "child"), ("source", "target"), ("from", "to"))
    return next((pair for pair in pairs if link.keys() >= set(pair)), None)


class LinkGrid(RecordGrid):
    """Each node holds its parents until it is written."""

    def __init__(self, source: Source, value: Node, links: list[Node], notes: list[Note]) -> None:
        self._links, self._nodes = links, value["nodes"]
        self._kind = {key: link[key] for link in links for key in ("type", "label", "rel", "relation") if key in link}
        for key, kind in self._kind.items():
            if any(link.get(key, kind) != kind for link in links):
                raise FormatError(f"its links differ in their {key!r}. Keep only those between parent and child.")
        ends = _ends(links[0])
        assert ends
        counts = {end: len({scalar(link.get(end)) for link in links}) for end in ends}
        # Children outnumber their parents.
        self._up, self._down = ends if "parent" in ends else sorted(ends, key=counts.__getitem__)
        keys = (key for node in self._nodes for key in node if role_of(key) in ("id", "name"))
        self._key = min(keys, key=rank_of, default="id")
        parents: dict[str, list[Any]] = defaultdict(list)
        for link in links:
            parents[scalar(link.get(self._down))].append(link.get(self._up))
        if unknown := parents.keys() - {scalar(node.get(self._key)) for node in self._nodes}:
            raise FormatError(f"a link refers to {min(unknown)!r}, which is no node's {self._key}.")
        for node in self._nodes:
            node[_PARENTS] = parents[scalar(node.get(self._key))]
        if "parent" not in ends:
            notes.append(Note("file", f"each link's {self._up} is read as the parent of its {self._down}"))
        super().__init__(source, value, self._nodes, notes)

    def spell(self) -> bytes:
        wanted = {
            (scalar(parent), scalar(node[self._key])): {self._up: parent, self._down: node[self._key]}
            for node in self._nodes
            for parent in listed(node.pop(_PARENTS, None))
        }
        kept = [x for x in self._links if wanted.pop((scalar(x.get(self._up)), scalar(x.get(self._down))), None)]
        self._links[:] = [*kept, *(link | self._kind for link in wanted.values())]
        return super().spell()

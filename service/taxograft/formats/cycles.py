"""The links that must go for a hierarchy to have no cycle."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

type Link = tuple[str, str]

# Finding the fewest links is NP-hard. Trying each of a few concepts as the top of a tangle finds them in real files.
_TRIED_TOPS = 16


def links_to_cut(parents: Mapping[str, Sequence[str]]) -> list[Link]:
    """(child, parent) links, in linear time. Each closes a cycle."""
    if not _closing_links(parents, parents):
        return []
    cut: list[Link] = []
    for tangle in _tangles(parents):
        inside = set(tangle)
        children: dict[str, list[str]] = {id: [] for id in tangle}
        for id in tangle:
            for parent in inside.intersection(parents[id]):
                children[parent].append(id)
        # The top loses its parents inside the tangle, so prefer one that has another, and then a broad one.
        tops = sorted(tangle, key=lambda id: (inside.issuperset(parents[id]), -len(children[id])))
        links = min((_closing_links(children, [top]) for top in tops[:_TRIED_TOPS]), key=len)
        cut += [(child, parent) for parent, child in links]
    return cut


def _search(edges: Mapping[str, Sequence[str]], starts: Iterable[str], closing: list[Link]) -> Iterator[Link]:
    """Depth-first: each id as it is finished, with the start that reached it. Edges back up go into `closing`."""
    is_open: dict[str, bool] = {}
    for start in starts:
        if start in is_open:
            continue
        is_open[start] = True
        stack = [(start, iter(edges[start]))]
        while stack:
            id, neighbours = stack[-1]
            neighbour = next(neighbours, None)
            if neighbour is None:
                is_open[id] = False
                stack.pop()
                yield id, start
            elif neighbour not in is_open:
                is_open[neighbour] = True
                stack.append((neighbour, iter(edges[neighbour])))
            elif is_open[neighbour]:
                closing.append((id, neighbour))


def _closing_links(edges: Mapping[str, Sequence[str]], starts: Iterable[str]) -> list[Link]:
    closing: list[Link] = []
    for _ in _search(edges, starts, closing):
        pass
    return closing


def _tangles(parents: Mapping[str, Sequence[str]]) -> list[list[str]]:
    """Strongly connected components of several concepts (Kosaraju), each in the file's order."""
    children: dict[str, list[str]] = {id: [] for id in parents}
    for id, above in parents.items():
        for parent in above:
            children[parent].append(id)
    finished = [id for id, _ in _search(parents, parents, [])]
    leaders = dict(_search(children, reversed(finished), []))
    sizes = Counter(leaders.values())
    tangles: dict[str, list[str]] = {}
    for id in parents:
        if sizes[leaders[id]] > 1:
            tangles.setdefault(leaders[id], []).append(id)
    return list(tangles.values())

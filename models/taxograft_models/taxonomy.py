"""Concepts and the directed acyclic graph that joins them."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Concept:
    name: str
    definition: str = ""
    synonyms: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Entry:
    """A concept in its place. `parents` are ids, and the first one gives the concept's path."""

    id: str
    concept: Concept
    parents: tuple[str, ...] = ()


class Taxonomy:
    """A graph addressed by row, so that arrays can run parallel to it.

    A row is never reused: a removed concept leaves `rows` and keeps its row, with no edges.
    Callers keep the graph acyclic.
    """

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.rows: dict[str, int] = {}
        self.ids: list[str] = []
        self.concepts: list[Concept] = []
        self.parents: list[list[int]] = []
        self.children: list[list[int]] = []
        self.edge_count = 0
        self.apply(list(entries))

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Entry]:
        return map(self.entry, self.rows.values())

    def entry(self, row: int) -> Entry:
        return Entry(self.ids[row], self.concepts[row], tuple(self.ids[parent] for parent in self.parents[row]))

    def is_live(self, row: int) -> bool:
        return self.rows.get(self.ids[row]) == row

    def apply(self, written: Sequence[Entry], removed: Collection[str] = ()) -> set[int]:
        """Adds or replaces `written` and drops `removed`, whose children `written` must have moved elsewhere.

        Returns the rows whose text, parents or children may have changed.
        """
        for entry in written:
            if entry.id not in self.rows:
                self.rows[entry.id] = len(self.ids)
                self.ids.append(entry.id)
                self.concepts.append(entry.concept)
                self.parents.append([])
                self.children.append([])
        touched: set[int] = set()
        for entry in written:
            row = self.rows[entry.id]
            self.concepts[row] = entry.concept
            touched |= self._attach(row, [self.rows[parent] for parent in entry.parents])
        for id in removed:
            touched |= self._attach(self.rows.pop(id), [])
        return touched

    def _attach(self, row: int, parents: list[int]) -> set[int]:
        old, new = set(self.parents[row]), set(parents)
        for parent in old - new:
            self.children[parent].remove(row)
        for parent in new - old:
            self.children[parent].append(row)
        self.parents[row] = parents
        self.edge_count += len(new) - len(old)
        return {row} | (old ^ new)

    def ancestors(self, row: int) -> Iterator[int]:
        """Nearest first, each once."""
        return (found for found, _ in walk([row], self.parents))

    def descendants(self, row: int) -> Iterator[int]:
        """Nearest first, each once."""
        return (found for found, _ in walk([row], self.children))

    def path(self, row: int) -> list[int]:
        """From a root down to `row`, by first parents."""
        path = [row]
        while parents := self.parents[path[-1]]:
            path.append(parents[0])
        return path[::-1]


def walk(starts: Iterable[int], edges: Sequence[Sequence[int]]) -> Iterator[tuple[int, int]]:
    """Breadth-first from `starts`, which it leaves out: each row reached, with its distance in edges."""
    frontier = list(starts)
    seen = set(frontier)
    distance = 0
    while frontier:
        distance += 1
        reached = []
        for row in frontier:
            for neighbour in edges[row]:
                if neighbour not in seen:
                    seen.add(neighbour)
                    reached.append(neighbour)
                    yield neighbour, distance
        frontier = reached

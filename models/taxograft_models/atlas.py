"""What is known of each concept before any query comes, in arrays and indexes by row, kept current through edits."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from itertools import islice

import numpy as np
import torch

from taxograft_models.growth import with_room
from taxograft_models.lexicon import Lexicon
from taxograft_models.profiles import Profiles
from taxograft_models.retrieval import VectorIndex
from taxograft_models.ssmono.cones import DIMENSIONS, Hierarchy, to_hyperboloid
from taxograft_models.taxonomy import Taxonomy, walk
from taxograft_models.terms import GLOSS

# Bounds that keep a request's cost apart from the taxonomy's shape.
ANCESTORS = 12
FAMILY = 96  # the most recent children stand for all
SHAPE = ("depth", "is_root", "parents", "has_gloss", "is_leaf", "children", "cohesion", "family_likeness")


def size_bonus(children: np.ndarray) -> np.ndarray:
    """The length of a family's vector. A large family is the likelier home, so searches favour it."""
    return 1 + 0.1 * np.log1p(children.clip(max=FAMILY))


class Atlas:
    def __init__(self, taxonomy: Taxonomy, profiles: Profiles, hierarchy: Hierarchy | None) -> None:
        """`profiles` has every row of `taxonomy`. Without a `hierarchy`, all hyperbolic points are the origin."""
        self.taxonomy = taxonomy
        self.hierarchy = hierarchy
        self.names = VectorIndex(profiles.names)
        self.texts = VectorIndex(profiles.texts)
        self.tangents = self.project(profiles.texts)[1]
        self.points = VectorIndex(to_hyperboloid(self.tangents), unit=False)
        self.lexicon = Lexicon(profiles.terms)
        size = len(profiles)
        self.live = np.zeros(size, bool)
        self.ancestors = np.zeros((size, ANCESTORS), np.int32)  # nearest first, padded with -1
        self.hops = np.zeros((size, ANCESTORS), np.int8)  # edges to each ancestor, padded with 0
        self.families = VectorIndex(np.zeros_like(profiles.texts))  # a concept's text blended with its children's
        self.shapes = np.zeros((size, len(SHAPE)), np.float32)
        for row in range(size):
            self._trace_ancestors(row)
        self._describe(range(size))
        self._mark_live(np.arange(size))

    def project(self, texts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Parent guesses and tangent vectors."""
        if self.hierarchy is None:
            return texts, np.zeros((len(texts), DIMENSIONS), np.float32)
        with torch.inference_mode():
            tensor = torch.from_numpy(texts)
            return self.hierarchy.parent_guesses(tensor).numpy(), self.hierarchy.tangents(tensor).numpy()

    def rewrite(self, rows: np.ndarray, profiles: Profiles) -> None:
        """Takes the text of new or renamed rows. `relink` must follow."""
        size = len(self.taxonomy.ids)
        for table in ("tangents", "live", "ancestors", "hops", "shapes"):
            setattr(self, table, with_room(getattr(self, table), size))
        self.tangents[rows] = self.project(profiles.texts)[1]
        self.names.put(rows, profiles.names)
        self.texts.put(rows, profiles.texts)
        self.points.put(rows, to_hyperboloid(self.tangents[rows]))
        self.lexicon.put(rows, profiles.terms)

    def relink(self, rows: Collection[int]) -> None:
        """Takes the rows that `Taxonomy.apply` touched."""
        traced, frontier = set(rows), set(rows)
        while frontier:
            moved = [row for row in frontier if self._trace_ancestors(row)]
            frontier = {child for row in moved for child in self.taxonomy.children[row]} - traced
            traced |= frontier
        self._describe(traced.union(*(self.taxonomy.parents[row] for row in rows)))
        self._mark_live(np.fromiter(rows, np.int64))

    def _mark_live(self, rows: np.ndarray) -> None:
        self.live[rows] = [self.taxonomy.is_live(row) for row in rows.tolist()]
        removed = rows[~self.live[rows]]
        for index in (self.names, self.texts, self.families, self.points):
            index.remove(removed)
        self.lexicon.put(removed, np.zeros_like(self.lexicon.terms[removed]))

    def _trace_ancestors(self, row: int) -> bool:
        """Whether they changed."""
        found = list(islice(walk([row], self.taxonomy.parents), ANCESTORS))
        ancestors, hops = map(list, zip(*found, *[(-1, 0)] * (ANCESTORS - len(found)), strict=True))
        changed = self.ancestors[row].tolist() != ancestors or self.hops[row].tolist() != hops
        self.ancestors[row], self.hops[row] = ancestors, hops
        return changed

    def _describe(self, selection: Iterable[int]) -> None:
        rows = np.fromiter(selection, np.int64)
        children = np.array([len(self.taxonomy.children[row]) for row in rows.tolist()], int)
        families = self.texts.vectors[rows]
        cohesion, likeness = np.zeros((2, len(rows)))
        for place in np.flatnonzero(children).tolist():
            row = rows[place]
            members = self.taxonomy.children[row][-FAMILY:]
            mean = self.texts.vectors[members].mean(0)
            cohesion[place] = np.sqrt(mean @ mean)
            likeness[place] = mean @ self.texts.vectors[row]
            families[place] += np.sqrt(len(members)) * mean
        families *= (size_bonus(children) / np.linalg.norm(families, axis=1))[:, None]
        self.families.put(rows, families)
        hops = self.hops[rows]
        columns = {
            "depth": np.log1p(hops.max(1), dtype=np.float32) / 2,
            "is_root": hops[:, 0] == 0,
            "parents": np.log1p((hops == 1).sum(1)),
            "has_gloss": self.lexicon.terms[rows, GLOSS.start] > 0,
            "is_leaf": children == 0,
            "children": np.log1p(children) / 3,
            "cohesion": cohesion,
            "family_likeness": likeness,
        }
        self.shapes[rows] = np.array([columns[name] for name in SHAPE], np.float32).T

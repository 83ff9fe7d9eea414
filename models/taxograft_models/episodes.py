"""Training examples: a held-out concept's shortlist, exactly as a request would see it, and the right answers."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from taxograft_models.atlas import Atlas
from taxograft_models.evidence import Evidence, gather
from taxograft_models.profiles import Encode, Profiles, profile
from taxograft_models.splits import draw, hold_out
from taxograft_models.ssmono.cones import Hierarchy
from taxograft_models.taxonomy import Concept, Taxonomy

FOLD_SHARE = 0.1  # of the taxonomy is out at a time
BARE_EVERY = 4  # users often send a bare name where the taxonomy has definitions, so every fourth query is one


@dataclass(frozen=True, slots=True)
class Episode:
    evidence: Evidence
    right: np.ndarray  # [positions]
    answers: int  # true positions, those off the shortlist included


@dataclass(frozen=True, slots=True)
class View:
    """A taxonomy as one model sees it."""

    taxonomy: Taxonomy
    profiles: Profiles
    hierarchy: Hierarchy | None
    encode_texts: Encode
    everything: bool = False  # skips the prefilter

    def episodes(self, held: Collection[int]) -> list[Episode]:
        split = hold_out(self.taxonomy, held)
        rows = sorted(split.positions)
        queries = self.profiles.take(rows)
        bare = [i for i in range(0, len(rows), BARE_EVERY) if self.taxonomy.concepts[rows[i]].definition]
        names = [Concept(self.taxonomy.concepts[rows[i]].name) for i in bare]
        stripped = profile(names, lambda _: queries.names[bare], self.encode_texts)
        queries.texts[bare], queries.terms[bare] = stripped.texts, stripped.terms
        atlas = Atlas(split.rest, self.profiles.take(split.kept), self.hierarchy)
        evidence = gather(atlas, queries, everything=self.everything)
        return [label(one, split.positions[row]) for row, one in zip(rows, evidence, strict=True)]

    def folds(self, count: int) -> list[list[int]]:
        """Sets of concepts to hold out in turn, about `count` in all."""
        among = self.taxonomy.rows.values()
        size = min(count, max(1, round(FOLD_SHARE * len(self.taxonomy))))
        groups = (draw(self.taxonomy, among, size, f"fold {fold}") for fold in range(round(count / size)))
        return [[row for group in fold for row in group] for fold in groups]


def label(evidence: Evidence, truth: list[tuple[int, int]]) -> Episode:
    pair_key = np.array([1 << 32, 1])
    right = np.isin(evidence.rows[evidence.positions] @ pair_key, np.array(truth) @ pair_key)
    return Episode(replace(evidence, features=evidence.features.astype(np.float16)), right, len(truth))

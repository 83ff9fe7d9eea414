"""The prefilter: the concepts worth scoring for a query, at a cost that does not grow with the taxonomy."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from taxograft_models.atlas import ANCESTORS, FAMILY, Atlas
from taxograft_models.profiles import Profiles
from taxograft_models.ssmono.cones import to_hyperboloid

SIZE = 127  # concepts; the scorer adds one slot for the query


@dataclass(frozen=True, slots=True)
class Source:
    """A ranked list of concepts. The one at rank r has a vote of 1 / (r + RANK_OFFSET)."""

    depth: int
    own: float  # the share of the vote that the concept keeps
    upward: float  # the share that each of its parents gets


SOURCES = {
    "text": Source(64, 0.9, 1.3),  # nearest to the query
    "guess": Source(48, 0.7, 0.2),  # nearest to where its parent is expected
    "family": Source(64, 1.5, 0.3),  # the same, with each concept blended with its children
    "hyperbolic": Source(16, 0.2, 0.1),  # nearest in the Poincaré ball
    "mention": Source(24, 0.5, 0.2),  # named in the query
}
RANK_OFFSET = 5
PER_HOP = np.array([0, *0.3 ** np.arange(ANCESTORS)])  # how a vote fades on its way up, by edges crossed
# The children of the likeliest parents are the likeliest children.
FAMILIES = 8
DOWNWARD = 0.25


@dataclass(frozen=True, slots=True)
class Shortlist:
    rows: np.ndarray
    votes: np.ndarray


def shortlists(
    atlas: Atlas, queries: Profiles, guesses: np.ndarray, tangents: np.ndarray, within: int | None = None
) -> list[Shortlist]:
    """`guesses` and `tangents` are from `Atlas.project`. With `within`, only that concept and those below it."""
    allowed = None
    if within is not None:
        allowed = np.zeros_like(atlas.live)
        allowed[[within, *atlas.taxonomy.descendants(within)]] = True
    eligible = atlas.live if allowed is None else allowed
    searches = {"text": (atlas.texts, queries.texts), "family": (atlas.families, guesses)}
    if atlas.hierarchy is not None:
        searches["guess"] = atlas.texts, guesses
        searches["hyperbolic"] = atlas.points, to_hyperboloid(tangents, query=True)
    hits = {name: list(index.search(keys, SOURCES[name].depth, allowed)[1]) for name, (index, keys) in searches.items()}
    hits["mention"] = [atlas.lexicon.mentioned(terms, SOURCES["mention"].depth, eligible) for terms in queries.terms]
    return [_elect(atlas, {name: found[i] for name, found in hits.items()}, eligible) for i in range(len(queries))]


def _elect(atlas: Atlas, hits: dict[str, np.ndarray], eligible: np.ndarray) -> Shortlist:
    rows = np.concatenate(list(hits.values()))
    ballots = np.concatenate([_BALLOTS[name][: len(found)] for name, found in hits.items()])[rows >= 0]
    rows = rows[rows >= 0]
    upward = ballots[:, 1:] * PER_HOP[atlas.hops[rows]]
    reached = (upward > 0) & eligible[atlas.ancestors[rows]]
    rows, votes = _tally([rows, atlas.ancestors[rows][reached]], [ballots[:, 0], upward[reached]])
    leaders = np.argsort(-votes)[:FAMILIES]
    families = [np.array(atlas.taxonomy.children[row][-FAMILY:], np.int64) for row in rows[leaders].tolist()]
    shares = [
        np.full(len(f), DOWNWARD * vote / np.sqrt(len(f) + 1)) for f, vote in zip(families, votes[leaders], strict=True)
    ]
    rows, votes = _tally([rows, *families], [votes, *shares])
    best = np.sort(np.argsort(-votes)[:SIZE])
    return Shortlist(rows[best], votes[best])


def _tally(rows: list[np.ndarray], votes: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    distinct, found = np.unique(np.concatenate(rows), return_inverse=True)
    return distinct, np.bincount(found, np.concatenate(votes))


_BALLOTS = {
    name: np.outer(1 / (np.arange(source.depth) + RANK_OFFSET), [source.own, source.upward])
    for name, source in SOURCES.items()
}

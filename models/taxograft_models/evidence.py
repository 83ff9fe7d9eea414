"""What the scorer is told about one query: evidence for each shortlisted concept, and the positions among them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from taxograft_models import lexicon
from taxograft_models.atlas import SHAPE, Atlas
from taxograft_models.profiles import Profiles
from taxograft_models.shortlist import Shortlist, shortlists
from taxograft_models.terms import GLOSS, NAME

COSINES = (
    "name_name",
    "name_text",
    "name_guess",
    "text_name",
    "text_text",
    "text_guess",
    "family_name",
    "family_text",
    "family_guess",
    "parent_family_text",
    "grandparent_family_text",
)
"""The concept's vector, then the query's."""
OWN = (*COSINES, *lexicon.COLUMNS)
POOLED = ("name_name", "text_text", "family_guess", "in_name", "in_text", "covers_name", "covers_grams", "same_head")
RELATIVES = ("children", "descendants", "parents", "siblings")
COLUMNS = (
    *OWN,
    *SHAPE,
    *(f"{name}_of_{relatives}" for relatives in RELATIVES for name in POOLED),
    *(f"{name}_below_best" for name in POOLED),
    *("votes", "listed_children", "worst_child", "path_covers_name", "family_covers_name"),
    *("query_words", "query_has_gloss", "has_hierarchy"),
)
SHARPNESS = 10  # pooling is a soft maximum, so that several good relatives count for more than one
_POOLED = [OWN.index(name) for name in POOLED]
_TEXT = OWN.index("text_text")


@dataclass(frozen=True, slots=True)
class Evidence:
    """Slot 0 is the query. As a parent it means "a new root", and as a child "a new leaf"."""

    rows: np.ndarray  # [slots] taxonomy rows, -1 first
    features: np.ndarray  # [slots, COLUMNS]
    tangents: np.ndarray  # [slots, cones.DIMENSIONS]
    hops: np.ndarray  # [slots, slots] edges from an ancestor down to a descendant, or 0
    positions: np.ndarray  # [positions, 2] the slots of parent and child


def gather(
    atlas: Atlas, queries: Profiles, within: int | None = None, *, everything: bool = False
) -> Iterator[Evidence]:
    """`everything` skips the prefilter, and with it FAISS. Its cost is quadratic in the taxonomy's size."""
    guesses, tangents = atlas.project(queries.texts)
    if everything:
        rows = np.flatnonzero(atlas.live)
        lists = [Shortlist(rows, np.zeros(len(rows)))] * len(queries)
    else:
        lists = shortlists(atlas, queries, guesses, tangents, within)
    vectors = np.stack([queries.names, queries.texts, guesses], -1)
    for shortlist, query, terms, tangent in zip(lists, vectors, queries.terms, tangents, strict=True):
        rows = shortlist.rows
        hops = _hops(atlas, rows)
        features = np.zeros((len(rows) + 1, len(COLUMNS)), np.float32)
        if len(rows):
            features[1:, :-3] = _compare(atlas, shortlist, query, terms, hops[1:, 1:])
        features[:, -3:] = np.log1p(np.count_nonzero(terms[NAME])) / 2, terms[GLOSS.start] > 0, bool(atlas.hierarchy)
        valid = hops > 0
        valid[:, 0] = True
        valid[0] = within is None
        yield Evidence(
            np.concatenate([[-1], rows]),
            features,
            np.concatenate([tangent[None], atlas.tangents[rows]]),
            hops,
            np.argwhere(valid),
        )


def _hops(atlas: Atlas, rows: np.ndarray) -> np.ndarray:
    """`rows` are sorted."""
    ancestors, distances = atlas.ancestors[rows], atlas.hops[rows]
    slots = np.searchsorted(rows, ancestors).clip(max=len(rows) - 1)
    below, nth = np.nonzero(rows[slots] == ancestors)
    hops = np.zeros((len(rows) + 1, len(rows) + 1), np.int8)
    hops[slots[below, nth] + 1, below + 1] = distances[below, nth]
    hops[0, 1:] = distances.max(1) + 1
    return hops


def _compare(atlas: Atlas, shortlist: Shortlist, query: np.ndarray, terms: np.ndarray, hops: np.ndarray) -> np.ndarray:
    rows = shortlist.rows
    cosines = [index.vectors[rows] @ query for index in (atlas.names, atlas.texts, atlas.families)]
    above = atlas.ancestors[rows, :2]
    cosines.append(atlas.families.vectors[above] @ query[:, 1] * (above >= 0))
    overlap = atlas.lexicon.overlap(terms, rows)
    own = np.concatenate([*cosines, overlap.columns], 1)

    pooled = own[:, _POOLED]
    mass = np.expm1(SHARPNESS * pooled.clip(0, 1))
    children, below = (hops == 1).astype(np.float32), (hops > 0).astype(np.float32)
    of_children = children @ mass
    of_siblings = (children.T @ of_children - children.sum(0)[:, None] * mass).clip(0)
    relatives = np.concatenate([of_children, (below - children) @ mass, children.T @ mass, of_siblings], 1)

    listed_children = children.sum(1)
    more = [
        np.log1p(20 * shortlist.votes) / 2,
        np.log1p(listed_children) / 2,
        # SS-Mono Eq. 7: the least similar sibling. The most similar one is among the pooled columns.
        np.where(hops == 1, own[:, _TEXT], 1).min(1) * (listed_children > 0),
        (overlap.shared + below.T @ overlap.shared > 0) @ overlap.shares,
        (overlap.shared + children @ overlap.shared > 0) @ overlap.shares,
    ]
    columns = [own, atlas.shapes[rows], np.log1p(relatives) / SHARPNESS, pooled.max(0) - pooled, np.array(more).T]
    return np.concatenate(columns, 1)

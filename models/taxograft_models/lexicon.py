"""What a query's wording shares with each concept's: weighted overlap, heads and mentions."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from taxograft_models.growth import with_room
from taxograft_models.terms import BUCKETS, GLOSS, GRAMS, NAME, WIDTH, WORDS

POSTINGS = 96  # concepts kept per word, shortest names first, so that a common word costs no more than a rare one
TINY = 1e-6
FIELDS = np.zeros((WIDTH, 3), np.float32)  # sums a row of terms by field
FIELDS[NAME, 0] = FIELDS[GLOSS, 1] = FIELDS[GRAMS, 2] = 1
EARLINESS = (1 / np.sqrt(np.arange(1, GLOSS.stop - GLOSS.start + 1))).astype(np.float32)

COLUMNS = (
    "in_name",
    "in_text",
    "in_gloss_early",
    "covers_name",
    "gloss_covers_name",
    "gloss_names_early",
    "gloss_overlap",
    "in_grams",
    "covers_grams",
    "same_ending",
    "same_head",
    "head_in_name",
    "has_head",
    "same_start",
    "words",
)
"""`in_*`: how much of the concept's name is in the query. `covers_*`: how much of the query's is in the concept."""


@dataclass(frozen=True, slots=True)
class Overlap:
    columns: np.ndarray  # [concepts, COLUMNS]
    shared: np.ndarray  # [concepts, words of the query's name], 1 where the concept's name has the word
    shares: np.ndarray  # [words of the query's name], their weights, which sum to 1


class Lexicon:
    """Not thread-safe."""

    def __init__(self, terms: np.ndarray) -> None:
        self.terms = terms
        self._counts = np.bincount(terms.ravel(), minlength=BUCKETS).astype(np.int32)
        self._size = int(terms.any(1).sum())
        self._marks = np.zeros(BUCKETS, np.uint8)
        rows, places = np.nonzero(terms[:, NAME])
        words = terms[rows, places]
        order = np.lexsort((np.count_nonzero(terms[:, NAME], axis=1)[rows], words))
        distinct, starts = np.unique(words[order], return_index=True)
        groups = np.split(rows[order], starts[1:]) if len(rows) else []
        self._postings = {word: group[:POSTINGS] for word, group in zip(distinct.tolist(), groups, strict=True)}

    def put(self, rows: np.ndarray, terms: np.ndarray) -> None:
        """A row of zeros removes a concept."""
        self.terms = with_room(self.terms, int(rows.max(initial=-1)) + 1)
        old = self.terms[rows]
        self.terms[rows] = terms
        np.subtract.at(self._counts, old, 1)
        np.add.at(self._counts, terms, 1)
        self._counts[0] = 0
        self._size += int(terms.any(1).sum() - old.any(1).sum())
        for row, before, after in zip(rows.tolist(), old[:, NAME].tolist(), terms[:, NAME].tolist(), strict=True):
            for word in {*before, *after} - {0}:
                group = np.union1d(self._postings.get(word, np.empty(0, np.int64)), [row])
                if word not in after:
                    group = group[group != row]
                lengths = np.count_nonzero(self.terms[group, NAME], axis=1)
                self._postings[word] = group[lengths.argsort(kind="stable")[:POSTINGS]]

    def _weigh(self, terms: np.ndarray) -> np.ndarray:
        """Inverse document frequency, scaled to be at most 1 in a taxonomy of any size."""
        counts = self._counts.take(terms).astype(np.float32)
        return (1 - np.log1p(counts) / math.log(self._size + 2)) * (terms > 0)

    def mentioned(self, query: np.ndarray, k: int, allowed: np.ndarray) -> np.ndarray:
        """The rows whose names the query comes closest to containing, best first."""
        places = [place for place, word in enumerate(query[WORDS].tolist()) if word in self._postings]
        if not places:
            return np.empty(0, np.int64)
        groups = [self._postings[word] for word in query[places].tolist()]
        salience = np.concatenate([np.ones(NAME.stop), EARLINESS])[places]
        rows, found = np.unique(np.concatenate(groups), return_inverse=True)
        sizes = [len(group) for group in groups]
        weights = np.repeat(self._weigh(query[places]), sizes)
        covered = np.bincount(found, weights) / (self._weigh(self.terms[rows, NAME]).sum(1) + TINY)
        score = covered**2 * np.bincount(found, weights * np.repeat(salience, sizes))
        best = rows[np.argsort(-score)]
        return best[allowed[best]][:k]

    def overlap(self, query: np.ndarray, rows: np.ndarray) -> Overlap:
        terms = self.terms[rows]
        self._marks[query] = np.arange(1, WIDTH + 1)
        self._marks[0] = 0
        place = self._marks.take(terms)  # 1 + the term's place in the query, or 0
        self._marks[query] = 0

        weights, query_weights = self._weigh(terms), self._weigh(query)
        own, query_own = weights @ FIELDS + TINY, query_weights @ FIELDS + TINY
        in_name = (place > 0) & (place <= NAME.stop)
        matched, by_name = (weights * (place > 0)) @ FIELDS, (weights * in_name) @ FIELDS
        earliness = np.concatenate([np.zeros(1 + NAME.stop), EARLINESS, np.zeros(WIDTH - GLOSS.stop)])
        length, lengths = np.count_nonzero(query[NAME]), (terms[:, NAME] > 0).sum(1)
        shared = (place[:, NAME, None] == np.arange(1, length + 1)).any(1)
        same_grams = (terms[:, GRAMS] == query[GRAMS]) & (query[GRAMS] > 0)
        columns = {
            "in_name": by_name[:, 0] / own[:, 0],
            "in_text": matched[:, 0] / own[:, 0],
            "in_gloss_early": (weights[:, NAME] * earliness.take(place[:, NAME])).sum(1) / own[:, 0],
            "covers_name": by_name[:, 0] / query_own[0],
            "gloss_covers_name": by_name[:, 1] / query_own[0],
            "gloss_names_early": (weights * in_name)[:, GLOSS] @ EARLINESS / query_own[0],
            "gloss_overlap": (matched[:, 0] + matched[:, 1]) / np.sqrt(own[:, :2].sum(1) * query_own[:2].sum()),
            "in_grams": matched[:, 2] / own[:, 2],
            "covers_grams": matched[:, 2] / query_own[2],
            "same_ending": np.log1p(same_grams.cumprod(1).sum(1)) / 3,
            "same_head": place[:, 0] == 1,
            "head_in_name": in_name[:, 0],
            "has_head": shared[:, :1].any(1),
            "same_start": place[np.arange(len(rows)), lengths - 1] == max(length, 1),
            "words": np.log1p(lengths) / 2,
        }
        return Overlap(
            np.array([columns[name] for name in COLUMNS], np.float32).T,
            shared.astype(np.float32),
            query_weights[:length] / query_own[0],
        )

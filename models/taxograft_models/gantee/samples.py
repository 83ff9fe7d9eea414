"""Labelled texts for the discriminators, split into folds so that no name is judged with its own help."""

from __future__ import annotations

import random
import unicodedata
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np
import torch

from taxograft_models.gantee.discriminators import Kind
from taxograft_models.gantee.duplicates import fold
from taxograft_models.gantee.noise import UNSPACED, Noise, Wording
from taxograft_models.gantee.phrasebook import nearest_phrasebook
from taxograft_models.progress import Progress, silent

if TYPE_CHECKING:
    from tokenizers import Tokenizer

    from taxograft_models.encoder import Encoder
    from taxograft_models.retrieval import VectorIndex
    from taxograft_models.taxonomy import Taxonomy

FOLDS = 8
HELD_OUT = 0
"""The fold that only calibration sees."""
FAMILY_SHARE = 0.5
"""Real growth brings whole families as often as single concepts, so this share of families keeps to one fold."""
NEAR_FIELD = 0.25
"""A quantile of how close the taxonomy's names are to the rest. A field that comes closer may be the user's own."""
MAX_PROBES = 8
EXACT_UP_TO = 40_000
"""Rows. Up to here a matrix product finds neighbours faster than the index does."""


@dataclass(frozen=True)
class Samples:
    """`rows` is the taxonomy row of each real name, and -1 for the rest."""

    texts: list[str]
    kinds: np.ndarray
    folds: np.ndarray
    rows: np.ndarray

    @classmethod
    def of(cls, texts: list[str], rows: np.ndarray) -> Samples:
        """Texts to be judged, not learned from."""
        return cls(texts, np.full(len(texts), Kind.OURS), np.full(len(texts), HELD_OUT), rows)

    def __len__(self) -> int:
        return len(self.texts)

    def __add__(self, other: Samples) -> Samples:
        arrays = (np.concatenate([getattr(self, name), getattr(other, name)]) for name in ("kinds", "folds", "rows"))
        return Samples(self.texts + other.texts, *arrays)

    def where(self, kept: np.ndarray) -> Samples:
        return Samples(list(compress(self.texts, kept)), self.kinds[kept], self.folds[kept], self.rows[kept])

    def first(self, count: int) -> Samples:
        return self.where(np.arange(len(self)) < count)

    def seen(self) -> Samples:
        return self.where(self.folds != HELD_OUT)

    def held_out(self) -> Samples:
        return self.where(self.folds == HELD_OUT)


class Sampler:
    """A sample in a fold is judged as a newcomer would be: against the taxonomy without that fold."""

    def __init__(self, taxonomy: Taxonomy, encoder: Encoder, table: np.ndarray, index: VectorIndex) -> None:
        """`table` [rows, width] holds the name vectors, and `index` searches them."""
        self.table = table
        self._taxonomy = taxonomy
        self._encoder = encoder
        self._index = index
        self._rng = random.Random(0)
        self._wording = Wording(encoder.tokenizer)
        self._vectors: dict[str, np.ndarray] = {}
        rows = list(taxonomy.rows.values())
        self._rng.shuffle(rows)
        names = [fold(taxonomy.concepts[row].name) for row in rows]
        self.names = Samples(names, np.full(len(rows), Kind.OURS), self._deal(rows), np.array(rows))
        self._known = set(names)
        self.book = nearest_phrasebook(names[:1000])

    def noise(self, count: int) -> Samples:
        concepts = (self._taxonomy.concepts[row] for row in self.names.rows[:5000])
        definitions = [fold(concept.definition) for concept in concepts if concept.definition]
        texts = Noise(self.names.texts, definitions, self.book, self._wording, self._rng).make(count)
        return self.label(texts, Kind.NOT_A_CONCEPT)

    def foreign(self, count: int) -> Samples:
        """About `count` concepts of other fields: the phrasebook's, blends of them, and words of the vocabulary."""
        pick = self._rng.choice
        words = _whole_words(self._encoder.tokenizer, self.names.texts[:1000])
        fields = self._far_fields(probes=min(MAX_PROBES, 2 + count // 1000))
        concepts = [text for field in fields for text in field]
        makers: dict[Callable[[], str], float] = {}
        if words:
            # A few are the user's own, but far too few to outweigh the real names around them.
            makers[lambda: pick(words)] = 6
        if fields:
            makers[lambda: pick(concepts)] = 5
            makers[lambda: self._blend(*self._rng.sample(pick(fields), 2))] = 4
            makers[lambda: self._splice(*self._rng.sample(pick(fields), 2))] = 3
            makers[lambda: self._blend(pick(words or concepts), pick(concepts))] = 2
        chosen = self._rng.choices(list(makers), list(makers.values()), k=count) if makers else []
        return self.label([maker() for maker in chosen], Kind.OTHER_FIELD)

    def label(self, texts: Sequence[str], kind: Kind) -> Samples:
        """Leaves out the taxonomy's own names."""
        kept = [text for text in map(fold, texts) if text not in self._known]
        # A text made up twice must not land on both sides of the split.
        folds = np.array([zlib.crc32(text.encode()) % FOLDS for text in kept], dtype=int)
        return Samples(kept, np.full(len(kept), kind), folds, np.full(len(kept), -1))

    def vectors(self, samples: Samples, progress: Progress = silent) -> np.ndarray:
        """[samples, width]. Each text is encoded once."""
        vectors = self.table[samples.rows]
        made_up = np.flatnonzero(samples.rows < 0)
        new = list(dict.fromkeys(text for place in made_up if (text := samples.texts[place]) not in self._vectors))
        self._vectors.update(zip(new, self._encoder.encode(new, progress), strict=True))
        for place in made_up:
            vectors[place] = self._vectors[samples.texts[place]]
        return vectors

    def neighbours(self, samples: Samples, k: int) -> np.ndarray:
        """[samples, k] rows of the nearest names outside each sample's fold."""
        vectors = self.vectors(samples)
        if len(self.names) > EXACT_UP_TO:
            found = self._index.search(vectors, FOLDS * k)[1]
            folds = np.full(len(self.table), -1)
            folds[self.names.rows] = self.names.folds
            barred = (found < 0) | (folds[found] == samples.folds[:, None])
            return np.take_along_axis(found, barred.argsort(axis=1, kind="stable")[:, :k], axis=1)
        rows = np.empty((len(samples), k), dtype=int)
        for number in np.unique(samples.folds):
            outside, inside = self.names.rows[self.names.folds != number], samples.folds == number
            names, queries = torch.from_numpy(self.table[outside]), torch.from_numpy(vectors[inside])
            rows[inside] = outside[torch.cat([(part @ names.T).topk(k).indices for part in queries.split(256)]).numpy()]
        return rows

    def _far_fields(self, probes: int) -> list[list[str]]:
        """The phrasebook's fields, less those that `probes` of their concepts show to be near the taxonomy."""
        own = self._closeness(self.names.first(50 * probes))
        fields = [concepts for field in self.book.fields if len(concepts := self.label(field, Kind.OTHER_FIELD)) > 1]
        if not fields:
            return []
        tried = [field.first(probes) for field in fields]
        closeness = self._closeness(sum(tried, self.label([], Kind.OTHER_FIELD)))
        medians = [
            np.median(part) for part in np.split(closeness, np.cumsum([len(field) for field in tried[:-1]], dtype=int))
        ]
        # A narrow taxonomy is closer to itself than any field is, so a field that stands out is near too.
        near = min(np.quantile(own, NEAR_FIELD), (np.median(own) + np.median(medians)) / 2)
        return [field.texts for field, median in zip(fields, medians, strict=True) if median < near]

    def _closeness(self, samples: Samples) -> np.ndarray:
        return (self.table[self.neighbours(samples, 1)[:, 0]] * self.vectors(samples)).sum(1)

    def _deal(self, rows: list[int]) -> np.ndarray:
        """Each row's fold. A family too large to go missing from a fold's view is dealt out singly."""
        families: dict[int, int | None] = {}
        folds = []
        for place, row in enumerate(rows):
            parent = next(iter(self._taxonomy.parents[row]), None)
            if parent is not None and parent not in families:
                small = len(self._taxonomy.children[parent]) < len(rows) / (4 * FOLDS)
                families[parent] = place % FOLDS if small and self._rng.random() < FAMILY_SHARE else None
            shared = None if parent is None else families[parent]
            folds.append(place % FOLDS if shared is None else shared)
        return np.array(folds)

    def _blend(self, first: str, second: str) -> str:
        """The first words of one concept before the last words of another."""
        start, end = self._wording.split(first), self._wording.split(second)
        return self._wording.join((start[:-1] or start) + end[-self._rng.randint(1, 2) :])

    def _splice(self, first: str, second: str) -> str:
        """Two concepts joined inside a word, which looks like their field's jargon."""
        return first[: self._rng.randint(1, 1 + len(first) // 2) + len(first) // 4] + second[-(1 + len(second) // 2) :]


def _whole_words(tokenizer: Tokenizer, names: Sequence[str]) -> list[str]:
    """The vocabulary's words in the script that most of `names` are written in."""
    letters = Counter(letter for name in names for letter in name if letter.isalpha())
    scripts = Counter(_script(letter) for letter in letters.elements())
    if not scripts:
        return []
    script = scripts.most_common(1)[0][0]
    vocabulary = tokenizer.get_vocab()
    # SentencePiece marks where a word starts, and WordPiece where it goes on.
    marked = "\u2581" in vocabulary
    words = []
    for token in vocabulary:
        word = token.removeprefix("\u2581")
        if word.isalpha() and _script(word[0]) == script:
            whole = len(word) > 1 if UNSPACED.match(word) else len(word) > 3 and (word != token or not marked)
            if whole:
                words.append(word)
    return sorted(words)


def _script(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]

"""Labelled texts for the discriminators, split into folds so that no name is judged with its own help."""

from __future__ import annotations

import random
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from taxograft_models.gantee.discriminators import Kind
from taxograft_models.gantee.duplicates import fold
from taxograft_models.gantee.noise import UNSPACED, Noise, Wording
from taxograft_models.gantee.phrasebook import nearest_phrasebook

if TYPE_CHECKING:
    from tokenizers import Tokenizer

    from taxograft_models.encoder import Encoder
    from taxograft_models.retrieval import VectorIndex
    from taxograft_models.taxonomy import Taxonomy

FOLDS = 8
FAMILY_SHARE = 0.5
"""Real growth brings whole families as often as single concepts, so this share of families keeps to one fold."""
NEAR_CONCEPT = 0.25
NEAR_FIELD = 0.15
"""Quantiles of how close the taxonomy's own names are to the rest. Closer than that may well be the user's field."""


@dataclass(frozen=True)
class Samples:
    """`rows` is the taxonomy row of each real name, and -1 for the rest."""

    texts: list[str]
    kinds: np.ndarray
    folds: np.ndarray
    rows: np.ndarray

    def __len__(self) -> int:
        return len(self.texts)

    def __add__(self, other: Samples) -> Samples:
        arrays = (np.concatenate([getattr(self, name), getattr(other, name)]) for name in ("kinds", "folds", "rows"))
        return Samples(self.texts + other.texts, *arrays)

    def where(self, kept: np.ndarray) -> Samples:
        return Samples(list(compress(self.texts, kept)), self.kinds[kept], self.folds[kept], self.rows[kept])

    def first(self, count: int) -> Samples:
        return self.where(np.arange(len(self)) < count)


class Sampler:
    """A sample in a fold is judged as a newcomer would be: against the taxonomy without that fold."""

    def __init__(self, taxonomy: Taxonomy, encoder: Encoder, index: VectorIndex, seed: int = 0) -> None:
        self._taxonomy = taxonomy
        self._encoder = encoder
        self._index = index
        self._rng = random.Random(seed)
        self._wording = Wording(encoder.tokenizer)
        self._vectors: dict[str, np.ndarray] = {}
        rows = list(taxonomy.rows.values())
        self._rng.shuffle(rows)
        names = [fold(taxonomy.concepts[row].name) for row in rows]
        self.names = Samples(names, np.full(len(rows), Kind.OURS), self._deal(rows), np.array(rows))
        self._known = set(names)
        self._book = nearest_phrasebook(names[:1000])

    def noise(self, count: int) -> Samples:
        concepts = (self._taxonomy.concepts[row] for row in self.names.rows[:5000])
        definitions = [fold(concept.definition) for concept in concepts if concept.definition]
        texts = Noise(self.names.texts, definitions, self._book, self._wording, self._rng).make(count)
        return self.label(texts, Kind.NOT_A_CONCEPT)

    def foreign(self, count: int) -> Samples:
        """The phrasebook's concepts and about `count` more from the vocabulary, less those near the taxonomy."""
        own = self.names.first(1000)
        near_field, near_concept = np.quantile(self._closeness(own), [NEAR_FIELD, NEAR_CONCEPT])
        samples = self.label([], Kind.OTHER_FIELD)
        self.vectors(self.label([name for field in self._book.fields for name in field], Kind.OTHER_FIELD))
        for field in self._book.fields:
            concepts = self.label(field, Kind.OTHER_FIELD)
            if len(concepts) and np.median(self._closeness(concepts)) < near_field:
                samples += concepts + self.label(self._blends(field, count // 150), Kind.OTHER_FIELD)
        words = _whole_words(self._encoder.tokenizer, self.names.texts[:1000])
        samples += self.label(self._rng.sample(words, min(len(words), count // 3)), Kind.OTHER_FIELD)
        samples += self.label(self._coinages(words, count // 2), Kind.OTHER_FIELD)
        return samples.where(self._closeness(samples) < near_concept)

    def label(self, texts: Sequence[str], kind: Kind) -> Samples:
        """Leaves out the taxonomy's own names."""
        kept = [text for text in map(fold, texts) if text not in self._known]
        folds = np.array(self._rng.choices(range(FOLDS), k=len(kept)), dtype=int)
        return Samples(kept, np.full(len(kept), kind), folds, np.full(len(kept), -1))

    def vectors(self, samples: Samples) -> np.ndarray:
        """[samples, width]. Each text is encoded once."""
        vectors = self._index.vectors[samples.rows]
        made_up = np.flatnonzero(samples.rows < 0)
        new = list(dict.fromkeys(text for place in made_up if (text := samples.texts[place]) not in self._vectors))
        self._vectors.update(zip(new, self._encoder.encode(new), strict=True))
        for place in made_up:
            vectors[place] = self._vectors[samples.texts[place]]
        return vectors

    def neighbours(self, samples: Samples, k: int) -> np.ndarray:
        """[samples, k] rows of the nearest names outside each sample's fold, with -1 where there are too few."""
        vectors = self.vectors(samples)
        rows = np.empty((len(samples), k), dtype=int)
        for number in np.unique(samples.folds):
            allowed = np.zeros(len(self._index.vectors), dtype=bool)
            allowed[self.names.rows[self.names.folds != number]] = True
            inside = samples.folds == number
            rows[inside] = self._index.search(vectors[inside], k, allowed)[1]
        return rows

    def _closeness(self, samples: Samples) -> np.ndarray:
        return (self._index.vectors[self.neighbours(samples, 1)[:, 0]] * self.vectors(samples)).sum(1)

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

    def _blends(self, field: Sequence[str], count: int) -> list[str]:
        """The start of one of a field's concepts before the end of another."""
        pairs = ([self._wording.split(name) for name in self._rng.sample(field, 2)] for _ in range(count))
        return [self._wording.join((first[:-1] or first) + second[-2:]) for first, second in pairs]

    def _coinages(self, words: Sequence[str], count: int) -> list[str]:
        """Terms of no field in particular: a word of the vocabulary before one of the phrasebook's concepts, or another."""
        if not words:
            return []
        concepts = [name for field in self._book.fields for name in field]
        ends = (self._wording.split(self._rng.choice(concepts))[-self._rng.randint(1, 2) :] for _ in range(count))
        return [self._wording.join([self._rng.choice(words), *end]) for end in ends]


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

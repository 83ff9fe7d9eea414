"""Labelled texts for the discriminators, split into folds so that no name is judged with its own help."""

from __future__ import annotations

import random
import unicodedata
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np
import torch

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
MIX = [0.2, 0.35, 0.25, 0.1, 0.1]
NEAR_FIELD = 0.25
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

    def fields(self, probes: int) -> list[Samples]:
        """The phrasebook's concepts, less the fields that `probes` of their concepts show to be near the taxonomy."""
        near = np.quantile(self._closeness(self.names.first(50 * probes)), NEAR_FIELD)
        fields = [concepts for field in self._book.fields if len(concepts := self.label(field, Kind.OTHER_FIELD)) > 1]
        tried = [field.first(probes) for field in fields]
        closeness = np.split(
            self._closeness(sum(tried, self.label([], Kind.OTHER_FIELD))), np.cumsum([len(field) for field in tried])
        )
        return [field for field, found in zip(fields, closeness, strict=False) if np.median(found) < near]

    def foreign(self, fields: Sequence[Samples], count: int) -> Samples:
        """About `count` concepts of other fields in random order: those of `fields`, blends of them, and vocabulary."""
        words = _whole_words(self._encoder.tokenizer, self.names.texts[:1000])
        concepts = [text for field in fields for text in field.texts]
        texts = self._rng.choices(words, k=int(count * MIX[0])) if words else []
        if fields:
            texts += self._rng.choices(concepts, k=int(count * MIX[1]))
            texts += [self._blend(self._rng.choice(fields).texts) for _ in range(int(count * MIX[2]))]
            texts += [self._coin(self._rng.choice(fields).texts) for _ in range(int(count * MIX[3]))]
            texts += [self._blend([self._rng.choice(words or concepts)], concepts) for _ in range(int(count * MIX[4]))]
        self._rng.shuffle(texts)
        return self.label(texts, Kind.OTHER_FIELD)

    def label(self, texts: Sequence[str], kind: Kind) -> Samples:
        """Leaves out the taxonomy's own names."""
        kept = [text for text in map(fold, texts) if text not in self._known]
        # A text made up twice must not land on both sides of the split.
        folds = np.array([zlib.crc32(text.encode()) % FOLDS for text in kept], dtype=int)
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
        """[samples, k] rows of the nearest names outside each sample's fold."""
        vectors = torch.from_numpy(self.vectors(samples))
        rows = np.empty((len(samples), k), dtype=int)
        for number in np.unique(samples.folds):
            outside, inside = self.names.rows[self.names.folds != number], samples.folds == number
            # For thousands of queries one matrix product is several times as fast as the index's filtered search.
            names = torch.from_numpy(self._index.vectors[outside])
            nearest = torch.cat([(part @ names.T).topk(k).indices for part in vectors[inside].split(256)])
            rows[inside] = outside[nearest.numpy()]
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

    def _blend(self, starts: Sequence[str], ends: Sequence[str] = ()) -> str:
        """The first words of one concept before the last words of another."""
        first, second = (self._wording.split(self._rng.choice(names)) for names in (starts, ends or starts))
        return self._wording.join((first[:-1] or first) + second[-self._rng.randint(1, 2) :])

    def _coin(self, field: Sequence[str]) -> str:
        """A term that looks like the field's jargon: two of its concepts, spliced inside a word."""
        first, second = self._rng.sample(field, 2)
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

"""The cascade that screens candidates: known names, then D_R, then the encoder and D_H for what is still in doubt."""

from __future__ import annotations

import copy
from collections.abc import Callable, Collection, Sequence
from itertools import batched
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from taxograft_models.gantee.discriminators import ANCHORS, Discriminators, Kind
from taxograft_models.gantee.duplicates import KnownNames, fold
from taxograft_models.gantee.lexicon import PAD, Lexicon, tokenize
from taxograft_models.gantee.training import MIN_CONCEPTS, train_discriminators
from taxograft_models.gantee.verdicts import FITS, NOT_A_CONCEPT, OTHER_FIELD, TOO_SMALL, Screening

if TYPE_CHECKING:
    from taxograft_models.encoder import Encoder
    from taxograft_models.retrieval import VectorIndex
    from taxograft_models.taxonomy import Concept, Taxonomy

BRIEF_STEPS = (40, 100)
"""The fewest and the most steps of a stand-in, which takes one for every fifty concepts."""
BATCH = 512

type Encode = Callable[[Sequence[str]], np.ndarray]


class Gate:
    """Without trained discriminators, the first call to `screen` trains a pair briefly, for this process alone."""

    def __init__(
        self,
        discriminators: Discriminators | None,
        taxonomy: Taxonomy,
        encoder: Encoder,
        index: VectorIndex,
        device: str = "cpu",
    ) -> None:
        self._taxonomy = taxonomy
        self._encoder = encoder
        self._index = index
        self._device = device
        vocabulary = encoder.tokenizer.token_to_id
        self._known = KnownNames(taxonomy, lambda word: bool(vocabulary(word) or vocabulary(f"\u2581{word}")))
        self._counted: dict[int, str] = {}
        self._lexicon = Lexicon(self._tokens([]))
        self._count(taxonomy.rows.values())
        self._model: Discriminators | None = None
        self._stands_in_until = np.inf
        if discriminators is not None and discriminators.calibrated:
            self._adopt(discriminators)

    def update(self, rows: Collection[int]) -> None:
        self._known.update(rows)
        self._count(rows)

    def screen(self, concepts: Sequence[Concept], threshold: float | None, encode: Encode) -> list[Screening]:
        """Judges by name alone. `encode` is asked only for the names that D_R leaves in doubt."""
        matches = [self._known.match(concept.name) for concept in concepts]
        new = [concept.name for concept, match in zip(concepts, matches, strict=True) if match is None]
        judged = (verdict for names in batched(new, BATCH) for verdict in self._judge(names, threshold, encode))
        return [Screening("duplicate", 1.0, match.reason, match.row) if match else next(judged) for match in matches]

    def _judge(self, names: Sequence[str], threshold: float | None, encode: Encode) -> list[Screening]:
        if model := self._current_model():
            probabilities, reasons = self._cascade(model, names, encode)
            fits, default = FITS, float(model.threshold)
        else:
            probabilities, reasons = [0.5] * len(names), [TOO_SMALL] * len(names)
            fits, default = TOO_SMALL, 0.5
        threshold = default if threshold is None else threshold
        verdicts = []
        for name, probability, reason in zip(names, probabilities, reasons, strict=True):
            if not any(map(str.isalnum, name)):
                probability, reason = 0.0, NOT_A_CONCEPT
            accepted = probability >= threshold
            verdicts.append(Screening("accept" if accepted else "reject", probability, fits if accepted else reason))
        return verdicts

    @torch.inference_mode()
    def _cascade(self, model: Discriminators, names: Sequence[str], encode: Encode) -> tuple[list[float], list[str]]:
        """Each name's probability, and the reason to give if it is rejected."""
        tokens = self._tokens(names)
        real = tokens != PAD
        usage = self._lexicon.counts(tokens)[real]
        logits = model.rollout(self._tensor(real), self._embedded[self._tensor(tokens[real])], self._tensor(usage))
        probabilities = model.probability(logits)
        low, high = model.doubt
        if doubtful := ((low <= probabilities) & (probabilities <= high)).nonzero()[:, 0].tolist():
            queries = encode([_caseless(names[place]) for place in doubtful])
            rows = self._index.search(queries, ANCHORS)[1]
            # The nearest anchor stands in for any that the search did not find.
            anchors = self._index.vectors[np.where(rows < 0, rows[:, :1], rows)]
            evidence = model.hyper.evidence(model.hyper.relate(queries, anchors))
            probabilities[doubtful] = model.probability(logits[doubtful], evidence)
        foreign = logits[:, Kind.OTHER_FIELD] > logits[:, Kind.NOT_A_CONCEPT]
        return probabilities.tolist(), [OTHER_FIELD if far else NOT_A_CONCEPT for far in foreign.tolist()]

    def _current_model(self) -> Discriminators | None:
        """A stand-in is trained again each time the taxonomy has doubled."""
        size = len(self._taxonomy)
        if size >= MIN_CONCEPTS and (self._model is None or size >= self._stands_in_until):
            index, steps = self._index, int(np.clip(size // 50, *BRIEF_STEPS))
            self._adopt(train_discriminators(self._taxonomy, self._encoder, index.vectors, index, steps=steps))
            self._stands_in_until = 2 * size
        return self._model

    @torch.no_grad()
    def _adopt(self, model: Discriminators) -> None:
        self._model = copy.deepcopy(model).to(self._device).eval()
        # Projecting the whole vocabulary once leaves a look-up for each token.
        parts = torch.from_numpy(self._encoder.word_vectors()).split(8192)
        self._embedded = torch.cat([self._model.rollout.embed(part.to(self._device)) for part in parts])

    def _count(self, rows: Collection[int]) -> None:
        self._lexicon.add(self._tokens([self._counted.pop(row) for row in rows if row in self._counted]), -1)
        names = {row: self._taxonomy.concepts[row].name for row in rows if self._taxonomy.is_live(row)}
        self._lexicon.add(self._tokens(list(names.values())))
        self._counted.update(names)

    def _tokens(self, names: Sequence[str]) -> np.ndarray:
        return tokenize(self._encoder.tokenizer, [fold(name) for name in names])

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self._device)


def _caseless(name: str) -> str:
    """Lowering, as the encoder does, keeps "ß" apart from "SS". Other names stay, so that placement reuses a vector."""
    folded = fold(name)
    return name if folded == name.lower() else folded

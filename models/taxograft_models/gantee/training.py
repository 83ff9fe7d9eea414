"""Trains both discriminators on a taxonomy, then settles the threshold on names that neither has seen."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from taxograft_models.gantee.calibration import calibrate
from taxograft_models.gantee.descent import Descent
from taxograft_models.gantee.discriminators import ANCHORS, Discriminators, Kind, gather_anchors, odds
from taxograft_models.gantee.lexicon import COUNTS, PAD, Lexicon, tokenize
from taxograft_models.gantee.samples import FOLDS, Sampler, Samples
from taxograft_models.progress import Progress, silent, tracked

if TYPE_CHECKING:
    from taxograft_models.encoder import Encoder
    from taxograft_models.retrieval import VectorIndex
    from taxograft_models.taxonomy import Taxonomy

MIN_CONCEPTS = 16
"""A smaller taxonomy does not show what its field is."""
BATCH = {Kind.OURS: 80, Kind.NOT_A_CONCEPT: 128, Kind.OTHER_FIELD: 48}
MAX_EPOCHS = 10
MIN_STEPS = 150
# Samples made for each step. Those that D_H needs must be encoded, which is the greater cost.
READ_NOISE, READ_FOREIGN, ENCODED_NOISE, ENCODED_FOREIGN, ENCODED_NAMES, CALIBRATING = 80, 30, 4, 6, 16, 2
HARD = 4
PROBES = 8
HELD_OUT = 0
"""The fold that calibrates."""
LEARNING_RATE = 4e-3


def train_discriminators(
    taxonomy: Taxonomy,
    encoder: Encoder,
    names: np.ndarray,
    index: VectorIndex,
    *,
    steps: int,
    device: str = "cpu",
    progress: Progress = silent,
) -> Discriminators:
    """`names` [rows, width] are the name vectors, and `index` searches them. Time grows with `steps`, not with size."""
    if len(taxonomy) < MIN_CONCEPTS:
        return Discriminators(encoder.width)
    steps = min(steps, max(MIN_STEPS, MAX_EPOCHS * len(taxonomy) // BATCH[Kind.OURS]))
    with torch.random.fork_rng(devices=[]), torch.inference_mode(False), torch.enable_grad():
        torch.manual_seed(0)
        trainer = Trainer(taxonomy, encoder, names, index, steps, device, progress)
        trainer.fit()
        return trainer.finish()


class Trainer:
    """The discriminators and their samples. Real names are positives and all else negatives (GANTEE Eq. 13)."""

    def __init__(
        self,
        taxonomy: Taxonomy,
        encoder: Encoder,
        names: np.ndarray,
        index: VectorIndex,
        steps: int,
        device: str,
        progress: Progress,
    ) -> None:
        self.sampler = sampler = Sampler(taxonomy, encoder, index)
        self.model = Discriminators(encoder.width).to(device)
        self._tokenizer = encoder.tokenizer
        self._word_vectors = torch.from_numpy(encoder.word_vectors())
        self._names = names
        self._device = device
        self._progress = progress
        roots = [row for row in taxonomy.rows.values() if not taxonomy.parents[row]]
        self.model.hyper.root.copy_(functional.normalize(torch.from_numpy(names[roots].mean(0)), dim=0))
        tokens, folds = tokenize(self._tokenizer, sampler.names.texts), sampler.names.folds
        self._lexicons = {number: Lexicon(tokens[folds != number]) for number in range(FOLDS)}
        progress("Making up noise", 0, 1)
        self._steps = steps
        self._noise = sampler.noise(READ_NOISE * steps)
        self._foreign = sampler.foreign(sampler.fields(min(PROBES, 1 + steps // 16)), READ_FOREIGN * steps)
        progress("Making up noise", 1, 1)

    def fit(self) -> None:
        steps, names = self._steps, self.sampler.names
        read = _seen(names + self._foreign + self._noise)
        self._descend(self.model.rollout, self.rollout(read), read.kinds, steps, "Training D_R")
        # Encoding is dear, so D_H gets the fresh noise that D_R finds hardest: the rest never reaches it.
        fresh = _seen(self.sampler.noise(HARD * ENCODED_NOISE * steps))
        with torch.no_grad():
            beliefs = odds(torch.cat([*map(self.rollout(fresh), torch.arange(len(fresh)).split(1024))])).cpu().numpy()
        hard = fresh.where(beliefs >= np.quantile(beliefs, 1 - 1 / HARD))
        encoded = hard + _seen(names).first(ENCODED_NAMES * steps) + _seen(self._foreign).first(ENCODED_FOREIGN * steps)
        relations = self.relations(encoded)
        self._descend(
            self.model.hyper,
            lambda places: self.model.hyper(relations[places]),
            encoded.kinds,
            steps // 2,
            "Training D_H",
        )

    @torch.no_grad()
    def finish(self) -> Discriminators:
        names, foreign, noise = (
            samples.where(samples.folds == HELD_OUT) for samples in (self.sampler.names, self._foreign, self._noise)
        )
        count = CALIBRATING * self._steps
        held_out = names.first(3 * count) + foreign.first(count) + noise.first(count)
        rollout = self.rollout(held_out)(torch.arange(len(held_out)))
        hyper = self.model.hyper.evidence(self.relations(held_out))
        calibrate(self.model.cpu(), rollout.cpu(), hyper.cpu(), torch.from_numpy(held_out.kinds))
        return self.model

    def rollout(self, samples: Samples) -> Callable[[Tensor], Tensor]:
        """Prepares `samples`, and gives the function from places among them to D_R's logits."""
        ids = tokenize(self._tokenizer, samples.texts)
        counts = np.empty((*ids.shape, COUNTS), dtype=np.float32)
        for number, lexicon in self._lexicons.items():
            inside = samples.folds == number
            counts[inside] = lexicon.counts(ids[inside])

        def logits(places: Tensor) -> Tensor:
            tokens, usage = (torch.from_numpy(array[places.numpy()]) for array in (ids, counts))
            real = tokens != PAD
            vectors = self.model.rollout.embed(self._word_vectors[tokens[real]].to(self._device))
            return self.model.rollout(real.to(self._device), vectors, usage[real].to(self._device))

        return logits

    def relations(self, samples: Samples) -> Tensor:
        """D_H's input for `samples`."""
        queries = torch.from_numpy(self.sampler.vectors(samples)).to(self._device)
        rows = self.sampler.neighbours(samples, ANCHORS)
        parts = (slice(start, start + 1024) for start in range(0, len(samples), 1024))
        relate = self.model.hyper.relate
        return torch.cat(
            [relate(queries[part], gather_anchors(self._names, rows[part]).to(self._device)) for part in parts]
        )

    def _descend(
        self, network: nn.Module, logits: Callable[[Tensor], Tensor], kinds: np.ndarray, steps: int, stage: str
    ) -> None:
        labels = torch.from_numpy(kinds).to(self._device)
        pools = {kind: pool for kind in Kind if len(pool := torch.from_numpy(np.flatnonzero(kinds == kind)))}
        descent = Descent(network, LEARNING_RATE, steps)
        network.train()
        for _ in tracked(range(steps), stage, self._progress):
            places = torch.cat([pool[torch.randint(len(pool), (BATCH[kind],))] for kind, pool in pools.items()])
            descent.step(functional.cross_entropy(logits(places), labels[places]))
        network.eval()


def _seen(samples: Samples) -> Samples:
    return samples.where(samples.folds != HELD_OUT)

"""Trains both discriminators on a taxonomy, then settles the threshold on names that neither has seen."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from taxograft_models.gantee.calibration import calibrate
from taxograft_models.gantee.discriminators import ANCHORS, Discriminators, Kind, gather_anchors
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
READ_NOISE, ENCODED_NOISE, FOREIGN, ENCODED_NAMES = 60, 6, 8, 12
HELD_OUT = 0
"""The fold that calibrates."""
LEARNING_RATE = 4e-3
WEIGHT_DECAY = 0.05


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
        trainer.fit(steps)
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
        progress("Making up noise", 0, 2)
        noise = sampler.noise(READ_NOISE * steps)
        foreign = sampler.foreign(FOREIGN * steps)
        progress("Making up noise", 1, 2)
        self._read = sampler.names + foreign + noise
        self._encoded = sampler.names.first(ENCODED_NAMES * steps) + foreign + noise.first(ENCODED_NOISE * steps)
        sampler.vectors(self._encoded)
        progress("Making up noise", 2, 2)

    def fit(self, steps: int) -> None:
        read, encoded = (samples.where(samples.folds != HELD_OUT) for samples in (self._read, self._encoded))
        self._descend(self.model.rollout, self.rollout(read), read.kinds, steps, "Training D_R")
        self._descend(self.model.hyper, self.hyper(encoded), encoded.kinds, steps, "Training D_H")

    def finish(self) -> Discriminators:
        held_out = self._encoded.where(self._encoded.folds == HELD_OUT)
        with torch.no_grad():
            places = torch.arange(len(held_out))
            rollout, hyper = self.rollout(held_out)(places), self.hyper(held_out)(places)
        self.model.cpu()
        calibrate(self.model, rollout.cpu(), hyper.cpu(), torch.from_numpy(held_out.kinds))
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

    def hyper(self, samples: Samples) -> Callable[[Tensor], Tensor]:
        """The same for D_H."""
        queries = torch.from_numpy(self.sampler.vectors(samples))
        rows = self.sampler.neighbours(samples, ANCHORS)
        relations = torch.cat(
            [
                self.model.hyper.relate(
                    queries[part].to(self._device), gather_anchors(self._names, rows[part.numpy()]).to(self._device)
                )
                for part in torch.arange(len(samples)).split(1024)
            ]
        )
        return lambda places: self.model.hyper(relations[places])

    def _descend(
        self, network: nn.Module, logits: Callable[[Tensor], Tensor], kinds: np.ndarray, steps: int, stage: str
    ) -> None:
        labels = torch.from_numpy(kinds).to(self._device)
        pools = {kind: pool for kind in Kind if len(pool := torch.from_numpy(np.flatnonzero(kinds == kind)))}
        optimiser = torch.optim.AdamW(network.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True)
        network.train()
        for step in tracked(range(steps), stage, self._progress):
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * min((step + 1) / 10, 1 - step / steps)
            places = torch.cat([pool[torch.randint(len(pool), (BATCH[kind],))] for kind, pool in pools.items()])
            optimiser.zero_grad()
            functional.cross_entropy(logits(places), labels[places]).backward()
            optimiser.step()
        network.eval()

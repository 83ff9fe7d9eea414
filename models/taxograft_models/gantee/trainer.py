"""Fits D_R and D_H with real names as positives, and made-up or generated text as negatives (GANTEE Eq. 13)."""

from __future__ import annotations

from collections.abc import Callable
from statistics import fmean
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from taxograft_models.gantee.calibration import calibrate
from taxograft_models.gantee.descent import Descent
from taxograft_models.gantee.discriminators import ANCHORS, Discriminators, Kind, odds
from taxograft_models.gantee.lexicon import COUNTS, PAD, Lexicon, tokenize
from taxograft_models.gantee.samples import FOLDS, Sampler, Samples
from taxograft_models.progress import Progress, tracked

if TYPE_CHECKING:
    from taxograft_models.encoder import Encoder
    from taxograft_models.taxonomy import Taxonomy

BATCH = {Kind.OURS: 96, Kind.NOT_A_CONCEPT: 112, Kind.OTHER_FIELD: 72}
GENERATED_BATCH = 24
RATE, REFIT_RATE = 4e-3, 5e-4
# Samples for each step. D_R reads many; D_H gets few, because each must be encoded.
READ_NOISE, READ_FOREIGN = 80, 30
ENCODED_NAMES, ENCODED_NOISE, ENCODED_FOREIGN = 16, 4, 6
CALIBRATING_NAMES, CALIBRATING_NOISE = 6, 2
HARD_SHARE = 0.25
"""D_H learns from the share of fresh noise that D_R finds hardest, since the rest never reaches it."""
AT_ONCE = 1024

type Logits = Callable[[Tensor], Tensor]
"""From places among some samples to a discriminator's logits for them."""


class Trainer:
    def __init__(
        self, taxonomy: Taxonomy, encoder: Encoder, sampler: Sampler, steps: int, device: str, progress: Progress
    ) -> None:
        self.sampler = sampler
        self.model = Discriminators(encoder.width).to(device)
        self._tokenizer = encoder.tokenizer
        self._word_vectors = torch.from_numpy(encoder.word_vectors())
        self._steps = steps
        self._device = device
        self._progress = progress
        roots = [row for row in taxonomy.rows.values() if not taxonomy.parents[row]]
        self.model.hyper.root.copy_(functional.normalize(torch.from_numpy(sampler.table[roots].mean(0)), dim=0))
        tokens = tokenize(self._tokenizer, sampler.names.texts)
        self._lexicons = [Lexicon(tokens[sampler.names.folds != number]) for number in range(FOLDS)]
        self.noise = sampler.noise(READ_NOISE * steps)
        self.foreign = sampler.foreign(READ_FOREIGN * steps)
        self._read = (sampler.names + self.foreign + self.noise).seen()
        self._encoded = sampler.names.seen().first(ENCODED_NAMES * steps) + self.foreign.seen().first(
            ENCODED_FOREIGN * steps
        )

    def fit(self) -> None:
        self._descend(self.model.rollout, self._read, self._steps, RATE)
        fresh = self.sampler.noise(int(ENCODED_NOISE * self._steps / HARD_SHARE)).seen()
        beliefs = odds(self.read(fresh)).cpu().numpy()
        self._encoded += fresh.where(beliefs >= np.quantile(beliefs, 1 - HARD_SHARE))
        self.sampler.vectors(self._encoded, self._progress)
        self._descend(self.model.hyper, self._encoded, (self._steps + 1) // 2, RATE)

    def refit(self, generated: Samples, steps: int) -> float:
        """Goes on with `generated` samples in every batch, and gives the sum of the two discriminators' losses."""
        loss = 0.0
        for network, samples in ((self.model.rollout, self._read), (self.model.hyper, self._encoded)):
            # Preparing more samples than these steps can draw would be wasted.
            drawn = samples.where(torch.rand(len(samples)).numpy() < 3 * steps / self._steps)
            loss += self._descend(network, drawn, steps, REFIT_RATE, generated.seen())
        return loss

    @torch.no_grad()
    def finish(self) -> Discriminators:
        """Calibrates on the fold that neither discriminator has seen. The result is on the CPU."""
        held_out = self.sampler.names.held_out().first(CALIBRATING_NAMES * self._steps)
        for negatives in (self.foreign, self.noise):
            held_out += negatives.held_out().first(CALIBRATING_NOISE * self._steps)
        rollout, hyper = self.read(held_out), self.model.hyper.evidence(self.relate(held_out))
        calibrate(self.model.cpu(), rollout.cpu(), hyper.cpu(), torch.from_numpy(held_out.kinds))
        return self.model

    @torch.no_grad()
    def read(self, samples: Samples) -> Tensor:
        """D_R's logits."""
        return torch.cat([*map(self._rollout(samples), torch.arange(len(samples)).split(AT_ONCE))])

    def relate(self, samples: Samples, anchors: np.ndarray | None = None) -> Tensor:
        """D_H's input. `anchors` [samples, ANCHORS] are rows: by default, each sample's nearest."""
        queries = self.sampler.vectors(samples)
        rows = self.sampler.neighbours(samples, ANCHORS) if anchors is None else anchors
        parts = (slice(start, start + AT_ONCE) for start in range(0, len(samples), AT_ONCE))
        return torch.cat([self.model.hyper.relate(queries[part], self.sampler.table[rows[part]]) for part in parts])

    def _rollout(self, samples: Samples) -> Logits:
        ids = tokenize(self._tokenizer, samples.texts)
        counts = np.empty((*ids.shape, COUNTS), dtype=np.float32)
        for number, lexicon in enumerate(self._lexicons):
            inside = samples.folds == number
            counts[inside] = lexicon.counts(ids[inside])

        def logits(places: Tensor) -> Tensor:
            tokens, usage = (torch.from_numpy(array[places.numpy()]) for array in (ids, counts))
            real = tokens != PAD
            vectors = self.model.rollout.embed(self._word_vectors.index_select(0, tokens[real]).to(self._device))
            return self.model.rollout(real.to(self._device), vectors, usage[real].to(self._device))

        return logits

    def _hyper(self, samples: Samples) -> Logits:
        relations = self.relate(samples)
        return lambda places: self.model.hyper(relations[places])

    def _descend(
        self, network: nn.Module, samples: Samples, steps: int, rate: float, generated: Samples | None = None
    ) -> float:
        pools = [(torch.from_numpy(np.flatnonzero(samples.kinds == kind)), size) for kind, size in BATCH.items()]
        if generated:
            pools.append((len(samples) + torch.arange(len(generated)), GENERATED_BATCH))
            samples += generated
        stage, prepare = (
            ("Training D_R", self._rollout) if network is self.model.rollout else ("Training D_H", self._hyper)
        )
        logits, labels = prepare(samples), torch.from_numpy(samples.kinds).to(self._device)
        descent = Descent(network, rate, steps)
        losses = []
        network.train()
        for _ in tracked(range(steps), stage, self._progress):
            places = torch.cat([pool[torch.randint(len(pool), (size,))] for pool, size in pools if len(pool)])
            loss = functional.cross_entropy(logits(places), labels[places])
            descent.step(loss)
            losses.append(loss.item())
        network.eval()
        return fmean(losses)

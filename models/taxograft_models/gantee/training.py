"""Trains the screen from a taxonomy alone: no labelled stream is needed."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch

from taxograft_models.gantee.discriminators import Discriminators, Kind
from taxograft_models.gantee.samples import Sampler
from taxograft_models.gantee.trainer import BATCH, Trainer
from taxograft_models.progress import Progress, silent

if TYPE_CHECKING:
    import numpy as np

    from taxograft_models.encoder import Encoder
    from taxograft_models.gantee.adversary import Adversary
    from taxograft_models.retrieval import VectorIndex
    from taxograft_models.taxonomy import Taxonomy

MIN_CONCEPTS = 16
"""A smaller taxonomy does not show what its field is."""
MAX_EPOCHS = 8
"""Beyond this D_R learns the names by heart, so a small taxonomy takes fewer steps than asked, down to MIN_STEPS."""
MIN_STEPS = 60


def train_discriminators(
    taxonomy: Taxonomy,
    encoder: Encoder,
    names: np.ndarray,
    index: VectorIndex,
    *,
    steps: int,
    device: str = "cpu",
    progress: Progress = silent,
    adversary: Adversary | None = None,
) -> Discriminators:
    """`names` [rows, width] are the name vectors, and `index` searches them. `adversary` adds the paper's generator.

    Under MIN_CONCEPTS the result is not `calibrated`, and a gate treats it as no model.
    """
    if len(taxonomy) < MIN_CONCEPTS:
        return Discriminators(encoder.width)
    steps = min(steps, max(MIN_STEPS, MAX_EPOCHS * len(taxonomy) // BATCH[Kind.OURS]))
    with torch.random.fork_rng(devices=[]), torch.inference_mode(False), torch.enable_grad():
        torch.manual_seed(0)
        trainer = Trainer(taxonomy, encoder, Sampler(taxonomy, encoder, names, index), steps, device, progress)
        trainer.fit()
        if adversary is not None:
            from taxograft_models.gantee.adversary import contest

            contest(trainer, taxonomy, adversary, device, progress)
        return trainer.finish()

"""Turns the discriminators' logits into a probability, and chooses the threshold, from held-out names and noise."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from taxograft_models.gantee.discriminators import Discriminators, Kind, margins

STREAM = {Kind.OURS: 0.25, Kind.NOT_A_CONCEPT: 0.5, Kind.OTHER_FIELD: 0.25}
"""The mix that probabilities are true for: GANTEE's one real concept to three pieces of noise."""
LOSS_RATIO = 3.0
"""A real concept dropped costs this many pieces of noise let through, because nobody sees it again."""
EARLY_LOSS = 0.01
"""The share of real concepts that D_R may drop without asking the encoder."""
PRIOR = 20.0
"""How firmly the weights keep to a plain mean of the log-odds. It decides only when few names are held out."""


def calibrate(model: Discriminators, rollout: Tensor, hyper: Tensor, kinds: Tensor) -> None:
    """`rollout` and `hyper` are logits [n, kinds] for samples of the given `kinds` [n]."""
    ours = kinds == Kind.OURS
    shares = torch.tensor([STREAM[kind] for kind in Kind]) / kinds.bincount(minlength=len(Kind)).clamp(min=1)
    weights = shares[kinds] * ours.sum() / STREAM[Kind.OURS]
    _regress(model.early, margins(rollout), ours, weights)
    _regress(model.final, margins(rollout, hyper), ours, weights)
    with torch.no_grad():
        model.calibrated.fill_(True)
        model.threshold.fill_(1 / (1 + LOSS_RATIO))
        early = model.belief(rollout).sigmoid()[ours]
        # With few names the lowest one says little of the lowest hundredth.
        trust = min(1.0, EARLY_LOSS * len(early))
        model.cut.copy_(torch.minimum(trust * early.quantile(EARLY_LOSS), model.threshold / 2))


def _regress(layer: nn.Linear, features: Tensor, ours: Tensor, weights: Tensor) -> None:
    """Logistic regression (Platt scaling), starting from the weights that `layer` has and held near them."""
    starts = [parameter.detach().clone() for parameter in layer.parameters()]
    optimiser = torch.optim.LBFGS(layer.parameters(), max_iter=50, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        misfit = functional.binary_cross_entropy_with_logits(
            layer(features)[:, 0], ours.float(), weights, reduction="sum"
        )
        drift = sum((now - start).square().sum() for now, start in zip(layer.parameters(), starts, strict=True))
        total = (misfit + PRIOR * drift) / weights.sum()
        total.backward()
        return total

    optimiser.step(loss)

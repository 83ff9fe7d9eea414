"""Turns the discriminators' logits into a probability, and chooses the threshold, from held-out names and noise."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from taxograft_models.gantee.discriminators import Discriminators, Kind, joined

STREAM = {Kind.OURS: 0.25, Kind.NOT_A_CONCEPT: 0.5, Kind.OTHER_FIELD: 0.25}
"""The mix that probabilities are true for: GANTEE's one real concept to three pieces of noise."""
LOSS_RATIO = 1.75
"""A real concept dropped costs this many pieces of noise let through, because nobody sees it again."""
CAUTION = 100
"""With this many held-out names the threshold is halved: few names show little of the variety that is to come."""
EARLY_ERRORS = 0.005
"""The share of real concepts that D_R may drop, and of noise that it may pass, where D_H would have corrected it."""
PRIOR = 40.0
"""How firmly the weights keep to those they start with. It decides only when few names are held out."""


@torch.no_grad()
def calibrate(model: Discriminators, rollout: Tensor, hyper: Tensor, kinds: Tensor) -> None:
    """Takes D_R's logits and D_H's evidence for samples of the given `kinds` [n]."""
    ours = kinds == Kind.OURS
    shares = torch.tensor([STREAM[kind] for kind in Kind]) / kinds.bincount(minlength=len(Kind)).clamp(min=1)
    weights = shares[kinds] * ours.sum() / STREAM[Kind.OURS]
    _regress(model.early, joined(rollout), ours, weights)
    _regress(model.final, joined(rollout, hyper), ours, weights)
    threshold = float(ours.sum() / (ours.sum() + CAUTION)) / (1 + LOSS_RATIO)
    early, accepted = model.probability(rollout), model.probability(rollout, hyper) >= threshold
    low = _edge(early[ours], accepted[ours])
    high = 1 - _edge(1 - early[~ours], ~accepted[~ours])
    model.doubt.copy_(torch.tensor([min(low, threshold / 4), max(high, 1 - (1 - threshold) / 4)]))
    model.threshold.fill_(threshold)
    model.calibrated.fill_(True)


def _edge(early: Tensor, right: Tensor) -> float:
    """The level of `early` below which lie at most EARLY_ERRORS of the samples, counting those that end up `right`."""
    allowed = int(EARLY_ERRORS * len(early))
    # With too few samples to tell, D_R decides nothing alone.
    return float(early[right].kthvalue(allowed).values) if 0 < allowed <= right.sum() else 0.0


def _regress(layer: nn.Linear, features: Tensor, ours: Tensor, weights: Tensor) -> None:
    """Logistic regression (Platt scaling), held near the weights that `layer` starts with.

    Each step minimises a quadratic bound on the loss (Jaakkola and Jordan), so none can overshoot.
    """
    inputs = functional.pad(features, (0, 1), value=1)
    solution = start = torch.cat([layer.weight[0], layer.bias])
    target = inputs.T @ (weights * (ours.float() - 0.5)) + PRIOR * start
    for _ in range(200):
        odds = (inputs @ solution).abs().clamp(min=1e-3)
        curvature = weights * (odds / 2).tanh() / (2 * odds)
        solution = torch.linalg.solve(inputs.T * curvature @ inputs + PRIOR * torch.eye(len(start)), target)
    layer.weight.copy_(solution[:-1])
    layer.bias.copy_(solution[-1])

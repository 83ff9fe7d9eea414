"""The structure-dominated encoder: text vectors in the Poincaré ball, ordered by entailment cones."""

from __future__ import annotations

from unittest import mock

import numpy as np
import torch
from torch import Tensor, nn

# geoopt 0.5.1 decorates its functions with torch.jit.script, which torch 2.16 removed. They run as plain Python.
with mock.patch.object(torch.jit, "script", lambda function: function, create=True):
    import geoopt

BALL = geoopt.PoincareBall(c=1.0)
DIMENSIONS = 16
APERTURE = 0.1  # K of SS-Mono Eq. 18
MARGIN = 0.1  # gamma of SS-Mono Eq. 2
# Tangent norms. Near the origin a cone has no aperture, and past 3.1 float32 loses the radial gradient.
NEAREST, FARTHEST = 0.15, 2.5
EPSILON = 1e-6


class Hierarchy(nn.Module):
    """Two maps from a text vector, learned from the taxonomy's edges."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.projection = nn.Linear(width, DIMENSIONS + 1)
        self.upward = nn.Linear(width, width)
        for parameter in self.upward.parameters():
            nn.init.zeros_(parameter)

    def tangents(self, texts: Tensor) -> Tensor:
        """[..., width] to [..., DIMENSIONS] in the tangent space at the origin."""
        direction, depth = self.projection(texts).split([DIMENSIONS, 1], -1)
        return nn.functional.normalize(direction, dim=-1) * (NEAREST + (FARTHEST - NEAREST) * (depth - 1).sigmoid())

    def parent_guesses(self, texts: Tensor) -> Tensor:
        """Where the text vector of each concept's parent is expected: unit vectors [..., width]."""
        return nn.functional.normalize(texts + self.upward(texts), dim=-1)


def cone_excess(apex: Tensor, point: Tensor) -> Tensor:
    """The angle by which `point` lies outside the cone at `apex`, negative inside (SS-Mono Eq. 18 and 20)."""
    uu, vv, uv = apex.square().sum(-1), point.square().sum(-1), (apex * point).sum(-1)
    scale = (uu * (uu + vv - 2 * uv) * (1 + uu * vv - 2 * uv)).clamp_min(EPSILON**2).sqrt()
    angle = ((uv * (1 + uu) - uu * (1 + vv)) / scale).clamp(EPSILON - 1, 1 - EPSILON).acos()
    return angle - (APERTURE * (1 - uu) / uu.clamp_min(EPSILON).sqrt()).clamp_max(1 - EPSILON).asin()


def cone_loss(energies: Tensor, positive: Tensor, negative: Tensor) -> Tensor:
    """SS-Mono Eq. 2, over the `energies` (Eq. 1) that the two masks pick."""
    return energies[positive].mean() + (MARGIN - energies[negative]).relu().sum() / negative.sum().clamp_min(1)


def to_hyperboloid(tangents: np.ndarray, *, query: bool = False) -> np.ndarray:
    """The inner product of a query's point and a concept's is minus the cosh of their distance in the ball."""
    norms = np.linalg.norm(tangents, axis=-1, keepdims=True).clip(EPSILON)
    time = np.cosh(2 * norms)
    return np.concatenate([-time if query else time, np.sinh(2 * norms) * tangents / norms], -1)

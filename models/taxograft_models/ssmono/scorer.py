"""The matching score of every position on a batch of shortlists."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched

import numpy as np
import torch
from torch import Tensor, nn

from taxograft_models.calibration import UNCALIBRATED
from taxograft_models.evidence import COLUMNS, Evidence
from taxograft_models.ssmono.cones import BALL, cone_excess
from taxograft_models.ssmono.context import ContextEncoder, context_masks

WIDTH = 64
LAYERS = 2
QUERIES_AT_ONCE = {"cpu": 16, "cuda": 256}
FARTHEST_HOP = 4  # positions that span more edges share one embedding


@dataclass(frozen=True, slots=True)
class Batch:
    """The arrays of `Evidence`, padded. Positions are not padded: they follow one another, query by query."""

    features: Tensor  # [queries, slots, COLUMNS]
    tangents: Tensor  # [queries, slots, DIMENSIONS]
    hops: Tensor  # [queries, slots, slots]
    filled: Tensor  # [queries, slots]
    query: Tensor  # [positions]
    parent: Tensor  # [positions]
    child: Tensor  # [positions]

    @classmethod
    def of(cls, evidence: Sequence[Evidence], device: torch.device | str) -> Batch:
        count, slots = len(evidence), max(len(one.rows) for one in evidence)
        features = np.zeros((count, slots, len(COLUMNS)), np.float32)
        tangents = np.zeros((count, slots, evidence[0].tangents.shape[1]), np.float32)
        hops, filled = np.zeros((count, slots, slots), np.int8), np.zeros((count, slots), bool)
        for i, one in enumerate(evidence):
            n = len(one.rows)
            features[i, :n], tangents[i, :n], hops[i, :n, :n], filled[i, :n] = (
                one.features,
                one.tangents,
                one.hops,
                True,
            )
        query = np.repeat(np.arange(count), [len(one.positions) for one in evidence])
        parent, child = np.concatenate([one.positions for one in evidence]).T
        arrays = features, tangents, hops, filled, query, parent, child
        return cls(*(torch.from_numpy(array).to(device) for array in arrays))


class Scorer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.centre = nn.Buffer(torch.zeros(len(COLUMNS)))
        self.spread = nn.Buffer(torch.ones(len(COLUMNS)))
        self.calibration = nn.Buffer(torch.from_numpy(UNCALIBRATED.copy()))
        self.evidence = nn.Linear(len(COLUMNS), WIDTH)
        self.structure = nn.Linear(4, WIDTH, bias=False)
        self.query = nn.Parameter(torch.randn(WIDTH))
        self.state = nn.Sequential(nn.ReLU(), nn.Linear(WIDTH, WIDTH))
        self.contexts = nn.ModuleList(ContextEncoder(WIDTH) for _ in range(LAYERS))
        # Each end of a position gets its half of the first layer of Eq. 9, and its own score (Eq. 11).
        self.ends = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 2 * (WIDTH + 1)))
        self.span = nn.Embedding(FARTHEST_HOP + 1, WIDTH + 1)
        self.match = nn.Linear(WIDTH, 1)
        nn.init.zeros_(self.structure.weight)
        nn.init.zeros_(self.span.weight)

    def forward(self, batch: Batch) -> Tensor:
        """Logits [positions]."""
        inputs = self.evidence((batch.features - self.centre) / self.spread) + self.structure(_geometry(batch.tangents))
        inputs[:, 0] += self.query
        states = self.state(inputs)
        masks = context_masks(batch.hops, batch.filled)
        for context in self.contexts:
            states = context(states, masks)
        as_parent, as_child = self.ends(states).flatten(0, 1).chunk(2, -1)
        first = batch.query * states.shape[1]
        hops = batch.hops[batch.query, batch.parent, batch.child].clamp_max(FARTHEST_HOP).int()
        joined = as_parent.index_select(0, first + batch.parent) + as_child.index_select(0, first + batch.child)
        hidden, own_scores = (joined + self.span(hops)).split([WIDTH, 1], -1)
        return (self.match(hidden.relu()) + own_scores)[:, 0]

    @torch.inference_mode()
    def logits(self, evidence: Sequence[Evidence]) -> list[np.ndarray]:
        """For each query, the logits of its positions."""
        device = self.centre.device
        logits = []
        for chunk in batched(evidence, QUERIES_AT_ONCE[device.type]):
            joined = self(Batch.of(chunk, device)).cpu().numpy()
            logits += np.split(joined, np.cumsum([len(one.positions) for one in chunk[:-1]], dtype=int))
        return logits


def _geometry(tangents: Tensor) -> Tensor:
    """Per slot: both cone excesses (SS-Mono Eq. 1), the distance to the query, and how much deeper it lies.

    All four are zero when there is no hierarchy.
    """
    points = BALL.expmap0(tangents)
    query = points[:, :1].expand_as(points)
    excesses = cone_excess(torch.stack([points, query], 2), torch.stack([query, points], 2))
    depths = tangents.norm(dim=-1, keepdim=True)
    geometry = torch.cat([excesses, BALL.dist(points, query, keepdim=True), depths - depths[:, :1]], -1)
    return geometry * (depths > 0)

"""The rollout discriminator D_R, which reads tokens, and the hyper discriminator D_H, which reads meanings."""

from __future__ import annotations

from enum import IntEnum

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from taxograft_models.gantee.lexicon import COUNTS

ANCHORS = 8
CLOSENESS = ANCHORS + 3
TOKEN_WIDTH = 96
HIDDEN = 64
DROPOUT = 0.3


class Kind(IntEnum):
    """Both discriminators give a logit for each, where the paper's give one, so that a rejection has a reason."""

    OURS = 0
    NOT_A_CONCEPT = 1
    OTHER_FIELD = 2


class Rollout(nn.Module):
    """D_R (GANTEE Eq. 5-6): an LSTM in each direction over the encoder's frozen word vectors."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.project = nn.Linear(width, TOKEN_WIDTH)
        self.usage = nn.Linear(2 * COUNTS, TOKEN_WIDTH)
        self.ahead = nn.LSTM(TOKEN_WIDTH, HIDDEN, batch_first=True)
        self.back = nn.LSTM(TOKEN_WIDTH, HIDDEN, batch_first=True)
        self.dropout = nn.Dropout(DROPOUT)
        self.judge = nn.Sequential(nn.Linear(4 * HIDDEN, HIDDEN), nn.GELU(), nn.Linear(HIDDEN, len(Kind)))

    def embed(self, word_vectors: Tensor) -> Tensor:
        """[..., width] -> [..., TOKEN_WIDTH]."""
        return self.project(functional.layer_norm(word_vectors, word_vectors.shape[-1:]))

    def forward(self, real: Tensor, embedded: Tensor, counts: Tensor) -> Tensor:
        """`real` [n, t] marks the tokens, for which come embedded [tokens, TOKEN_WIDTH] and counts [tokens, COUNTS].

        Gives logits [n, kinds].
        """
        inputs = self.dropout(embedded) + self.usage(torch.cat([counts / 2, counts.sign()], -1))
        lengths = real.sum(1)
        starts = lengths.cumsum(0) - lengths
        # Short texts run apart from long ones, which spares most of the padding. A packed sequence is slower.
        order = lengths.argsort()
        groups = order.split(-(-len(order) // min(3, 1 + len(order) // 48)))
        summaries = torch.cat([self._summarise(inputs, starts[group, None], lengths[group, None]) for group in groups])
        return self.judge(summaries)[order.argsort()]

    def _summarise(self, inputs: Tensor, starts: Tensor, lengths: Tensor) -> Tensor:
        """Each direction's final state, and the strongest value that each of its units reached."""
        steps = torch.arange(int(lengths.max()), device=inputs.device)
        ahead = self.ahead(functional.embedding(starts + steps.minimum(lengths - 1), inputs))[0]
        back = self.back(functional.embedding(starts + (lengths - 1 - steps).clamp(min=0), inputs))[0]
        states = torch.cat([ahead, back], -1)
        final = states.gather(1, (lengths - 1)[..., None].expand(-1, 1, 2 * HIDDEN))[:, 0]
        return torch.cat([final, (states - 2 * (steps >= lengths)[..., None]).max(1).values], -1)


class Hyper(nn.Module):
    """D_H (GANTEE Eq. 7-8), with products of query and anchor: the paper's sum cannot see how the two relate."""

    root: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("root", torch.zeros(width))
        self.meaning = nn.Sequential(nn.Dropout(DROPOUT), nn.Linear(3 * width, 2 * HIDDEN))
        self.closeness = nn.Linear(CLOSENESS, 2 * HIDDEN)
        self.judge = nn.Sequential(nn.GELU(), nn.Dropout(DROPOUT), nn.Linear(2 * HIDDEN, len(Kind)))

    def relate(self, query_vectors: np.ndarray, anchor_vectors: np.ndarray) -> Tensor:
        """[n, width] and [n, ANCHORS, width] -> the input of `forward`, which no weight affects."""
        queries, anchors = (torch.from_numpy(array).to(self.root.device) for array in (query_vectors, anchor_vectors))
        scale = queries.shape[1] ** 0.5
        similarities = (anchors * queries[:, None]).sum(-1)
        anchor = ((10 * similarities).softmax(1)[..., None] * anchors).sum(1)
        agreement = anchors.mean(1).norm(dim=1)
        to_anchor = functional.cosine_similarity(queries, anchor)
        ranked = similarities.sort(descending=True).values
        closeness = torch.cat([ranked, torch.stack([queries @ self.root, agreement, to_anchor], 1)], 1)
        return torch.cat([queries * scale, anchor * scale, queries * anchor * scale**2 / 2, (closeness - 0.5) * 8], 1)

    def forward(self, relations: Tensor) -> Tensor:
        """-> logits [n, kinds]."""
        meaning, closeness = relations.tensor_split([-CLOSENESS], dim=1)
        return self.judge(self.meaning(meaning) + self.closeness(closeness))

    def evidence(self, relations: Tensor) -> Tensor:
        """[n, 3]: the log-odds of OURS, and beside it how near the nearest and the farthest anchor are."""
        return torch.cat([odds(self(relations))[:, None], relations[:, [-CLOSENESS, ANCHORS - 1 - CLOSENESS]]], 1)


class Discriminators(nn.Module):
    """D_R, D_H and what calibration settled for them.

    `threshold` is the gamma of GANTEE Eq. 1. Only a candidate whose probability by D_R alone lies within `doubt`
    reaches the encoder.
    """

    calibrated: Tensor
    threshold: Tensor
    doubt: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.rollout = Rollout(width)
        self.hyper = Hyper(width)
        self.early = _weighing([1.0])
        # These decide in a small taxonomy, where nearness to its names is the surest sign.
        self.final = _weighing([0.25, 0.4, 0.6, 0.3])
        self.register_buffer("calibrated", torch.tensor(False))
        self.register_buffer("threshold", torch.tensor(0.5))
        self.register_buffer("doubt", torch.tensor([0.0, 1.0]))
        self.eval()

    def probability(self, rollout: Tensor, hyper: Tensor | None = None) -> Tensor:
        """That each candidate belongs [n], from D_R's logits alone or with D_H's evidence."""
        return (self.early if hyper is None else self.final)(joined(rollout, hyper))[:, 0].sigmoid()


def odds(logits: Tensor) -> Tensor:
    """[n, kinds] -> the log-odds [n] of OURS."""
    return logits[:, Kind.OURS] - logits[:, Kind.OURS + 1 :].logsumexp(1)


def joined(rollout: Tensor, hyper: Tensor | None = None) -> Tensor:
    return odds(rollout)[:, None] if hyper is None else torch.cat([odds(rollout)[:, None], hyper], 1)


def _weighing(weights: list[float]) -> nn.Linear:
    layer = nn.Linear(len(weights), 1)
    layer.load_state_dict({"weight": torch.tensor([weights]), "bias": torch.zeros(1)})
    return layer

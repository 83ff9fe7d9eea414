"""Listwise training of the scorer."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from taxograft_models.episodes import Episode
from taxograft_models.progress import Progress, tracked
from taxograft_models.ssmono.scorer import Batch, Scorer

BATCH = 32
MOST_ANSWERS = 4  # a concept with more true positions weighs no more than one with this many


def standardise(scorer: Scorer, episodes: Sequence[Episode]) -> None:
    """For a scorer that starts from nothing."""
    features = np.concatenate([episode.evidence.features[1:] for episode in episodes[:: len(episodes) // 2000 + 1]])
    scorer.centre.copy_(torch.from_numpy(features.mean(0, dtype=np.float64)))
    spread = torch.from_numpy(features.std(0, dtype=np.float64))
    scorer.spread.copy_(spread.clamp_min(0.1).where(spread > 0, 1))
    scorer.evidence.weight.data[:, spread == 0] = 0  # A column that never varied must not matter when it does.


def fit(scorer: Scorer, episodes: Sequence[Episode], steps: int, rate: float, progress: Progress) -> None:
    episodes = [episode for episode in episodes if episode.right.any()]
    if not episodes:
        return
    random = np.random.default_rng(0)
    order = np.concatenate([random.permutation(len(episodes)) for _ in range(steps * BATCH // len(episodes) + 1)])
    optimiser = torch.optim.AdamW(scorer.parameters(), rate, weight_decay=0.05, fused=True)
    schedule = warm_then_decay(optimiser, steps)
    for step in tracked(range(steps), "Training the scorer", progress):
        chosen = [episodes[i] for i in order[step * BATCH : (step + 1) * BATCH]]
        batch = Batch.of([episode.evidence for episode in chosen], scorer.centre.device)
        loss = listwise_loss(scorer(batch), batch.query, chosen)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(scorer.parameters(), 1.0)
        optimiser.step()
        schedule.step()


def warm_then_decay(optimiser: torch.optim.Optimizer, steps: int) -> torch.optim.lr_scheduler.LRScheduler:
    return torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min(10 * (step + 1) / steps, 1 - step / steps))


def listwise_loss(logits: Tensor, query: Tensor, episodes: Sequence[Episode]) -> Tensor:
    """Cross-entropy of a softmax over all of a query's positions."""
    peaks = logits.new_zeros(len(episodes)).scatter_reduce(0, query, logits.detach(), "amax", include_self=False)
    shifted = logits - peaks[query]
    log_shares = shifted - torch.zeros_like(peaks).index_add(0, query, shifted.exp()).log()[query]
    weights = np.concatenate([one.right * min(1, MOST_ANSWERS / one.right.sum()) for one in episodes])
    return -(log_shares * torch.from_numpy(weights).to(logits)).sum() / len(episodes)

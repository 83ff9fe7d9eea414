"""The ranking metrics of the taxonomy completion literature."""

from __future__ import annotations

from collections.abc import Sequence
from math import ceil
from statistics import fmean

CUTOFFS = (1, 5, 10)


def scaled_mrr(rankings: Sequence[Sequence[float]]) -> float:
    """The mean, over all true positions, of 1 / ceil(rank / 10): far higher than a plain reciprocal rank."""
    return fmean(1 / ceil(rank / 10) for ranks in rankings for rank in ranks)


def summarise(rankings: Sequence[Sequence[float]]) -> dict[str, float]:
    """`rankings` holds, for each concept, the 1-based ranks of its true positions."""
    ranks = [rank for ranking in rankings for rank in ranking]
    figures = {"concepts": len(rankings), "mr": fmean(ranks), "mrr": scaled_mrr(rankings)}
    for k in CUTOFFS:
        found = sum(rank <= k for rank in ranks)
        figures[f"recall@{k}"] = found / len(ranks)
        figures[f"precision@{k}"] = found / (k * len(rankings))
        figures[f"hit@{k}"] = fmean(min(ranking) <= k for ranking in rankings)
    return figures

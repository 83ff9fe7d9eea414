import numpy as np
import pytest

from taxograft_models.calibration import UNCALIBRATED, calibrate, rank
from taxograft_models.metrics import summarise


def test_recall_counts_positions_and_hits_count_concepts():
    figures = summarise([[1, 11], [21]])
    assert figures["mr"] == 11
    assert figures["mrr"] == pytest.approx((1 + 1 / 2 + 1 / 3) / 3)
    assert (figures["recall@10"], figures["hit@10"], figures["precision@10"]) == (1 / 3, 1 / 2, 1 / 20)


def test_calibration_corrects_an_overconfident_scorer():
    random = np.random.default_rng(0)
    logits, is_inner = 2 * random.normal(size=(1500, 20)), np.zeros(20, bool)
    right = np.eye(20, dtype=bool)[(logits + random.gumbel(size=logits.shape)).argmax(1)]
    examples = [(3 * row, is_inner, truth) for row, truth in zip(logits, right, strict=True)]
    hit_rate = right[np.arange(len(right)), logits.argmax(1)].mean()

    def stated(coefficients):
        return np.mean([rank(row, is_inner, 1, coefficients)[1] for row, _, _ in examples])

    assert stated(UNCALIBRATED) > hit_rate + 0.2
    assert stated(calibrate(examples, UNCALIBRATED)) == pytest.approx(hit_rate, abs=0.03)

"""From a query's logits to the chance that each position is a right one.

A softmax would share one unit among them, though a concept may have several right positions, or none on its
shortlist. A logistic regression on a position's share, and on how sure the whole ranking is, corrects that.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

UNCALIBRATED = np.array([1, 0, 0, 0, 0], np.float32)
FITTED_RANKS = 10
FIRST_WEIGHT = 4  # the first position is the one that people act on
PRIOR = 20  # how hard a few examples must pull to move the coefficients


def rank(logits: np.ndarray, is_inner: np.ndarray, k: int, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The indices of the best `k` positions, and their probabilities."""
    best, terms = _terms(logits, is_inner, k)
    return best, _sigmoid(terms @ coefficients)


def calibrate(examples: Sequence[tuple[np.ndarray, np.ndarray, np.ndarray]], prior: np.ndarray) -> np.ndarray:
    """Coefficients, by Newton's method, from each example's logits, inner positions and right positions."""
    ranked = [(*_terms(logits, is_inner, FITTED_RANKS), right) for logits, is_inner, right in examples]
    x = np.concatenate([terms for _, terms, _ in ranked])
    y = np.concatenate([right[best] for best, _, right in ranked])
    weights = np.concatenate([np.where(np.arange(len(best)) == 0, FIRST_WEIGHT, 1) for best, _, _ in ranked])
    coefficients = prior.astype(np.float64)
    for _ in range(50):
        p = _sigmoid(x @ coefficients)
        gradient = x.T @ (weights * (p - y)) + PRIOR * (coefficients - prior)
        curvature = (x.T * (weights * p * (1 - p))) @ x + PRIOR * np.eye(len(prior))
        coefficients -= 0.3 * np.linalg.solve(curvature, gradient)
    coefficients[0] = max(coefficients[0], 0.1)  # Probabilities must fall with rank.
    return coefficients.astype(np.float32)


def _terms(logits: np.ndarray, is_inner: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    best = np.argsort(-logits, kind="stable")[:k]
    shares = np.exp(logits - logits[best[0]], dtype=np.float64)
    shares /= shares.sum()
    terms = np.empty((len(best), len(UNCALIBRATED)))
    terms[:, 0] = np.log((shares[best] + 1e-12) / (1.001 - shares[best]))
    terms[:, 1:] = 1, shares[best[0]], -shares @ np.log(shares + 1e-12), shares @ is_inner
    return best, terms


def _sigmoid(x: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-x))

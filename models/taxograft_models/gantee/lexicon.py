"""How the taxonomy words its names: counts of short token sequences, which D_R reads beside each token."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from tokenizers import Tokenizer

MAX_TOKENS = 20
PAD = -1
COUNTS = 4
"""For each token: its own count, that with the token before, that with the token after, and that with both."""
_SLOT_BITS = 21
_MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0xD6E8FEB86659FD93], dtype=np.uint64)


def tokenize(tokenizer: Tokenizer, texts: Sequence[str]) -> np.ndarray:
    """[texts, MAX_TOKENS] token ids, then PAD."""
    encodings = tokenizer.encode_batch_fast([text[: 16 * MAX_TOKENS] for text in texts], add_special_tokens=False)
    ids = [encoding.ids[:MAX_TOKENS] or [0] for encoding in encodings]
    tokens = np.full((len(ids), MAX_TOKENS), PAD, dtype=np.int32)
    lengths = np.array([len(row) for row in ids], dtype=np.int32)
    tokens[np.arange(MAX_TOKENS) < lengths[:, None]] = np.fromiter(chain.from_iterable(ids), dtype=np.int32)
    return tokens


class Lexicon:
    """A hashed table of fixed size. The rare collision only adds to a count."""

    def __init__(self, tokens: np.ndarray) -> None:
        self._counts = np.zeros(1 << _SLOT_BITS, dtype=np.int32)
        self.add(tokens)

    def add(self, tokens: np.ndarray, times: int = 1) -> None:
        np.add.at(self._counts, _slots(tokens).ravel(), np.int32(times))

    def counts(self, tokens: np.ndarray) -> np.ndarray:
        """[texts, MAX_TOKENS] -> [texts, MAX_TOKENS, COUNTS], on a log scale."""
        counts = np.zeros((*tokens.shape, COUNTS), dtype=np.float32)
        counts[tokens != PAD] = np.log1p(self._counts[_slots(tokens)])
        return counts


def _slots(tokens: np.ndarray) -> np.ndarray:
    """[tokens that are not PAD, COUNTS]. PAD stands for the start and the end of a name."""
    framed = np.pad(tokens, ((0, 0), (1, 1)), constant_values=PAD) - (PAD - 1)
    real = tokens != PAD
    before, own, after = (
        framed[:, start : start + MAX_TOKENS][real].astype(np.uint64) * mixer for start, mixer in enumerate(_MIXERS)
    )
    hashes = np.stack([own, before + own, own + after, before + own + after], axis=1)
    return (hashes >> np.uint64(64 - _SLOT_BITS)).astype(np.intp)

"""A concept's words and letter groups as one fixed-width row of hashed ids, in any script."""

from __future__ import annotations

import re
import unicodedata
import zlib
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice

import numpy as np

from taxograft_models.taxonomy import Concept

BUCKETS = 1 << 20  # id 0 pads
# The name is stored last word first, and its letter groups likewise, because a head usually comes last.
NAME = slice(0, 10)
GLOSS = slice(10, 42)  # the words of synonyms and definition that the name lacks, in order
GRAMS = slice(42, 74)
WORDS = slice(NAME.start, GLOSS.stop)
WIDTH = GRAMS.stop

UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, kana and Han: each character counts as a word
WORD = re.compile(f"[{UNSPACED}]|[^\\W_{UNSPACED}]+")


def terms_of(concepts: Sequence[Concept]) -> np.ndarray:
    """[concepts, WIDTH]"""
    rows = [_row(concept) for concept in concepts]
    return np.array(rows, np.int32).reshape(len(concepts), WIDTH)


def _row(concept: Concept) -> list[int]:
    name = _words(concept.name)[::-1]
    gloss = _words(" ".join((*concept.synonyms, concept.definition)))
    backwards = " " + " ".join(word[::-1] for word in name) + " "
    grams = (f"#{backwards[start : start + 3]}" for start in range(len(backwards) - 2))
    if all(len(word) == 1 for word in name):
        grams = (f"#{pair}" for pair in zip(["", *name], [*name, ""], strict=True))
    named = set(name)
    return _field(name, NAME) + _field((word for word in gloss if word not in named), GLOSS) + _field(grams, GRAMS)


def _words(text: str) -> list[str]:
    return [_stem(word) for word in WORD.findall(unicodedata.normalize("NFKC", text).casefold())]


@lru_cache(1 << 16)
def _stem(word: str) -> str:
    """Joins regular singulars and plurals. It need not give a real word."""
    if len(word) <= 3:
        return word
    stem = word if word.endswith("ss") else word.removesuffix("s")
    return stem.removesuffix("e").removesuffix("y").removesuffix("i") if len(stem) > 3 else stem


def _field(terms: Iterable[str], field: slice) -> list[int]:
    size = field.stop - field.start
    ids = [_hash(term) for term in islice(dict.fromkeys(terms), size)]
    return ids + [0] * (size - len(ids))


@lru_cache(1 << 16)
def _hash(term: str) -> int:
    return zlib.crc32(term.encode()) % (BUCKETS - 1) + 1

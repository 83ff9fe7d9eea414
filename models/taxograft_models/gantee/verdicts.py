"""What screening says of a candidate."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

FITS = "fits the taxonomy"
NOT_A_CONCEPT = "not a concept"
OTHER_FIELD = "belongs to another field"
TOO_SMALL = "the taxonomy is too small to judge by"


@dataclass(frozen=True, slots=True)
class Screening:
    """`probability` is the chance that the candidate belongs, and `existing` the row that a duplicate repeats."""

    verdict: Literal["accept", "reject", "duplicate"]
    probability: float
    reason: str
    existing: int | None = None

"""A ranked place for a concept, by taxonomy row."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Reason:
    """`sibling`: `row` is a child of the parent, and close to the query (`strength` is their cosine).

    `name`, `definition`: the name of `row` occurs in that part of the query.
    """

    kind: Literal["sibling", "name", "definition"]
    row: int
    strength: float


@dataclass(frozen=True, slots=True)
class Position:
    """No parent is a new root, and no child a new leaf."""

    parent: int | None
    child: int | None
    probability: float
    reasons: tuple[Reason, ...] = ()

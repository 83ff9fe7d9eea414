"""The model-written phrases that ship with the package, from which training makes up noise."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

SLOT = "{}"
"""Stands in a phrase where the name of a concept goes."""


@dataclass(frozen=True)
class Phrasebook:
    """One language's file. Each of `fields` lists real concepts of one field."""

    language: str
    prose: tuple[str, ...]
    queries: tuple[str, ...]
    junk: tuple[str, ...]
    fields: tuple[tuple[str, ...], ...]


@cache
def phrasebooks() -> tuple[Phrasebook, ...]:
    """A file has the sections [prose], [queries], [junk] and [fields]. `|` parts phrases, and a field is one line."""
    books = []
    for file in sorted(files(__package__).joinpath("phrases").iterdir(), key=lambda file: file.name):
        sections: dict[str, list[tuple[str, ...]]] = {}
        for line in file.read_text(encoding="utf-8").splitlines():
            if line.startswith("["):
                lines = sections.setdefault(line.strip("[]"), [])
            elif line and not line.startswith("#"):
                lines.append(tuple(phrase.strip() for phrase in line.split("|")))
        prose, queries, junk = (
            tuple(p for line in sections[name] for p in line) for name in ("prose", "queries", "junk")
        )
        books.append(Phrasebook(file.name.removesuffix(".txt"), prose, queries, junk, tuple(sections["fields"])))
    return tuple(books)


def nearest_phrasebook(names: Sequence[str]) -> Phrasebook:
    """The one whose concepts are spelt most like `names`."""
    ours = _spelling(names)

    def likeness(book: Phrasebook) -> float:
        theirs = _spelling([name for field in book.fields for name in field[:12]])
        return sum(weight * theirs.get(letters, 0) for letters, weight in ours.items())

    return max(phrasebooks(), key=likeness)


def _spelling(names: Sequence[str]) -> dict[str, float]:
    """A unit vector over single letters and pairs."""
    text = " ".join(names)
    counts = Counter(text) + Counter(text[place : place + 2] for place in range(len(text) - 1))
    total = counts.total()
    return {letters: math.sqrt(count / total) for letters, count in counts.items()}

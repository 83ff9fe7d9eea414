"""General first: a candidate comes after those that its name or definition mentions, since it may go under them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from taxograft_models.taxonomy import Concept
from taxograft_models.terms import GLOSS, NAME, terms_of

# A definition names the kind of thing in its first words, and other things after them.
GENUS_WORDS = 8

type Words = tuple[int, ...]


@dataclass(frozen=True)
class Order:
    """By index. `heads` gives the candidate that another's name ends in, as "ginger kombucha" ends in "kombucha"."""

    sequence: list[int]
    heads: dict[int, int]


def general_first(concepts: Sequence[Concept]) -> Order:
    """Otherwise in the order given. Words are compared as the models do: in any script, case and regular number."""
    names = [_words(row)[::-1] for row in terms_of([Concept(c.name) for c in concepts])[:, NAME].tolist()]
    glosses = [_words(row) for row in terms_of([Concept("", c.definition) for c in concepts])[:, GLOSS].tolist()]
    named = {name: at for at, name in reversed(list(enumerate(names))) if name}
    mentions: list[list[int]] = []
    heads = {}
    for at, (name, gloss) in enumerate(zip(names, glosses, strict=True)):
        # "Kombucha: a drink, such as ginger kombucha" gives an example, not a genus.
        genera = (
            phrase for phrase in _phrases(gloss[:GENUS_WORDS]) if phrase in named and name not in _phrases(phrase)
        )
        mentions.append([named[phrase] for phrase in (*_phrases(name), *genera) if phrase in named and phrase != name])
        if head := next((name[start:] for start in range(1, len(name)) if name[start:] in named), None):
            heads[at] = named[head]
    return Order(after_their_needs(mentions), heads)


def after_their_needs(needs: Sequence[Sequence[int]]) -> list[int]:
    """Every index, each after those that it needs and otherwise in order. A cycle is cut where it closes."""
    sequence, seen = [], set()
    stack: list[tuple[int | None, Iterator[int]]] = [(None, iter(range(len(needs))))]
    while stack:
        at, waiting = stack[-1]
        if (need := next((need for need in waiting if need not in seen), None)) is not None:
            seen.add(need)
            stack.append((need, iter(needs[need])))
        else:
            stack.pop()
            if at is not None:
                sequence.append(at)
    return sequence


def _words(terms: Sequence[int]) -> Words:
    return tuple(filter(None, terms))


def _phrases(words: Words) -> Iterator[Words]:
    return (words[start:stop] for start in range(len(words)) for stop in range(start + 1, len(words) + 1))

"""Finds the concept that a candidate only respells. A false match loses a real concept, so doubt means no match."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from taxograft_models.taxonomy import Taxonomy

# Other signs carry meaning: "c++", "c#", "a* search", "tcp/ip", ".net".
SPACING = re.compile(r"(?:[\s_\u200b\ufeff]|(?<=\w)[-\u2010-\u2015](?=\w)|[,.](?!\w))+")
APOSTROPHES = re.compile(r"(?<=\w)['\u2019](?=\w)")
MISSPELT_LENGTHS = range(7, 31)
"""Shorter words are too often one slip away from another word."""
LONE_WORD_LENGTH = 10
"""With no other word to bear it out, a shorter name may differ by a letter and be another: "retail", "redtail"."""
ALTERNATIONS = ({"s", "z"}, {"c", "k"}, {"i", "y"})


@dataclass(frozen=True, slots=True)
class Match:
    row: int
    reason: str


class KnownNames:
    """Hash tables over names and synonyms, so that a look-up costs the same in a taxonomy of any size.

    `is_word` knows the language's common words, which are never taken for a misspelling of another.
    """

    def __init__(self, taxonomy: Taxonomy, is_word: Callable[[str], bool]) -> None:
        self._taxonomy = taxonomy
        self._is_word = is_word
        self._labels: dict[int, list[list[str]]] = {}
        # The inner dictionaries are ordered sets, so that a label shared by many rows costs no more.
        self._names: dict[str, dict[int, None]] = {}
        self._synonyms: dict[str, dict[int, None]] = {}
        self._singulars: dict[str, dict[int, None]] = {}
        self._uses: Counter[str] = Counter()
        self._spellings: dict[str, list[str]] = {}
        self.update(taxonomy.rows.values())

    def update(self, rows: Collection[int]) -> None:
        for row in sorted(rows):
            old = self._labels.pop(row, [])
            for table, key in self._keys(old):
                table.get(key, {}).pop(row, None)
            for words in old:
                self._uses.subtract(map(_singular, words))
            if self._taxonomy.is_live(row):
                self._add(row)

    def match(self, name: str) -> Match | None:
        words = _words(name)
        key, singulars = _key(words), [_singular(word) for word in words]
        if rows := self._names.get(key):
            return Match(min(rows), "has the name of an existing concept")
        if rows := self._synonyms.get(key):
            return Match(min(rows), "is a synonym of an existing concept")
        if rows := self._singulars.get(_key(singulars)):
            return Match(min(rows), "is the singular or plural of an existing concept")
        for respelt in self._respellings(words, singulars):
            if rows := self._singulars.get(_key(respelt)):
                return Match(min(rows), "is a close spelling of an existing concept")
        return None

    def _add(self, row: int) -> None:
        concept = self._taxonomy.concepts[row]
        labels = self._labels[row] = [_words(label) for label in (concept.name, *concept.synonyms)]
        for table, key in self._keys(labels):
            table.setdefault(key, {})[row] = None
        for word in (_singular(word) for words in labels for word in words):
            if word not in self._uses and _may_be_misspelt(word):
                for shortened in _shortenings(word):
                    self._spellings.setdefault(shortened, []).append(word)
            self._uses[word] += 1

    def _keys(self, labels: list[list[str]]) -> Iterator[tuple[dict[str, dict[int, None]], str]]:
        for number, words in enumerate(labels):
            if words:
                yield self._synonyms if number else self._names, _key(words)
                yield self._singulars, _key([_singular(word) for word in words])

    def _respellings(self, words: list[str], singulars: list[str]) -> Iterator[list[str]]:
        """The name with its one unknown word replaced by each of the taxonomy's words that it may be a slip for."""
        unknown = [place for place, word in enumerate(singulars) if not self._uses.get(word)]
        if len(unknown) != 1 or not _may_be_misspelt(word := singulars[place := unknown[0]]):
            return
        near = {known for shortened in _shortenings(word) for known in self._spellings.get(shortened, ())}
        if near and not self._is_word(word) and not self._is_word(words[place]):
            for known in sorted(near):
                if self._uses[known] and _is_slip(word, known, alone=len(words) == 1):
                    yield [*singulars[:place], known, *singulars[place + 1 :]]


def fold(text: str) -> str:
    """The same string for every letter case and Unicode form of `text`."""
    # Going through the capitals joins the dotless i, whose capital is the plain one.
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).upper().casefold().replace("i\u0307", "i"))


def _words(name: str) -> list[str]:
    return SPACING.sub(" ", APOSTROPHES.sub("", fold(name)).replace("&", " and ")).split()


def _key(words: Sequence[str]) -> str:
    """Drops the spaces, but for those that keep two numbers apart."""
    return "".join([f"{word} " if word[-1].isdigit() and after[0].isdigit() else word
                    for word, after in zip(words, [*words[1:], " "], strict=False)])  # fmt: skip


@lru_cache(maxsize=1 << 16)
def _singular(word: str) -> str:
    """A form shared by a regular singular and its plural, not always a word: "cookie", "cookies" and "cooky"."""
    if len(word) < 4 or not word.isalpha() or word.endswith(("ss", "us", "sis", "ics")):
        return word
    if word.endswith(("sses", "shes", "ches", "xes", "oes")) and len(word) > 4:
        return word[:-2]
    stem = word.removesuffix("s")
    if len(stem) > 3 and stem.endswith("ie"):
        return stem[:-2] + "y"
    return stem[:-1] if len(stem) > 3 and stem.endswith(("che", "oe")) else stem


def _may_be_misspelt(word: str) -> bool:
    # Beyond the alphabets, one character is a whole syllable or word.
    return (
        len(word) + 1 >= MISSPELT_LENGTHS.start
        and len(word) < MISSPELT_LENGTHS.stop
        and word.isalpha()
        and max(word) < "\u0590"
    )


def _shortenings(word: str) -> set[str]:
    """Two words within one slip of each other share one of these."""
    return {word, *(word[:place] + word[place + 1 :] for place in range(1, len(word)))}


def _is_slip(first: str, second: str, *, alone: bool) -> bool:
    """Whether a letter was dropped, added, swapped with the next, or written another way, inside the word.

    Any other letter for a letter makes a new term as often as a typo: "alkane" and "alkene", "nitrate" and "nitrite".
    """
    short, long = sorted((first, second), key=len)
    place = next((i for i, (a, b) in enumerate(zip(short, long, strict=False)) if a != b), len(short))
    if len(long) < MISSPELT_LENGTHS.start or place == 0:
        return False
    telling = not alone or len(long) >= LONE_WORD_LENGTH
    if len(short) < len(long):
        doubled = long[place] == long[place - 1]
        return short[place:] == long[place + 1 :] and (doubled or (telling and 2 <= place < len(long) - 2))
    if short[place + 1 :] == long[place + 1 :]:
        letters = {unicodedata.normalize("NFD", word[place])[0] for word in (short, long)}
        return len(letters) == 1 or letters in ALTERNATIONS
    return short[place : place + 2] == long[place : place + 2][::-1] and short[place + 2 :] == long[place + 2 :]

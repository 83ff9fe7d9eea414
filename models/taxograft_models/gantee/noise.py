"""Made-up text that is no concept, of the many kinds found in mined phrases, search logs and suppliers' labels."""

from __future__ import annotations

import random
import re
import string
from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from taxograft_models.gantee.phrasebook import SLOT, Phrasebook, phrasebooks

if TYPE_CHECKING:
    from tokenizers import Tokenizer

# Thai, Lao, Burmese, Khmer, kana and Han: the scripts written without spaces.
UNSPACED = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
CLAUSE_END = re.compile(r"[,.;:!?()\"](?:\s|$)|[,;:!?。、]")
OTHER_LANGUAGES = 0.04
LINKS = 30
"""The commonest words of prose are, in any language, those that link the rest."""


class Wording:
    """Splits text into words and joins them again. Where there are no spaces, the encoder's tokens are the words."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._words: dict[str, list[str]] = {}

    def split(self, text: str) -> list[str]:
        if not UNSPACED.search(text):
            return text.split()
        if text not in self._words:
            offsets = self._tokenizer.encode(text, add_special_tokens=False).offsets
            starts = sorted({0, *(start for start, _ in offsets)})
            pieces = (text[start:stop].strip() for start, stop in zip(starts, [*starts[1:], None], strict=True))
            self._words[text] = [piece for piece in pieces if piece]
        return self._words[text]

    def join(self, words: Sequence[str]) -> str:
        text = " ".join(words)
        return "".join(words) if UNSPACED.search(text) else text


class Noise:
    """Draws on `names` for its words, so that subject matter alone cannot give it away."""

    def __init__(
        self, names: Sequence[str], definitions: Sequence[str], book: Phrasebook, wording: Wording, rng: random.Random
    ) -> None:
        self._names = names
        self._book = book
        self._wording = wording
        self._rng = rng
        self._words = [word for name in names for word in wording.split(name)]
        heads = Counter(word for name in names for word in wording.split(name)[-1:])
        uses = Counter(self._words)
        self._modifiers = [word for word in self._words if heads[word] < uses[word] / 10] or self._words
        prose = Counter(word for phrase in book.prose for word in wording.split(phrase.lower()) if word.isalpha())
        self._links = [word for word, count in prose.most_common(LINKS) for _ in range(count)]
        self._definitions = [clause for text in definitions for clause in CLAUSE_END.split(text) if clause.strip()]
        self._makers: dict[Callable[[], str], float] = {
            self._salad: 6,
            self._offcuts: 3 if UNSPACED.search(" ".join(book.prose)) else 0.2,
            self._stray_word: 2,
            self._run_together: 1,
            self._shuffled: 1,
            self._cut_short: 0.5,
            self._headless: 1.5,
            self._dangling: 2,
            self._fragment: 8,
            self._sentence: 0.5,
            self._query: 2.5,
            self._junk: 1,
            self._code: 0.5,
        }

    def make(self, count: int) -> list[str]:
        """At most `count` texts: a draw that leaves a name as it was gives none."""
        makers = self._rng.choices(list(self._makers), list(self._makers.values()), k=count)
        return [text for maker in makers if (text := maker())]

    def _name(self) -> list[str]:
        return self._wording.split(self._rng.choice(self._names))

    def _phrasebook(self) -> Phrasebook:
        return self._rng.choice(phrasebooks()) if self._rng.random() < OTHER_LANGUAGES else self._book

    def _fill(self, phrase: str) -> str:
        while SLOT in phrase:
            name = self._name() if self._rng.random() < 0.8 else [self._rng.choice(self._rng.choice(self._book.fields))]
            phrase = phrase.replace(SLOT, self._wording.join(name).replace(SLOT, ""), 1)
        return phrase

    def _salad(self) -> str:
        return self._wording.join(self._rng.choices(self._words, k=self._rng.choice((2, 3, 3, 4, 4, 5, 6))))

    def _offcuts(self) -> str:
        """Ends of words, as a wrong segmentation leaves them: common where no spaces show the way."""
        names = [self._rng.choice(self._names) for _ in range(self._rng.randint(2, 3))]
        starts = (self._rng.randrange(len(name) + 1) for name in names)
        return "".join(name[max(0, start - 2) : start + 1] for name, start in zip(names, starts, strict=True)).strip()

    def _stray_word(self) -> str:
        words = self._name()
        place = self._rng.choice((len(words), len(words), self._rng.randint(0, len(words))))
        return self._wording.join([*words[:place], self._rng.choice(self._words), *words[place:]])

    def _run_together(self) -> str:
        return self._wording.join(self._name() + self._name())

    def _shuffled(self) -> str:
        words = self._name()
        shuffled = self._rng.sample(words, len(words))
        return self._wording.join(shuffled) if shuffled[-1:] != words[-1:] else ""

    def _cut_short(self) -> str:
        words = self._name()
        return self._wording.join(words[: self._rng.randrange(2, len(words))]) if len(words) > 2 else ""

    def _headless(self) -> str:
        """A phrase that stops before its noun."""
        lead = self._rng.choices(self._rng.choice((self._words, self._modifiers)), k=self._rng.choice((1, 1, 2)))
        return self._wording.join([*lead, self._rng.choice(self._modifiers)])

    def _dangling(self) -> str:
        """A name, or its end, with a word of the sentence around it still attached."""
        words, link = self._name()[-self._rng.randint(1, 4) :], self._rng.choice(self._links)
        return self._wording.join(
            self._rng.choice(([link, *words], [*words, link], [*words, link, self._rng.choice(self._modifiers)]))
        )

    def _fragment(self) -> str:
        if self._rng.random() < min(0.5, len(self._definitions) / 2000):
            words = self._wording.split(self._rng.choice(self._definitions))
        else:
            clause = self._rng.choice(CLAUSE_END.split(self._rng.choice(self._phrasebook().prose)))
            words = self._wording.split(clause.replace(SLOT, "\0"))
        length = self._rng.choice((2, 2, 3, 3, 3, 4, 4, 5, 6))
        start = self._rng.randint(0, max(0, len(words) - length))
        window = words[start : start + length]
        if len(window) < 2:
            return ""
        # A cut falls inside a name as readily as outside it.
        if window[0] == "\0":
            window[:1] = self._name()[-self._rng.randint(1, 2) :]
        if window[-1] == "\0":
            window[-1:] = self._name()[: self._rng.randint(1, 2)]
        return self._fill(self._wording.join(window).replace("\0", SLOT))

    def _sentence(self) -> str:
        return self._fill(self._rng.choice(self._phrasebook().prose))

    def _query(self) -> str:
        return self._fill(self._rng.choice(self._phrasebook().queries)) + self._rng.choice(("", "", "", "?"))

    def _junk(self) -> str:
        return self._fill(self._rng.choice(self._phrasebook().junk))

    def _code(self) -> str:
        """Keyboard mashing, stock numbers, prices, dates and stray signs."""
        signs = self._rng.choice(
            (
                string.ascii_lowercase,
                "asdfghjkl",
                string.digits * 3 + "-./,:",
                string.hexdigits[:16] + "-",
                string.punctuation,
            )
        )
        return " ".join(
            "".join(self._rng.choices(signs, k=self._rng.randint(3, 10))) for _ in range(self._rng.randint(1, 2))
        )

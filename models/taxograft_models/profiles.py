"""Everything the models read from a concept's text. Queries and the taxonomy's own concepts get the same."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from taxograft_models.taxonomy import Concept
from taxograft_models.terms import terms_of

type Encode = Callable[[Sequence[str]], np.ndarray]


@dataclass(frozen=True, slots=True)
class Profiles:
    names: np.ndarray  # [concepts, width], the name by the pretrained encoder
    texts: np.ndarray  # [concepts, width], the whole text by the fine-tuned encoder, if there is one
    terms: np.ndarray  # [concepts, terms.WIDTH]

    def __len__(self) -> int:
        return len(self.terms)

    def take(self, rows: np.ndarray | list[int] | slice) -> Profiles:
        return Profiles(self.names[rows], self.texts[rows], self.terms[rows])


def text_of(concept: Concept) -> str:
    names = ", ".join((concept.name, *concept.synonyms))
    if concept.definition.lower().startswith(names.lower()):
        return concept.definition
    return f"{names}: {concept.definition}" if concept.definition else names


def profile(concepts: Sequence[Concept], encode_names: Encode, encode_texts: Encode) -> Profiles:
    names = encode_names([concept.name for concept in concepts])
    return Profiles(names, encode_texts([text_of(concept) for concept in concepts]), terms_of(concepts))

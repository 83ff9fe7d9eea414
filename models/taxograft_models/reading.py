"""The pair of encoders through which a model reads concepts."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from torch import Tensor

from taxograft_models.encoder import Encoder
from taxograft_models.profiles import Profiles, profile
from taxograft_models.progress import Progress, silent
from taxograft_models.taxonomy import Concept
from taxograft_models.vector_cache import VectorCache

TUNED = "tuned"  # the part of the cache that each training outdates


class Reader:
    """Names go through the pretrained encoder, and whole texts through the fine-tuned one if there is one."""

    def __init__(self, names: Encoder, tuned: dict[str, Tensor], cache: Path | None) -> None:
        self.names = self.texts = names
        self.name_cache = self.text_cache = VectorCache(names, cache)
        if tuned:
            folder = cache and cache / TUNED
            self.texts = Encoder(names.name, names.device, tuned, folder)
            self.text_cache = VectorCache(self.texts, folder)
        self._recent: dict[str, np.ndarray] = {}

    def drop_other_tunings(self, cache: Path) -> None:
        for folder in (cache / TUNED).glob("*"):
            if folder != self.text_cache.folder:
                shutil.rmtree(folder, ignore_errors=True)

    def read_all(self, concepts: Sequence[Concept], progress: Progress = silent) -> Profiles:
        """A taxonomy's concepts, from the cache where they are in it."""
        names, texts = (partial(cache.encode, progress=progress) for cache in (self.name_cache, self.text_cache))
        return profile(concepts, names, texts)

    def read_added(self, concepts: Sequence[Concept]) -> Profiles:
        """Concepts that have just joined the taxonomy, into the cache."""
        return profile(concepts, self.name_cache.encode_new, self.text_cache.encode_new)

    def read_queries(self, concepts: Sequence[Concept]) -> Profiles:
        return profile(
            concepts, self.encode_names, self.encode_names if self.texts is self.names else self.texts.encode
        )

    def encode_names(self, texts: Sequence[str]) -> np.ndarray:
        """Remembers its previous call, so that screening a name and then placing it encodes it once."""
        texts = [text.lower() for text in texts]
        new = [text for text in dict.fromkeys(texts) if text not in self._recent]
        known = self._recent | dict(zip(new, self.names.encode(new), strict=True))
        self._recent = {text: known[text] for text in texts}
        return np.array([known[text] for text in texts], np.float32).reshape(len(texts), self.names.width)

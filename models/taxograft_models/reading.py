"""The pair of encoders through which a model reads concepts."""

from __future__ import annotations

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


class Reader:
    """Names go through the pretrained encoder, and whole texts through the fine-tuned one if there is one."""

    def __init__(self, names: Encoder, tuned: dict[str, Tensor], cache: Path | None) -> None:
        self.names = names
        self.texts = Encoder(names.name, names.device, tuned, cache) if tuned else names
        self.caches = VectorCache(self.names, cache), VectorCache(self.texts, cache)
        self._recent: dict[str, np.ndarray] = {}

    def read_all(self, concepts: Sequence[Concept], progress: Progress = silent) -> Profiles:
        """A taxonomy's concepts, from the cache where they are in it."""
        names, texts = (partial(cache.encode, progress=progress) for cache in self.caches)
        return profile(concepts, names, texts)

    def read_added(self, concepts: Sequence[Concept]) -> Profiles:
        """Concepts that have just joined the taxonomy, into the cache."""
        return profile(concepts, self.caches[0].encode_new, self.caches[1].encode_new)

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

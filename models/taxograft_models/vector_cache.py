"""Vectors kept on disk by text, so that nothing is encoded twice. The folder can be deleted at any time."""

from __future__ import annotations

import contextlib
import hashlib
import uuid
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import safetensors.numpy

from taxograft_models.durable import replace_file
from taxograft_models.encoder import Encoder
from taxograft_models.progress import Progress, silent

MOST_FILES = 16


class VectorCache:
    """Each call that meets new texts adds one file, so processes can share the folder without a lock."""

    def __init__(self, encoder: Encoder, cache: Path | None) -> None:
        self.encoder = encoder
        self.folder = cache and cache / encoder.fingerprint

    def encode(self, texts: Sequence[str], progress: Progress = silent) -> np.ndarray:
        """For a whole taxonomy: it reads every file."""
        files = sorted(self.folder.glob("*.safetensors")) if self.folder else []
        known: dict[int, np.ndarray] = {}
        for file in files:
            known |= self._read(file)
        if len(files) > MOST_FILES and self._write(known):
            for file in files:
                file.unlink(missing_ok=True)
        keys = [_key(text) for text in texts]
        missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in known}
        known.update(zip(missing, self.encode_new(list(missing.values()), progress), strict=True))
        return np.array([known[key] for key in keys], np.float32).reshape(len(texts), self.encoder.width)

    def encode_new(self, texts: Sequence[str], progress: Progress = silent) -> np.ndarray:
        """For a few texts: it reads nothing. Rounded as a stored vector is, so that a restart changes no answer."""
        vectors = self.encoder.encode(texts, progress).astype(np.float16)
        self._write(dict(zip(map(_key, texts), vectors, strict=True)))
        return vectors.astype(np.float32)

    def _write(self, vectors: dict[int, np.ndarray]) -> bool:
        if self.folder and vectors:
            arrays = {"keys": np.array(list(vectors), np.uint64), "vectors": np.stack(list(vectors.values()))}
            data = safetensors.numpy.save(arrays)
            # A full disk must not fail a change that the log already holds.
            with contextlib.suppress(OSError):
                replace_file(self.folder / f"{uuid.uuid4().hex}-{zlib.crc32(data)}.safetensors", data)
                return True
        return False

    @staticmethod
    def _read(file: Path) -> dict[int, np.ndarray]:
        try:
            data = file.read_bytes()
        except FileNotFoundError:  # Another process has merged it.
            return {}
        if not file.stem.endswith(f"-{zlib.crc32(data)}"):
            file.unlink(missing_ok=True)
            return {}
        arrays = safetensors.numpy.load(data)
        return dict(zip(arrays["keys"].tolist(), arrays["vectors"], strict=True))


def _key(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest())

"""Text to unit vectors, by a pretrained sentence encoder: int8 ONNX Runtime on a CPU, half precision on CUDA."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import safetensors
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from taxograft_models.errors import ModelError
from taxograft_models.progress import Progress, silent, tracked

MAX_TOKENS = 48
CUDA_BATCH = 1024
STEP = {"cpu": 256, "cuda": 8 * CUDA_BATCH}  # texts between two reports of progress
FILES = ("config.json", "tokenizer.json", "model.safetensors")
EXPORT_VERSION = 2  # raise it when the same weights would give other vectors


def locate(name: str) -> Path:
    """The folder of an encoder given by path or by Hugging Face name. A downloaded one is never fetched again."""
    if Path(name).is_dir():
        if missing := [file for file in FILES if not (Path(name) / file).is_file()]:
            raise ModelError(f"The encoder folder {name} lacks {', '.join(missing)}.")
        return Path(name)
    import huggingface_hub as hub

    try:
        paths = [hub.try_to_load_from_cache(name, file) for file in FILES]
        if not all(isinstance(path, str) for path in paths):
            paths = [hub.hf_hub_download(name, file) for file in FILES]
    except Exception as error:  # The hub raises its own errors, its HTTP client's and the OS's.
        raise ModelError(
            f"Cannot get the encoder {name!r}: {error}\n"
            f"Check the network, or set TAXOGRAFT_ENCODER to a folder that holds {', '.join(FILES)}."
        ) from error
    return Path(str(paths[0])).parent


class TextNetwork(nn.Module):
    """A transformer under attention pooling (SS-Mono Eq. 21), which is mean pooling until it is fine-tuned."""

    def __init__(self, folder: Path) -> None:
        import transformers

        super().__init__()
        transformers.logging.disable_progress_bar()
        transformers.logging.set_verbosity_error()
        self.transformer = transformers.AutoModel.from_pretrained(
            folder, attn_implementation="eager", dtype=torch.float32
        )
        self.pooling = nn.Parameter(torch.zeros(self.transformer.config.hidden_size))

    def forward(self, tokens: Tensor, mask: Tensor | None = None) -> Tensor:
        """[texts, tokens] to unit vectors [texts, width]."""
        states = self.transformer(input_ids=tokens, attention_mask=mask).last_hidden_state.float()
        attention = (states * self.pooling).sum(-1)
        if mask is not None:
            attention = attention.masked_fill(~mask, -torch.inf)
        return nn.functional.normalize((attention.softmax(1)[:, None] @ states)[:, 0])

    def embed(self, texts: Sequence[Sequence[int]], batch: int) -> Tensor:
        """Texts of similar length run together, so little work goes on padding."""
        lengths = torch.tensor([len(tokens) for tokens in texts])
        order = lengths.argsort()
        parts = []
        for rows in order.split(batch):
            tokens = nn.utils.rnn.pad_sequence([torch.tensor(texts[row]) for row in rows.tolist()], batch_first=True)
            mask = torch.arange(tokens.shape[1]) < lengths[rows, None]
            parts.append(self(tokens.to(self.pooling.device), mask.to(self.pooling.device)))
        return torch.cat(parts)[order.argsort()]


class Encoder:
    """A text's vector does not depend on its letter case, nor on the other texts in the call."""

    def __init__(
        self, name: str, device: str = "cpu", tuned: dict[str, Tensor] | None = None, exports: Path | None = None
    ) -> None:
        """`tuned` replaces some of the pretrained weights. `exports` is where to cache the ONNX model."""
        self.exports = exports
        self.name = name
        self.device = device
        self.tuned = tuned or {}
        self.folder = locate(name)
        config = json.loads((self.folder / "config.json").read_bytes())
        self.width: int = config.get("hidden_size") or config["dim"]
        self.tokenizer = Tokenizer.from_file(str(self.folder / "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(MAX_TOKENS)

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever the vectors would."""
        with (self.folder / "model.safetensors").open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
        digest.update(f"{EXPORT_VERSION} {MAX_TOKENS} {self.device}".encode())
        for _, weight in sorted(self.tuned.items()):
            digest.update(weight.numpy().tobytes())
        return digest.hexdigest()[:24]

    def network(self) -> TextNetwork:
        """A fresh float32 copy, on the CPU."""
        network = TextNetwork(self.folder)
        network.load_state_dict(self.tuned, strict=False)
        return network.eval()

    def word_vectors(self) -> np.ndarray:
        with safetensors.safe_open(self.folder / "model.safetensors", "pt") as weights:
            (key,) = (key for key in weights.keys() if key.endswith("word_embeddings.weight"))  # noqa: SIM118
            return weights.get_tensor(key).float().numpy()

    def tokenise(self, texts: Iterable[str]) -> list[list[int]]:
        return [self.tokenizer.encode(text.lower()).ids for text in texts]

    def encode(self, texts: Sequence[str], progress: Progress = silent) -> np.ndarray:
        """Unit vectors [texts, width]."""
        vectors = np.empty((len(texts), self.width), np.float32)
        step = STEP[self.device]
        for start in tracked(range(0, len(texts), step), "Encoding", progress):
            vectors[start : start + step] = self._run(self.tokenise(texts[start : start + step]))
        return vectors

    @cached_property
    def _run(self) -> Callable[[list[list[int]]], np.ndarray]:
        if self.device == "cpu":
            from taxograft_models.int8 import Int8Network

            return Int8Network(self.network, (self.exports or shared_exports()) / self.fingerprint / "encoder.onnx")
        network = self.network().half().to(self.device)
        return torch.inference_mode()(lambda texts: network.embed(texts, CUDA_BATCH).cpu().numpy())


def shared_exports() -> Path:
    """Beside the downloaded encoders, so that every data folder finds the export of a pretrained one."""
    import huggingface_hub as hub

    return hub.cached_assets_path("taxograft")

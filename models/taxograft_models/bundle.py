"""A model on disk: one safetensors file under a versioned manifest. Nothing in it is code."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import safetensors.torch
from torch import Tensor

from taxograft_models.durable import replace_file
from taxograft_models.errors import ModelError
from taxograft_models.gantee.discriminators import Discriminators
from taxograft_models.language import encoder_for
from taxograft_models.ssmono.cones import Hierarchy
from taxograft_models.ssmono.scorer import Scorer
from taxograft_models.taxonomy import Taxonomy

FORMAT_VERSION = 1
MANIFEST, WEIGHTS = "manifest.json", "weights.safetensors"
STARTER = Path(__file__).with_name("starter")


@dataclass(frozen=True)
class Bundle:
    encoder: str
    scorer: Scorer
    hierarchy: Hierarchy | None = None
    tuned: dict[str, Tensor] = field(default_factory=dict)  # the text encoder's fine-tuned weights
    discriminators: Discriminators | None = None
    width: int | None = None  # of the encoder's vectors; the starter works with any
    facts: dict[str, Any] = field(default_factory=dict)  # how it was trained

    @property
    def trained(self) -> bool:
        return self.width is not None

    @property
    def summary(self) -> dict[str, Any]:
        return {"trained": self.trained, "encoder": self.encoder, **self.facts}

    @classmethod
    def starter(cls, taxonomy: Taxonomy, encoder: str | None = None) -> Bundle:
        """The shipped scorer, which reads only evidence and so serves any taxonomy and encoder."""
        if encoder and Path(encoder).is_dir():
            encoder = str(Path(encoder).resolve())  # A saved bundle is loaded from any working folder.
        return cls(encoder or encoder_for(taxonomy), cls.load(STARTER).scorer)

    def save(self, folder: Path) -> None:
        modules = {"scorer": self.scorer, "hierarchy": self.hierarchy, "discriminators": self.discriminators}
        parts = {"tuned": self.tuned} | {part: module.state_dict() for part, module in modules.items() if module}
        weights = safetensors.torch.save(
            {f"{part}/{name}": tensor.cpu().clone() for part, state in parts.items() for name, tensor in state.items()}
        )
        manifest = {
            "format_version": FORMAT_VERSION,
            "encoder": self.encoder,
            "width": self.width,
            "sha256": hashlib.sha256(weights).hexdigest(),
            "facts": self.facts,
        }
        replace_file(folder / WEIGHTS, weights)
        replace_file(folder / MANIFEST, f"{json.dumps(manifest, indent=2)}\n".encode())

    @classmethod
    def load(cls, folder: Path) -> Bundle:
        try:
            manifest = json.loads((folder / MANIFEST).read_bytes())
            if (version := manifest["format_version"]) != FORMAT_VERSION:
                raise ModelError(
                    f"The model in {folder} has format version {version}, and this release reads {FORMAT_VERSION}. "
                    "Upgrade Taxograft, or run `taxograft train` again."
                )
            weights = (folder / WEIGHTS).read_bytes()
            if hashlib.sha256(weights).hexdigest() != manifest["sha256"]:
                raise ValueError(f"{WEIGHTS} does not match its checksum")
            return cls._assemble(manifest, safetensors.torch.load(weights))
        except (OSError, ValueError, KeyError, TypeError, RuntimeError) as error:
            raise ModelError(f"The model in {folder} is damaged ({error}). Run `taxograft train` again.") from error

    @classmethod
    def _assemble(cls, manifest: dict[str, Any], tensors: dict[str, Tensor]) -> Bundle:
        parts: dict[str, dict[str, Tensor]] = {}
        for key, tensor in tensors.items():
            part, name = key.split("/")
            parts.setdefault(part, {})[name] = tensor
        width = manifest["width"]
        modules: dict[str, Any] = {"scorer": Scorer()}
        modules |= {part: make(width) for part, make in SIZED_PARTS.items() if part in parts}
        for part, module in modules.items():
            module.eval().load_state_dict(parts[part])
        return cls(manifest["encoder"], tuned=parts.get("tuned", {}), width=width, facts=manifest["facts"], **modules)


SIZED_PARTS = {"hierarchy": Hierarchy, "discriminators": Discriminators}

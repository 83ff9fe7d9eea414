"""Where tensors live."""

from __future__ import annotations

import torch

from taxograft_models.errors import ModelError


def resolve_device(setting: str) -> str:
    """`auto` is CUDA when there is one. Asking for a GPU that is not there is an error, not a slow surprise."""
    if setting == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    if setting not in ("cpu", "cuda"):
        raise ModelError(f"Unknown device {setting!r}. Use auto, cpu or cuda.")
    if setting == "cuda" and not torch.cuda.is_available():
        raise ModelError("The device is set to cuda, but PyTorch finds no GPU. Check the driver, or use auto or cpu.")
    return setting

"""Checks a GPU: trains briefly on it, compares its rankings with the CPU's, and prints throughput.

    python -m taxograft_models.gpu_check FOLDER

FOLDER holds a float16 copy of the encoder, and is filled from Hugging Face if it does not exist. The check
needs no FAISS, ONNX Runtime or service code: it scores every position of a small made-up taxonomy.
"""

from __future__ import annotations

import argparse
import json
import shutil
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import safetensors.torch
import torch

from taxograft_models.atlas import Atlas
from taxograft_models.devices import resolve_device
from taxograft_models.encoder import FILES, Encoder, locate
from taxograft_models.episodes import View, label
from taxograft_models.errors import ModelError
from taxograft_models.evidence import Evidence, gather
from taxograft_models.language import ENGLISH
from taxograft_models.profiles import Encode, profile
from taxograft_models.progress import silent
from taxograft_models.splits import hold_out
from taxograft_models.ssmono import fitting
from taxograft_models.ssmono.cones import Hierarchy
from taxograft_models.ssmono.scorer import Scorer
from taxograft_models.ssmono.tuning import tune
from taxograft_models.taxonomy import Concept, Entry, Taxonomy

GOODS = {
    "furniture": ("chair", "table", "wardrobe"),
    "clothing": ("jacket", "glove", "scarf"),
    "kitchenware": ("kettle", "saucepan", "ladle"),
    "tools": ("hammer", "chisel", "spanner"),
}
KINDS = ("small", "large", "antique", "folding", "travel", "luxury", "handmade", "children's")
LEAST_AGREEMENT = 0.9  # the share of queries whose first position is the same on both devices
LEAST_ACCURACY = 0.8  # the share whose first position is right, which shows that training on the device worked


def check(folder: Path, device: str) -> dict[str, float]:
    torch.manual_seed(0)
    whole = _made_up_taxonomy()
    split = hold_out(whole, [row for row in range(len(whole)) if not whole.children[row]][::5])
    taxonomy, queries = split.rest, [whole.concepts[row] for row in split.positions]

    pretrained = Encoder(str(folder), device)
    hierarchy = Hierarchy(pretrained.width)
    weights = tune(pretrained, taxonomy, hierarchy, tokens=10_000, epochs=3, progress=silent)
    encoder = Encoder(str(folder), device, weights, folder / "exports")
    view = View(taxonomy, profile(taxonomy.concepts, encoder.encode, encoder.encode), hierarchy, encoder.encode, True)
    episodes = [episode for fold in view.folds(2 * len(taxonomy)) for episode in view.episodes(fold)]
    scorer = Scorer()
    fitting.standardise(scorer, episodes)
    fitting.fit(scorer.to(device), episodes, 40, 4e-3, silent)

    def evidence_by(encode: Encode) -> list[Evidence]:
        atlas = Atlas(taxonomy, profile(taxonomy.concepts, encode, encode), hierarchy)
        return list(gather(atlas, profile(queries, encode, encode), everything=True))

    evidence = evidence_by(encoder.encode)
    firsts = [logits.argmax() for logits in scorer.logits(evidence)]
    many = 200 if device == "cuda" else 5
    figures = {
        "texts_per_s": _rate(encoder.encode, [query.name for query in queries] * many),
        "shortlists_scored_per_s": _rate(scorer.logits, evidence * many),
    }
    network = encoder.network()
    with torch.inference_mode():
        exact = evidence_by(lambda texts: network.embed(encoder.tokenise(texts), 64).numpy())
    references = [logits.argmax() for logits in scorer.cpu().logits(exact)]
    rights = (label(one, truth).right for one, truth in zip(evidence, split.positions.values(), strict=True))
    return figures | {
        "agreement": float(np.mean(np.equal(firsts, references))),
        "accuracy": float(np.mean([right[first] for right, first in zip(rights, firsts, strict=True)])),
    }


def _made_up_taxonomy() -> Taxonomy:
    entries = [Entry(group, Concept(group)) for group in GOODS]
    for group, goods in GOODS.items():
        entries += [Entry(good, Concept(good), (group,)) for good in goods]
        entries += [Entry(f"{kind} {good}", Concept(f"{kind} {good}"), (good,)) for good in goods for kind in KINDS]
    return Taxonomy(entries)


def _rate[T](work: Callable[[Sequence[T]], object], items: Sequence[T]) -> float:
    work(items)
    start = time.perf_counter()
    work(items)  # Both kinds of work return host arrays, so the device has finished.
    return round(len(items) / (time.perf_counter() - start))


def _copy_encoder(folder: Path) -> None:
    source = locate(ENGLISH)
    folder.mkdir(parents=True)
    for file in FILES:
        shutil.copyfile(source / file, folder / file)
    weights = safetensors.torch.load_file(source / "model.safetensors")
    halved = {name: tensor.half() if tensor.is_floating_point() else tensor for name, tensor in weights.items()}
    safetensors.torch.save_file(halved, folder / "model.safetensors", {"format": "pt"})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--device", default="cuda", help="cpu compares the int8 path with float32 instead")
    arguments = parser.parse_args()
    try:
        if not arguments.folder.exists():
            _copy_encoder(arguments.folder)
        figures = check(arguments.folder, resolve_device(arguments.device))
    except ModelError as error:
        sys.exit(str(error))
    print(json.dumps(figures))
    if figures["agreement"] < LEAST_AGREEMENT or figures["accuracy"] < LEAST_ACCURACY:
        sys.exit(f"Failed: agreement must reach {LEAST_AGREEMENT}, and accuracy {LEAST_ACCURACY}.")


if __name__ == "__main__":
    main()

"""Learning from the taxonomy's edges: the text encoder is fine-tuned child to parent, and the cones with it."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Sequence
from itertools import batched, islice

import numpy as np
import torch
from torch import Tensor

from taxograft_models.encoder import Encoder
from taxograft_models.profiles import text_of
from taxograft_models.progress import Progress, tracked
from taxograft_models.ssmono.cones import BALL, Hierarchy, cone_excess, cone_loss
from taxograft_models.ssmono.fitting import warm_then_decay
from taxograft_models.taxonomy import Taxonomy

CHILDREN = 96  # in a batch
RUN = 4  # neighbours in the taxonomy come in runs: they share parents, which saves encoding, and are hard negatives
SCALE = 20  # of cosines, before the softmax
TUNED_LAYERS = 6  # from the top
ENCODER_RATE, HIERARCHY_RATE, CONE_RATE = 1.5e-4, 3e-4, 1e-2
CONE_WEIGHT = 0.1
MOST_FROZEN_STEPS = 300
LONGEST = 32  # tokens; what tells a concept's parent comes early in its definition
BARE_SHARE = 0.15  # of texts lose their definition for a batch


def tune(
    encoder: Encoder, taxonomy: Taxonomy, hierarchy: Hierarchy, *, tokens: int, epochs: int, progress: Progress
) -> dict[str, Tensor]:
    """Trains `hierarchy` in place, and returns the encoder's changed weights. It stops at `tokens` or `epochs`."""
    network = encoder.network().to(encoder.device).requires_grad_(False)
    layers = next(module for module in network.modules() if isinstance(module, torch.nn.ModuleList))
    layers[-TUNED_LAYERS:].requires_grad_(True)
    network.pooling.requires_grad_(True)
    trained = {name: weight for name, weight in network.named_parameters() if weight.requires_grad}
    chance = random.Random(0)

    plan: list[tuple[list[int], list[int], list[list[int]]]] = []
    for children, rows in _batches(taxonomy, epochs):
        concepts = [taxonomy.concepts[row] for row in rows]
        texts = encoder.tokenise(one.name if chance.random() < BARE_SHARE else text_of(one) for one in concepts)
        texts = [text[:-1][: LONGEST - 1] + text[-1:] for text in texts]
        tokens -= sum(map(len, texts))
        if tokens < 0:
            break
        plan.append((children, rows, texts))

    def embed(step: int) -> Tensor:
        # Without hardware for it, bfloat16 is slower than float32.
        fast = torch.cuda.is_bf16_supported() if encoder.device == "cuda" else torch.cpu._is_avx512_bf16_supported()
        with torch.autocast(encoder.device, torch.bfloat16, enabled=fast):
            return network.embed(plan[step][2], 48).float()

    _train(taxonomy, hierarchy.to(encoder.device), [step[:2] for step in plan], embed, list(trained.values()), progress)
    hierarchy.cpu()
    return {name: weight.detach().half().cpu() for name, weight in trained.items()}


def fit_hierarchy(texts: np.ndarray, taxonomy: Taxonomy, hierarchy: Hierarchy, epochs: int, progress: Progress) -> None:
    """As `tune`, on the fixed vectors `texts`."""
    plan = list(islice(_batches(taxonomy, epochs), MOST_FROZEN_STEPS))
    _train(taxonomy, hierarchy, plan, lambda step: torch.from_numpy(texts[plan[step][1]]), [], progress)


def _train(
    taxonomy: Taxonomy,
    hierarchy: Hierarchy,
    plan: Sequence[tuple[list[int], list[int]]],
    embed: Callable[[int], Tensor],
    weights: list[torch.nn.Parameter],
    progress: Progress,
) -> None:
    if not plan:
        return
    groups = [
        {"params": weights, "lr": ENCODER_RATE},
        {"params": hierarchy.upward.parameters(), "lr": HIERARCHY_RATE},
        {"params": hierarchy.projection.parameters(), "lr": CONE_RATE},
    ]
    optimiser = torch.optim.AdamW(groups, fused=True)
    schedule = warm_then_decay(optimiser, len(plan))
    for step in tracked(range(len(plan)), "Learning the hierarchy", progress):
        loss = _loss(taxonomy, hierarchy, *plan[step], embed(step))
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_([*weights, *hierarchy.parameters()], 1.0)
        optimiser.step()
        schedule.step()


def _batches(taxonomy: Taxonomy, epochs: int) -> Iterator[tuple[list[int], list[int]]]:
    """Children, then the rows to encode: those children first, and their parents."""
    chance = random.Random(0)
    order: list[int] = []
    for _ in range(epochs):
        walked = _random_preorder(taxonomy, chance)
        runs = list(batched(walked, RUN))
        chance.shuffle(runs)
        order += [row for run in runs for row in run]
    for batch in batched(order, CHILDREN):
        children = list(dict.fromkeys(batch))
        yield children, list(dict.fromkeys([*children, *(p for row in children for p in taxonomy.parents[row])]))


def _random_preorder(taxonomy: Taxonomy, chance: random.Random) -> list[int]:
    """Every concept that has a parent, each near its relatives."""
    stack = [row for row in taxonomy.rows.values() if not taxonomy.parents[row]]
    seen: dict[int, None] = {}
    while stack:
        if (row := stack.pop()) not in seen:
            seen[row] = None
            stack += chance.sample(taxonomy.children[row], len(taxonomy.children[row]))
    return [row for row in seen if taxonomy.parents[row]]


def _loss(taxonomy: Taxonomy, hierarchy: Hierarchy, children: list[int], rows: list[int], texts: Tensor) -> Tensor:
    """Each child picks its parents from all the batch's other concepts: by cosine, by distance, and by cone."""
    column = {row: place for place, row in enumerate(rows)}
    masks = np.zeros((2, len(children), len(rows)), bool)
    for place, child in enumerate(children):
        masks[0, place, [column[row] for row in taxonomy.parents[child]]] = True
        masks[1, place, [column[row] for row in (child, *islice(taxonomy.ancestors(child), 32)) if row in column]] = (
            True
        )
    is_parent, is_above = torch.from_numpy(masks).to(texts.device)
    is_self = torch.eye(*is_parent.shape, dtype=torch.bool, device=texts.device)

    def picks_parents(logits: Tensor) -> Tensor:
        return -logits.masked_fill(is_self, -torch.inf).log_softmax(1)[is_parent].mean()

    cosines = hierarchy.parent_guesses(texts[: len(children)]) @ texts.T
    points = BALL.expmap0(hierarchy.tangents(texts))
    below, above = points[: len(children), None], points[None]
    structure = cone_loss(cone_excess(above, below).relu(), is_above & ~is_self, ~is_above)
    return picks_parents(SCALE * cosines) + CONE_WEIGHT * (structure + picks_parents(-4 * BALL.dist(below, above)))

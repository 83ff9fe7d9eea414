"""How well a model places concepts whose positions are known, beside the nearest-label baseline."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched

from taxograft_models import splits
from taxograft_models.errors import ModelError
from taxograft_models.metrics import summarise
from taxograft_models.profiles import text_of
from taxograft_models.progress import Progress, silent, tracked
from taxograft_models.retrieval import VectorIndex
from taxograft_models.runtime import Runtime
from taxograft_models.taxonomy import Concept, Taxonomy

HELD_SHARE, MOST_HELD, FEWEST_HELD = 0.1, 1000, 2
DEPTH = 1000  # positions ranked for each case

type Ends = tuple[str | None, str | None]


@dataclass(frozen=True, slots=True)
class Case:
    concept: Concept
    positions: tuple[Ends, ...]  # (parent id, child id)


def hold_out(taxonomy: Taxonomy, seed: int = 0) -> tuple[Taxonomy, list[Case]]:
    """The rest of the taxonomy, and the cases. A model to be judged on them must be trained on the rest alone."""
    count = min(int(HELD_SHARE * len(taxonomy)), MOST_HELD)
    if count < FEWEST_HELD:
        raise ModelError(f"Holding out needs {FEWEST_HELD / HELD_SHARE:.0f} concepts, not {len(taxonomy)}. Give cases.")
    groups = splits.draw(taxonomy, taxonomy.rows.values(), count, f"evaluation {seed}")
    split = splits.hold_out(taxonomy, [row for group in groups for row in group])
    ids = dict(enumerate(split.rest.ids))
    return split.rest, [
        Case(taxonomy.concepts[row], tuple((ids.get(parent), ids.get(child)) for parent, child in positions))
        for row, positions in split.positions.items()
    ]


def evaluate(
    runtime: Runtime, cases: Sequence[Case], progress: Progress = silent
) -> dict[str, dict[str, dict[str, float]]]:
    """Metrics by method, then by kind of case. A position that is not ranked takes the mean of the remaining ranks."""
    taxonomy = runtime.taxonomy
    ids: dict[int | None, str] = dict(enumerate(taxonomy.ids))
    live = list(taxonomy.rows.values())
    texts = [text_of(taxonomy.concepts[row]) for row in live]
    labels = VectorIndex(runtime.reader.name_cache.encode(texts, progress))
    ours: list[list[Ends]] = []
    nearest: list[list[Ends]] = []
    for chunk in tracked(list(batched((case.concept for case in cases), 64)), "Evaluating", progress):
        ours += [[(ids.get(p.parent), ids.get(p.child)) for p in ranking] for ranking in runtime.place(chunk, DEPTH)]
        _, found = labels.search(runtime.reader.names.encode([text_of(concept) for concept in chunk]), DEPTH)
        nearest += [[(ids[live[place]], None) for place in places if place >= 0] for places in found.tolist()]

    # Under each concept a leaf; above it a root, or any of its ancestors; and one position that is both root and leaf.
    candidates = 1 + sum(2 + sum(1 for _ in taxonomy.ancestors(row)) for row in live)
    is_leaf = [all(child is None for _, child in case.positions) for case in cases]
    kinds = {"total": (True, False), "leaf": (True,), "non-leaf": (False,)}
    report: dict[str, dict[str, dict[str, float]]] = {}
    for method, rankings in {"taxograft": ours, "nearest label": nearest}.items():
        ranks = [_ranks(case, ranking, candidates) for case, ranking in zip(cases, rankings, strict=True)]
        chosen = {kind: [r for r, leaf in zip(ranks, is_leaf, strict=True) if leaf in kinds[kind]] for kind in kinds}
        report[method] = {kind: summarise(some) for kind, some in chosen.items() if some}
    return report


def _ranks(case: Case, ranking: list[Ends], candidates: int) -> list[float]:
    ranks = {ends: rank for rank, ends in enumerate(ranking, 1)}
    return [ranks.get(ends, (len(ranking) + 1 + candidates) / 2) for ends in case.positions]

"""Screening and ranking: the models' rows, turned into ids, names and paths."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import batched
from typing import TYPE_CHECKING, ClassVar

from taxograft import limits, metrics
from taxograft.errors import InputError
from taxograft.replica import Replica
from taxograft.results import Evidence, Placement, Position, Ref, Results, Verdict
from taxograft.workspace import Workspace
from taxograft_models.taxonomy import Concept

if TYPE_CHECKING:
    from taxograft_models.positions import Position as RankedPosition
    from taxograft_models.runtime import Runtime


@dataclass(frozen=True)
class Enter:
    """How to screen. Requests with equal jobs can share a batch."""

    threshold: float | None = None

    def __post_init__(self) -> None:
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise InputError(f"threshold is {self.threshold}; it must be from 0 to 1.")

    def __call__(self, replica: Replica, runtime: Runtime, concepts: Sequence[Concept]) -> list[Verdict]:
        start = time.perf_counter()
        screenings = runtime.screen(concepts, self.threshold)
        metrics.SCREEN_SECONDS.observe(time.perf_counter() - start)
        for verdict, count in Counter(screening.verdict for screening in screenings).items():
            metrics.VERDICTS.labels(verdict).inc(count)
        return [
            Verdict(concept.name, s.verdict, s.probability, s.reason, _ref(replica, s.existing))
            for concept, s in zip(concepts, screenings, strict=True)
        ]


@dataclass(frozen=True)
class Expand:
    """How to rank. With `screen`, only the concepts that it accepts are placed."""

    k: int = limits.DEFAULT_K
    within: str | None = None
    screen: Enter | None = None
    reasons: bool = False

    def __post_init__(self) -> None:
        if not 1 <= self.k <= limits.MAX_K:
            raise InputError(f"k is {self.k}; it must be from 1 to {limits.MAX_K:,}.")

    def __call__(self, replica: Replica, runtime: Runtime, concepts: Sequence[Concept]) -> list[Placement]:
        if self.within is not None and self.within not in replica.taxonomy.rows:
            raise InputError(f"within is {self.within!r}, but no concept has that id. Search by name to find its id.")
        within = None if self.within is None else replica.row(self.within)
        verdicts = self.screen(replica, runtime, concepts) if self.screen else [None] * len(concepts)
        passed = [at for at, verdict in enumerate(verdicts) if not verdict or verdict.verdict == "accept"]
        rankings = {}
        if passed:
            start = time.perf_counter()
            ranked = runtime.place([concepts[at] for at in passed], self.k, within=within, reasons=self.reasons)
            metrics.PLACE_SECONDS.observe(time.perf_counter() - start)
            rankings = dict(zip(passed, ranked, strict=True))
        paths: dict[int | None, list[str]] = {None: []}

        def named(position: RankedPosition) -> Position:
            parent = position.parent
            if parent is not None and parent not in paths:
                paths[parent] = replica.path(parent)
            reasons = None
            if self.reasons:
                reasons = [
                    Evidence(reason.kind, replica.ref(reason.row), reason.strength) for reason in position.reasons
                ]
            child = _ref(replica, position.child)
            return Position(_ref(replica, parent), child, position.probability, paths[parent], reasons)

        return [
            Placement(concept.name, [named(position) for position in rankings.get(at, ())], verdicts[at])
            for at, concept in enumerate(concepts)
        ]


@dataclass(frozen=True)
class Assistance:
    """What is wanted of the LLM: cached `descriptions`, to `rerank` that many positions, to `define` bare labels.

    What it has not given within `seconds` is done without.
    """

    CONCEPTS: ClassVar[int] = 100
    POSITIONS: ClassVar[int] = 20
    LONGEST_SECONDS: ClassVar[int] = 120

    descriptions: bool = False
    rerank: int = 0
    define: bool = False
    seconds: float = 10

    def __post_init__(self) -> None:
        if self.rerank == 1 or not 0 <= self.rerank <= self.POSITIONS:
            raise InputError(f"rerank is {self.rerank}; it must be 0, or from 2 to {self.POSITIONS} positions.")
        if not 0 < self.seconds <= self.LONGEST_SECONDS:
            raise InputError(f"seconds is {self.seconds}; it must be above 0 and at most {self.LONGEST_SECONDS}.")

    def admit(self, concepts: int) -> None:
        if concepts > self.CONCEPTS:
            raise InputError(
                f"{concepts:,} concepts is more than the limit of {self.CONCEPTS} with the LLM. Send fewer."
            )


type Job[T] = Callable[[Replica, Runtime, Sequence[Concept]], list[T]]


def run[T](workspace: Workspace, job: Job[T], concepts: Sequence[Concept]) -> Results[T]:
    """Does `job` for all of `concepts` at one revision, loading the models first if need be."""
    while True:
        with workspace.reading() as replica:
            if models := replica.models:
                results: list[T] = []
                for batch in batched(concepts, limits.BATCH_CONCEPTS, strict=False):
                    metrics.BATCH_CONCEPTS.observe(len(batch))
                    results += job(replica, models.runtime, batch)
                return Results(replica.revision, results)
        workspace.load_models()


def _ref(replica: Replica, row: int | None) -> Ref | None:
    return None if row is None else replica.ref(row)

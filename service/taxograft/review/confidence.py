"""Accepting every candidate whose best position reaches a probability. The page and the command both do it here."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from taxograft.drafts import checked
from taxograft.errors import InputError
from taxograft.limits import BATCH_CONCEPTS
from taxograft.placement import Enter, Expand
from taxograft.results import Position, Verdict
from taxograft.review.ordering import general_first
from taxograft.review.rehearsal import Graft, Rehearsal
from taxograft.workspace import Workspace
from taxograft_models.errors import ModelError
from taxograft_models.progress import Progress, silent
from taxograft_models.taxonomy import Concept

# A commit can make an earlier candidate confident. Few do so twice, and a bound keeps the time linear.
PASSES = 3


@dataclass(frozen=True)
class Accepted:
    """`candidate` is an index into those given."""

    candidate: int
    graft: Graft
    probability: float


@dataclass(frozen=True)
class Held:
    """Left to a person. Its positions are ranked with all the accepted ones in place."""

    concept: Concept
    screening: Verdict
    positions: list[Position]
    waits_for: str | None


@dataclass(frozen=True)
class Plan:
    """What accepting would do at `revision`. Both lists are general first."""

    revision: int
    accepted: list[Accepted]
    held: list[Held]


def plan(
    workspace: Workspace,
    concepts: Sequence[Concept],
    above: float,
    screen: Enter,
    rank: Expand,
    progress: Progress = silent,
) -> Plan:
    """Changes nothing. Each candidate is screened and ranked with those accepted before it in place."""
    if not 0 <= above <= 1:
        raise InputError(f"The probability is {above}; it must be from 0 to 1.")
    concepts = [checked(concept) for concept in concepts]
    rehearsal = Rehearsal(workspace)
    with workspace.database.reading() as log:
        model = log.head().model
    workspace.equip(rehearsal.replica, model, progress)
    return _Planner(rehearsal, concepts, above, screen, rank).plan(progress)


@dataclass(frozen=True)
class _Look:
    revision: int
    screening: Verdict
    positions: list[Position]


class _Planner:
    """Candidates are looked at in batches, which is quicker, and each once more at the moment that it is accepted."""

    def __init__(
        self, rehearsal: Rehearsal, concepts: Sequence[Concept], above: float, screen: Enter, rank: Expand
    ) -> None:
        self._rehearsal = rehearsal
        self._concepts = concepts
        self._above = above
        self._screen = screen
        self._rank = rank
        self._order = general_first(concepts)
        self._looks: dict[int, _Look] = {}
        self._accepted: dict[int, Accepted] = {}

    def plan(self, progress: Progress) -> Plan:
        waiting = self._order.sequence
        for _ in range(PASSES):
            for at in self._looked_at(waiting, "Placing", progress):
                self._consider(at)
            waiting = [at for at in waiting if at not in self._accepted and self._has_passed(at)]
        rest = [at for at in self._order.sequence if at not in self._accepted]
        held = [self._held(at) for at in self._looked_at(rest, "Ranking the rest", progress)]
        return Plan(self._rehearsal.revision, list(self._accepted.values()), held)

    def _consider(self, at: int) -> None:
        if not (self._confident(at) or self._order.heads.get(at) in self._accepted):
            return
        self._look([at])
        if (best := self._confident(at)) and not self._awaited(at):
            parents, children = ([end] if end else [] for end in (best.parent, best.child))
            graft = self._rehearsal.insert(self._concepts[at], parents, children)
            self._accepted[at] = Accepted(at, graft, best.probability)

    def _has_passed(self, at: int) -> bool:
        return self._looks[at].screening.verdict == "accept"

    def _confident(self, at: int) -> Position | None:
        best = self._looks[at].positions[:1]
        return best[0] if self._has_passed(at) and best and best[0].probability >= self._above else None

    def _awaited(self, at: int) -> str | None:
        """The candidate that this one probably goes under, while a person has yet to place it."""
        if (head := self._order.heads.get(at)) is None or head in self._accepted:
            return None
        if head not in self._looks:
            self._look([head])
        return self._concepts[head].name if self._has_passed(head) else None

    def _held(self, at: int) -> Held:
        return Held(self._concepts[at], self._looks[at].screening, self._looks[at].positions, self._awaited(at))

    def _looked_at(self, candidates: Sequence[int], stage: str, progress: Progress) -> Iterator[int]:
        for start in range(0, len(candidates), BATCH_CONCEPTS):
            self._look(batch := candidates[start : start + BATCH_CONCEPTS])
            yield from batch
            progress(stage, start + len(batch), len(candidates))

    def _look(self, candidates: Sequence[int]) -> None:
        replica = self._rehearsal.replica
        if not replica.models:
            raise ModelError("The models could not take in a new concept. The log has the cause.")
        if stale := [at for at in candidates if at not in self._looks or self._looks[at].revision != replica.revision]:
            arguments = (replica, replica.models.runtime, [self._concepts[at] for at in stale])
            for at, verdict, placed in zip(stale, self._screen(*arguments), self._rank(*arguments), strict=True):
                self._looks[at] = _Look(replica.revision, verdict, placed.positions)

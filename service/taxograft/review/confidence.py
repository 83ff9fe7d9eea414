"""Accepting every candidate whose best position reaches a probability. The page and the command both do it here."""

from collections.abc import Sequence
from dataclasses import dataclass

from taxograft.drafts import checked
from taxograft.errors import InputError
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
    order = general_first(concepts)
    rehearsal = Rehearsal(workspace)
    replica = rehearsal.replica
    with workspace.database.reading() as log:
        model = log.head().model
    workspace.equip(replica, model, progress)

    accepted: dict[int, Accepted] = {}
    looks: dict[int, _Look] = {}

    def look(at: int) -> _Look:
        if at not in looks or looks[at].revision != replica.revision:
            if not replica.models:
                raise ModelError("The models could not take in a new concept. The log has the cause.")
            arguments = (replica, replica.models.runtime, [concepts[at]])
            looks[at] = _Look(replica.revision, screen(*arguments)[0], rank(*arguments)[0].positions)
        return looks[at]

    def awaited(at: int) -> int | None:
        """The candidate that this one probably goes under, while a person has yet to place it."""
        head = order.heads.get(at)
        return None if head is None or head in accepted or look(head).screening.verdict != "accept" else head

    waiting = order.sequence
    for _ in range(PASSES):
        for done, at in enumerate(waiting, 1):
            if at not in looks or looks[at].screening.verdict == "accept":
                seen = look(at)
                best = seen.positions[0] if seen.screening.verdict == "accept" and seen.positions else None
                if best and best.probability >= above and awaited(at) is None:
                    parents, children = ([end] if end else [] for end in (best.parent, best.child))
                    accepted[at] = Accepted(at, rehearsal.insert(concepts[at], parents, children), best.probability)
            progress("Placing", done, len(waiting))
        waiting = [at for at in waiting if at not in accepted]
    held = []
    for done, at in enumerate(waiting, 1):
        seen, head = look(at), awaited(at)
        held.append(Held(concepts[at], seen.screening, seen.positions, None if head is None else concepts[head].name))
        progress("Ranking the rest", done, len(waiting))
    return Plan(rehearsal.revision, list(accepted.values()), held)


@dataclass(frozen=True)
class _Look:
    revision: int
    screening: Verdict
    positions: list[Position]

"""The queue that curators share: what waits in it, and what they decide."""

import threading
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import batched, islice
from secrets import token_hex
from typing import Literal

from taxograft import placement
from taxograft.changes import Proposal
from taxograft.drafts import Insertion, checked
from taxograft.editing import added
from taxograft.errors import ConflictError, InputError, OverloadedError
from taxograft.limits import BATCH_CONCEPTS
from taxograft.replica import Replica
from taxograft.results import Commit, Ref, Verdict
from taxograft.review import committing, confidence
from taxograft.review.limits import QUEUED_CANDIDATES
from taxograft.review.ordering import general_first
from taxograft.review.rehearsal import Graft
from taxograft.search import fold
from taxograft.store import ChangeLog, QueueTable
from taxograft.store.queue import Decision, Queued
from taxograft.workspace import Workspace
from taxograft_models.taxonomy import Concept

type State = Literal["new", "skipped", "duplicate", "rejected", "committed"]

# Each preview loads a second copy of the models.
_previewing = threading.Lock()


@dataclass(frozen=True)
class QueueItem:
    """`after` names the waiting candidate that this one may go under. `concept` and `path` are where it went."""

    id: str
    version: int
    name: str
    definition: str
    state: State
    decision: Decision | None
    screening: Verdict
    after: str | None
    concept: Ref | None
    path: list[str] | None


@dataclass(frozen=True)
class Queue:
    """General first."""

    revision: int
    items: list[QueueItem]


@dataclass(frozen=True)
class Arrival:
    """`ids` are those of the new items. `repeated` counts the candidates that the queue had already."""

    ids: list[str]
    repeated: int


@dataclass(frozen=True)
class Seen:
    """An item, as a curator saw it."""

    id: str
    version: int


@dataclass(frozen=True)
class Choice:
    item: Seen
    parents: Sequence[str]
    children: Sequence[str] = ()
    id: str | None = None


@dataclass(frozen=True)
class Previewed:
    item: Seen
    graft: Graft
    probability: float


@dataclass(frozen=True)
class Preview:
    """In the order of committing. `left` counts the new items that stay, and `best_left` is their top probability."""

    revision: int
    accepted: list[Previewed]
    left: int
    best_left: float | None


class Desk:
    """A write names the version that its author saw, and is refused if another curator came first."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def queue(self) -> Queue:
        with self._workspace.database.reading() as log:
            queued = _table(log).read()
        # After the queue is read, so that every commit that it knows of is in the graph.
        self._workspace.catch_up()
        with self._workspace.reading() as replica:
            revision, items = replica.revision, [_item(replica, candidate) for candidate in queued]
        waiting = [item for item in items if item.state in ("new", "skipped")]
        order = general_first([Concept(item.name, item.definition) for item in waiting])
        heads = {at: waiting[head].name for at, head in order.heads.items()}
        ordered = [replace(waiting[at], after=heads.get(at)) for at in order.sequence]
        return Queue(revision, ordered + [item for item in items if item.state not in ("new", "skipped")])

    def add(self, concepts: Iterable[Concept]) -> Arrival:
        """Screens them and queues them, all or none."""
        concepts = [checked(concept) for concept in islice(concepts, QUEUED_CANDIDATES + 1)]
        if not concepts:
            raise InputError("There are no candidates in it. Give one name on each line.")
        _check_room(len(concepts))
        verdicts = [
            verdict
            for batch in batched(concepts, BATCH_CONCEPTS, strict=False)
            for verdict in placement.run(self._workspace, placement.Enter(), batch).results
        ]
        with self._workspace.database.writing() as log:
            table, new = _table(log), []
            queued = table.read()
            known = {(fold(candidate.name), fold(candidate.definition)) for candidate in queued}
            for concept, verdict in zip(concepts, verdicts, strict=True):
                if (key := (fold(concept.name), fold(concept.definition))) not in known:
                    known.add(key)
                    new.append(Queued(token_hex(8), concept.name, concept.definition, verdict))
            _check_room(len(queued) + len(new))
            table.add(new)
        return Arrival([candidate.id for candidate in new], len(concepts) - len(new))

    def decide(self, item: Seen, decision: Decision | None) -> None:
        """None leaves it to the screening's verdict again."""
        with self._workspace.database.writing() as log:
            (candidate,) = _as_seen(log, [item])
            _table(log).rewrite([replace(candidate, decision=decision)])

    def reword(self, item: Seen, concept: Concept) -> None:
        concept = checked(concept)
        with self._workspace.database.writing() as log:
            (candidate,) = _as_seen(log, [item])
            _table(log).rewrite([replace(candidate, name=concept.name, definition=concept.definition)])

    def clear(self, items: Collection[Seen]) -> None:
        """What was committed stays in the taxonomy."""
        with self._workspace.database.writing() as log:
            _table(log).remove([candidate.id for candidate in _as_seen(log, items)])

    def commit(self, choices: Sequence[Choice], seen_revision: int) -> Commit:
        """One revision, in one transaction with the queue. Undoing it puts the items back among the waiting."""
        candidates: list[Queued] = []

        def choose(replica: Replica, log: ChangeLog) -> list[Insertion]:
            candidates.extend(_as_seen(log, [choice.item for choice in choices]))
            if done := [candidate for candidate in candidates if _state(replica, candidate) == "committed"]:
                raise ConflictError(f"{done[0].name!r} is committed already.")
            return [
                Insertion(Concept(candidate.name, candidate.definition), choice.parents, choice.children, choice.id)
                for candidate, choice in zip(candidates, choices, strict=True)
            ]

        def record(replica: Replica, log: ChangeLog, proposal: Proposal) -> None:
            pairs = zip(candidates, added(proposal.edits), strict=True)
            _table(log).rewrite(replace(candidate, concept=ref) for candidate, ref in pairs)

        return committing.commit(self._workspace, seen_revision, choose, record)

    def preview(self, above: float) -> Preview:
        """What accepting the new items from that probability would commit. Skipped ones are left alone."""
        if not _previewing.acquire(blocking=False):
            raise OverloadedError("Another preview is being worked out. Try again shortly.")
        try:
            items = [item for item in self.queue().items if item.state == "new"]
            concepts = [Concept(item.name, item.definition) for item in items]
            # They have passed the screen or been rescued, so it has only duplicates left to catch.
            plan = confidence.plan(self._workspace, concepts, above, placement.Enter(0), placement.Expand(1))
        finally:
            _previewing.release()
        seen = [Seen(item.id, item.version) for item in items]
        accepted = [Previewed(seen[one.candidate], one.graft, one.probability) for one in plan.accepted]
        short = (held.positions[0].probability for held in plan.held if held.positions and not held.screening.existing)
        return Preview(plan.revision, accepted, len(plan.held), max(short, default=None))


def _table(log: ChangeLog) -> QueueTable:
    return QueueTable(log.connection, log.head().lineage)


def _check_room(count: int) -> None:
    if count > QUEUED_CANDIDATES:
        raise InputError(
            f"The queue holds at most {QUEUED_CANDIDATES:,} candidates. Add fewer, clear the finished ones, "
            "or use `taxograft expand FILE --commit-above P`."
        )


def _as_seen(log: ChangeLog, items: Collection[Seen]) -> list[Queued]:
    ids = {item.id for item in items}
    if len(ids) < len(items):
        raise InputError("An item is named twice. Name each once.")
    stored = {candidate.id: candidate for candidate in _table(log).read(ids)}
    for item in items:
        if not (candidate := stored.get(item.id)):
            raise ConflictError("That candidate is no longer in the queue: someone else has cleared it.")
        if candidate.version != item.version:
            raise ConflictError(f"Meanwhile, someone else has dealt with {candidate.name!r}. Their decision stands.")
    return [stored[item.id] for item in items]


def _state(replica: Replica, candidate: Queued) -> State:
    if candidate.concept and candidate.concept.id in replica.taxonomy.rows:
        return "committed"
    match candidate.decision, candidate.screening.verdict:
        case "skipped", _:
            return "skipped"
        case ("rejected", _) | (None, "reject"):
            return "rejected"
        case None, "duplicate":
            return "duplicate"
        case _:
            return "new"


def _item(replica: Replica, candidate: Queued) -> QueueItem:
    state = _state(replica, candidate)
    row = replica.row(candidate.concept.id) if candidate.concept and state == "committed" else None
    return QueueItem(
        id=candidate.id,
        version=candidate.version,
        name=candidate.name,
        definition=candidate.definition,
        state=state,
        decision=candidate.decision,
        screening=candidate.screening,
        after=None,
        concept=None if row is None else replica.ref(row),
        path=None if row is None else replica.path(row)[:-1],
    )

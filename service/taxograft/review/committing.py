"""Committing choices made at an earlier revision: later changes stand in the way only where they bear on them."""

from collections.abc import Callable, Sequence

from taxograft.changes import Proposal, net_edits
from taxograft.drafts import Insertion, as_concept
from taxograft.editing import added, propose_insertions
from taxograft.errors import ConflictError, InputError
from taxograft.formats import Edit
from taxograft.replica import Replica
from taxograft.results import Commit
from taxograft.search import fold
from taxograft.store import ChangeLog
from taxograft.workspace import Workspace

type Choose = Callable[[Replica, ChangeLog], Sequence[Insertion]]
type Record = Callable[[Replica, ChangeLog, Proposal], None]


def commit(workspace: Workspace, seen: int, choose: Choose, record: Record | None = None) -> Commit:
    """`choose` and `record` run in the commit's own transaction, so what they read and write is part of it."""

    def propose(replica: Replica, log: ChangeLog) -> Proposal:
        workspace.require_taxonomy()
        insertions = choose(replica, log)
        _check_unchanged(replica, log, seen, insertions)
        proposal = propose_insertions(replica, insertions, workspace.settings.id_range)
        if record:
            record(replica, log, proposal)
        return proposal

    change = workspace.commit(propose)
    assert change is not None
    return Commit(change.revision, added(change.edits))


def _check_unchanged(replica: Replica, log: ChangeLog, seen: int, insertions: Sequence[Insertion]) -> None:
    if not 1 <= seen <= replica.revision:
        raise InputError(f"seen_revision is {seen}; it must be from 1 to the latest revision, {replica.revision}.")
    if log.change(seen, most_edits=0).lineage != replica.lineage:
        raise ConflictError("The taxonomy has been replaced meanwhile. Nothing was committed.")
    ids = {id for insertion in insertions for id in (*insertion.parents, *insertion.children, insertion.id) if id}
    names = {fold(as_concept(insertion.concept).name) for insertion in insertions}
    for edit in net_edits(log.changes(seen, replica.revision)):
        if clash := _clash(edit, ids, names):
            raise ConflictError(f"Meanwhile, someone else has {clash}. Nothing was committed: look again, and choose.")


def _clash(edit: Edit, ids: set[str], names: set[str]) -> str | None:
    before, after = edit.before, edit.after
    if after and not before and (fold(after.concept.name) in names or after.id in ids):
        return f"added {after.concept.name!r} ({after.id})"
    if not before:
        return None
    old = before.concept.name
    if after and after.concept.name != old and (after.id in ids or fold(after.concept.name) in names):
        return f"renamed {old!r} to {after.concept.name!r}"
    if before.id in ids and not (after and after.parents == before.parents):
        return f"{'moved' if after else 'removed'} {old!r}"
    return None

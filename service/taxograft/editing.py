"""Each kind of edit, as one change in the log."""

import json
from collections.abc import Callable, Sequence
from dataclasses import astuple, replace
from hashlib import sha256

from taxograft import limits
from taxograft.changes import Kind, Proposal, Receipt, subject
from taxograft.drafts import Draft, Insertion, as_concept
from taxograft.errors import ConflictError, InputError, NotFoundError
from taxograft.formats import Edit, IdMinter
from taxograft.replica import Replica
from taxograft.results import Commit, Ref
from taxograft.store import ChangeLog
from taxograft.workspace import Workspace

NAMES_PER_SUMMARY = 3


def insert(workspace: Workspace, insertions: Sequence[Insertion], base_revision: int | None, key: str | None) -> Commit:
    if not insertions:
        raise InputError("There are no insertions. Give at least one.")
    receipt = None if key is None else _receipt(key, insertions, base_revision)

    def propose(replica: Replica, log: ChangeLog) -> Proposal:
        workspace.require_taxonomy()
        return replace(propose_insertions(replica, insertions, workspace.settings.id_range), receipt=receipt)

    change = workspace.commit(propose, base_revision, receipt)
    assert change is not None
    return Commit(change.revision, added(change.edits))


def propose_insertions(replica: Replica, insertions: Sequence[Insertion], id_range: tuple[int, int] | None) -> Proposal:
    minter = None

    def mint(name: str, parent: str | None) -> str:
        nonlocal minter
        if not minter:
            # Taken from the replica until the draft succeeds, so that a refused request spends no id.
            minter, replica.minter = replica.minter, None
        minter = minter or IdMinter([*replica.taxonomy.rows, *replica.retired], id_range)
        return minter.mint(name, parent)

    draft = Draft(replica.taxonomy, replica.retired)
    draft.insert(insertions, mint)
    replica.minter = minter or replica.minter
    edits = draft.edits()
    names = [repr(ref.name) for ref in added(edits)]
    more = f" and {len(names) - NAMES_PER_SUMMARY:,} more" if len(names) > NAMES_PER_SUMMARY else ""
    return Proposal("insert", f"Added {', '.join(names[:NAMES_PER_SUMMARY])}{more}", edits)


def added(edits: Sequence[Edit]) -> list[Ref]:
    """In the order of their insertions."""
    return [Ref(edit.after.id, edit.after.concept.name) for edit in edits if edit.after and not edit.before]


def _receipt(key: str, insertions: Sequence[Insertion], base_revision: int | None) -> Receipt:
    if not (0 < len(key) <= limits.IDEMPOTENCY_KEY_CHARACTERS and key.isprintable()):
        raise InputError(f"An idempotency key needs 1 to {limits.IDEMPOTENCY_KEY_CHARACTERS} printable characters.")
    request = [(astuple(as_concept(i.concept)), i.id, i.parents, i.children) for i in insertions]
    return Receipt(key, sha256(json.dumps([request, base_revision]).encode()).hexdigest())


def edit(
    workspace: Workspace, kind: Kind, id: str, alter: Callable[[Draft], None], base_revision: int | None
) -> Commit:
    """Logs what `alter` does to the concept `id`. An edit that alters nothing makes no revision."""
    commit: Commit

    def propose(replica: Replica, log: ChangeLog) -> Proposal | None:
        nonlocal commit
        old = replica.ref(replica.row(id))
        draft = Draft(replica.taxonomy, replica.retired)
        alter(draft)
        if not (edits := draft.edits()):
            commit = Commit(replica.revision, [old])
            return None
        ref = old if kind == "remove" else Ref(id, draft.entry(id).concept.name)
        commit = Commit(replica.revision + 1, [ref])
        return Proposal(kind, _summary(kind, old, draft), edits)

    workspace.commit(propose, base_revision)
    return commit


def _summary(kind: Kind, old: Ref, draft: Draft) -> str:
    if kind == "remove":
        return f"Removed {old.name!r}"
    entry = draft.entry(old.id)
    if kind == "rename":
        name = entry.concept.name
        return f"Reworded {name!r}" if name == old.name else f"Renamed {old.name!r} to {name!r}"
    parents = [repr(draft.entry(parent).concept.name) for parent in entry.parents]
    if kind == "add_parent":
        return f"Put {old.name!r} also under {parents[-1]}"
    return f"Moved {old.name!r} " + (f"under {', '.join(parents)}" if parents else "to the top")


def undo(workspace: Workspace, revision: int, base_revision: int | None) -> Commit:
    def propose(replica: Replica, log: ChangeLog) -> Proposal:
        if not 1 <= revision <= replica.revision:
            raise NotFoundError(f"There is no revision {revision}: the latest is {replica.revision}.")
        if revision == 1:
            raise ConflictError("Revision 1 began the taxonomy and cannot be undone. Import another file instead.")
        change = log.change(revision)
        if change.lineage != replica.lineage:
            raise ConflictError(f"Revision {revision} is of a taxonomy that was replaced. Undo the replacement first.")
        draft = Draft(replica.taxonomy, replica.retired)
        try:
            draft.revert(change.edits)
        except ConflictError as error:
            raise ConflictError(f"Revision {revision} cannot be undone: {error}") from None
        lineage = log.change(revision - 1, most_edits=0).lineage
        was_merge = lineage == change.lineage and log.source_revision(lineage) == revision
        source = log.source(lineage, revision - 1) if was_merge else None
        summary = f"Undid revision {revision}: {change.summary}"
        return Proposal("undo", summary, draft.edits(), source=source, lineage=lineage)

    change = workspace.commit(propose, base_revision)
    assert change is not None
    entries = map(subject, change.edits[: limits.CONCEPTS_PER_REQUEST])
    return Commit(change.revision, [Ref(entry.id, entry.concept.name) for entry in entries])

"""Taking in a file: as the first taxonomy, as a later version of it, or in its place."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from taxograft import limits
from taxograft.changes import Proposal, by_id, difference
from taxograft.errors import ConflictError, InputError, TooLargeError
from taxograft.formats import MAX_FILE_BYTES, IdMinter, Note, Reading, ReadOptions, Source, read_taxonomy
from taxograft.reconciliation import Reconciliation, shared_concepts
from taxograft.replica import Replica
from taxograft.results import ImportReport
from taxograft.store import ChangeLog
from taxograft.workspace import Workspace
from taxograft_models.progress import Progress

Mode = Literal["auto", "merge", "replace"]

DEMO = Path(__file__).with_name("demo.tsv")
LEAST_SHARED = 0.5


def read_source(path: Path, options: ReadOptions) -> Source:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    if len(data) > MAX_FILE_BYTES:
        raise TooLargeError(f"{path} is larger than the limit of {MAX_FILE_BYTES // limits.MIB} MiB.")
    return Source(path.name, data, options)


@dataclass(frozen=True)
class _Plan:
    proposal: Proposal | None
    report: ImportReport


def import_source(workspace: Workspace, source: Source, mode: Mode, progress: Progress) -> ImportReport:
    """The slow work comes first and the log entry last, so that an interruption changes nothing."""
    reading = read_taxonomy(source)
    if not reading.entries:
        raise InputError(f"{source.name} holds no concepts.")
    snapshot = workspace.snapshot()
    with workspace.database.reading() as log:
        plan = _plan(workspace, snapshot, log, source, reading, mode)
        model = log.head().model
    if not plan.proposal:
        return plan.report
    snapshot.apply([plan.proposal.after(snapshot.revision, snapshot.lineage)])
    workspace.equip(snapshot, None if plan.proposal.lineage else model, progress)
    if workspace.commit_prepared(plan.proposal, snapshot):
        return plan.report

    def propose(replica: Replica, log: ChangeLog) -> Proposal | None:
        """Someone has committed meanwhile, so the merge is made again, this time with other writers waiting."""
        nonlocal plan
        plan = _plan(workspace, replica, log, source, reading, mode)
        return plan.proposal

    workspace.commit(propose)
    return plan.report


def _plan(
    workspace: Workspace, replica: Replica, log: ChangeLog, source: Source, reading: Reading, mode: Mode
) -> _Plan:
    ours, entries, notes = by_id(replica.taxonomy), by_id(reading.entries), list(reading.notes)
    outcome: Literal["created", "unchanged", "merged", "replaced"]
    if not replica.revision:
        outcome = "created"
    elif (previous := log.source(replica.lineage)) == source and mode != "replace":
        outcome, entries = "unchanged", ours
    elif mode == "replace" or (replica.is_demo and mode == "auto"):
        outcome = "replaced"
        what = "the demo" if replica.is_demo else "the earlier taxonomy"
        notes.append(Note(source.name, f"replaces {what}; undoing revision {replica.revision + 1} brings it back"))
    else:
        base = by_id(read_taxonomy(previous).entries)
        if mode == "auto" and (shared := shared_concepts(base, reading.entries)) < LEAST_SHARED * len(base):
            raise ConflictError(
                f"{workspace.folder} holds {previous.name}, and {source.name} does not look like a later version: it "
                f"has {shared:,} of those {len(base):,} concepts. Nothing was changed. Use another data folder, or "
                "`import --mode replace` to start over, or `--mode merge` if it is a later version."
            )
        later = log.changes(log.source_revision(replica.lineage), replica.revision)
        committed = [edit.after for c in later if c.lineage == replica.lineage for edit in c.edits if edit.after]
        used = [*entries, *ours, *replica.retired, *reading.retired]
        minter = cache(lambda: IdMinter(used, workspace.settings.id_range))
        merge = Reconciliation(base, ours, reading, committed, lambda name, parent: minter().mint(name, parent))
        outcome, entries, notes = "merged", merge.merged, notes + merge.notes
    edits = difference(ours, entries)
    proposal = None
    if outcome != "unchanged":
        proposal = Proposal(
            kind="demo" if outcome == "created" and source == read_source(DEMO, ReadOptions()) else "import",
            summary=f"Imported {source.name}",
            edits=edits,
            retired=reading.retired,
            source=source,
            lineage=None if outcome == "merged" else replica.revision + 1,
        )
    report = ImportReport(
        concepts=len(entries),
        edges=sum(len(entry.parents) for entry in entries.values()),
        revision=replica.revision + bool(proposal),
        format=reading.format,
        outcome=outcome,
        added=sum(not edit.before for edit in edits),
        changed=sum(bool(edit.before and edit.after) for edit in edits),
        removed=sum(not edit.after for edit in edits),
        notes=notes,
    )
    return _Plan(proposal, report)

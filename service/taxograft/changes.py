"""What the log is made of."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from taxograft.formats import Edit, Source
from taxograft_models.taxonomy import Entry

type Kind = Literal["demo", "import", "insert", "rename", "move", "add_parent", "remove", "undo"]


@dataclass(frozen=True)
class Receipt:
    """A client's idempotency key, with a digest of the request that it came with."""

    key: str
    digest: str


@dataclass(frozen=True)
class Proposal:
    """A change that is yet to be logged. `lineage` is given only to leave the current one."""

    kind: Kind
    summary: str
    edits: Sequence[Edit]
    retired: frozenset[str] = frozenset()
    source: Source | None = None
    receipt: Receipt | None = None
    lineage: int | None = None

    def after(self, revision: int, lineage: int) -> Change:
        """The change that this is, coming next after that revision."""
        return Change(
            revision=revision + 1,
            lineage=self.lineage or lineage,
            kind=self.kind,
            summary=self.summary,
            time=datetime.now(UTC),
            edit_count=len(self.edits),
            edits=self.edits,
            retired=self.retired,
        )


@dataclass(frozen=True)
class Change:
    """One revision.

    A lineage is one taxonomy through all its versions, numbered by the revision that began it. Importing an
    unrelated file begins another. Source files, retired ids and trained models belong to their lineage, so
    undoing that import brings them all back.
    """

    revision: int
    lineage: int
    kind: Kind
    summary: str
    time: datetime
    edit_count: int
    edits: Sequence[Edit]
    retired: frozenset[str]


def subject(edit: Edit) -> Entry:
    """The concept that `edit` is about, as it was last seen."""
    entry = edit.after or edit.before
    assert entry is not None
    return entry


def difference(old: Mapping[str, Entry], new: Mapping[str, Entry]) -> list[Edit]:
    written = [Edit(old.get(id), entry) for id, entry in new.items() if old.get(id) != entry]
    return written + [Edit(entry, None) for id, entry in old.items() if id not in new]


def net_edits(changes: Iterable[Change]) -> list[Edit]:
    """One edit for each concept that `changes`, taken together, leave different."""
    net: dict[str, Edit] = {}
    for change in changes:
        for edit in change.edits:
            id = subject(edit).id
            net[id] = Edit(net[id].before, edit.after) if id in net else edit
    return [edit for edit in net.values() if edit.before != edit.after]


def by_id(entries: Iterable[Entry]) -> dict[str, Entry]:
    return {entry.id: entry for entry in entries}

"""The taxonomy in memory at one revision, with all that derives from it."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from taxograft.changes import Change, by_id, net_edits, subject
from taxograft.errors import NotFoundError
from taxograft.formats import IdMinter
from taxograft.results import Ref
from taxograft.search import LabelIndex
from taxograft_models.taxonomy import Taxonomy

if TYPE_CHECKING:
    from taxograft_models.bundle import Bundle
    from taxograft_models.runtime import Runtime


@dataclass(frozen=True)
class Models:
    """`name` is that on the shelf, or None for the starter model."""

    name: str | None
    bundle: Bundle
    runtime: Runtime


class Replica:
    """Not thread-safe: `Workspace` says who may touch it."""

    def __init__(self) -> None:
        self.revision = 0
        self.lineage = 0
        self.taxonomy = Taxonomy()
        self.models: Models | None = None
        self.minter: IdMinter | None = None
        self._labels: LabelIndex | None = None
        self._retired: defaultdict[int, set[str]] = defaultdict(set)
        self._demos: set[int] = set()

    @property
    def is_demo(self) -> bool:
        return self.lineage in self._demos

    @property
    def retired(self) -> set[str]:
        """Ids that were ever removed or obsolete."""
        return self._retired[self.lineage]

    @property
    def labels(self) -> LabelIndex:
        self._labels = self._labels or LabelIndex(self.taxonomy)
        return self._labels

    def copy(self) -> Self:
        """The same graph with no models, for long work that must not hold up requests."""
        copy = type(self)()
        copy.revision, copy.lineage, copy.taxonomy = self.revision, self.lineage, Taxonomy(self.taxonomy)
        copy._retired, copy._demos = deepcopy(self._retired), set(self._demos)
        return copy

    def apply(self, changes: Sequence[Change]) -> None:
        """Takes the changes that follow `revision`, in order."""
        if not changes:
            return
        lineage = self.lineage
        for change in changes:
            self._retired[change.lineage] |= change.retired
            if change.lineage == self.lineage:
                self.retired.update(subject(edit).id for edit in change.edits if not edit.after)
            if change.kind == "demo":
                self._demos.add(change.lineage)
            self.revision, self.lineage = change.revision, change.lineage
        edits = net_edits(changes)
        written = [edit.after for edit in edits if edit.after]
        removed = {subject(edit).id for edit in edits if not edit.after}
        if self.lineage != lineage:
            entries = by_id(entry for entry in self.taxonomy if entry.id not in removed) | by_id(written)
            self.taxonomy = Taxonomy(entries.values())
            self.models = self.minter = self._labels = None
            return
        rows = self.taxonomy.apply(written, sorted(removed))
        if self.minter:
            for entry in written:
                self.minter.claim(entry.id)
        if self._labels:
            self._labels.update(rows)
        if rows and self.models:
            try:
                self.models.runtime.update(rows)
            except Exception:
                # The change is durable and in the graph, so its writer must not be told that it failed.
                logging.getLogger(__name__).exception("The models could not take in a change, and will be loaded again")
                self.models = None

    def row(self, id: str) -> int:
        if (row := self.taxonomy.rows.get(id)) is None:
            raise NotFoundError(f"No concept has the id {id!r}. Search by name to find its id.")
        return row

    def ref(self, row: int) -> Ref:
        return Ref(self.taxonomy.ids[row], self.taxonomy.concepts[row].name)

    def path(self, row: int) -> list[str]:
        """Names from a root down to `row`."""
        concepts = self.taxonomy.concepts
        return [concepts[step].name for step in self.taxonomy.path(row)]

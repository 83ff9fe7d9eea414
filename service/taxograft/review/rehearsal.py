"""Insertions tried on a private copy of the taxonomy, so that they can be shown first and committed as one."""

from collections.abc import Sequence
from dataclasses import dataclass

from taxograft.drafts import Insertion
from taxograft.editing import added, propose_insertions
from taxograft.results import Ref
from taxograft.workspace import Workspace
from taxograft_models.taxonomy import Concept


@dataclass(frozen=True)
class Graft:
    """A concept in its place, with the `id` by which later ones may name it. `path` runs down to its first parent."""

    id: str
    concept: Concept
    parents: list[Ref]
    children: list[Ref]
    path: list[str]

    def insertion(self) -> Insertion:
        return Insertion(self.concept, [ref.id for ref in self.parents], [ref.id for ref in self.children], self.id)


class Rehearsal:
    """`revision` is the real one that it starts from."""

    def __init__(self, workspace: Workspace) -> None:
        self.replica = workspace.snapshot()
        workspace.require_taxonomy()
        self.revision = self.replica.revision
        self._id_range = workspace.settings.id_range

    def insert(self, concept: Concept, parents: Sequence[Ref], children: Sequence[Ref]) -> Graft:
        replica = self.replica
        insertion = Insertion(concept, [ref.id for ref in parents], [ref.id for ref in children])
        proposal = propose_insertions(replica, [insertion], self._id_range)
        replica.apply([proposal.after(replica.revision, replica.lineage)])
        (new,) = added(proposal.edits)
        return Graft(new.id, concept, list(parents), list(children), replica.path(replica.row(new.id))[:-1])

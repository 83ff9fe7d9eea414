"""From the marked rows of a review spreadsheet to insertions."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from taxograft.errors import ConflictError, InputError
from taxograft.results import Ref
from taxograft.review.ordering import after_their_needs
from taxograft.review.rehearsal import Graft, Rehearsal
from taxograft.review.sheets import TOP, Mark
from taxograft.search import fold
from taxograft.workspace import Workspace

FAULTS_NAMED = 10


@dataclass(frozen=True)
class Marked:
    """What applying would do at `revision`. `present` names the concepts that already are where they are marked."""

    revision: int
    grafts: list[Graft]
    present: list[str]


def resolve(workspace: Workspace, marks: Sequence[Mark]) -> Marked:
    """Changes nothing. Several marks for one concept give it several parents, which may be other marked concepts."""
    by_concept = defaultdict(list)
    for mark in marks:
        by_concept[fold(mark.concept.name), fold(mark.concept.definition)].append(mark)
    groups = list(by_concept.values())
    marked = {name: at for at, (name, _) in enumerate(by_concept)}
    names = ([fold(end.name) for mark in group for end in (mark.parent, mark.child)] for group in groups)
    needs = [[marked[name] for name in named if name in marked] for named in names]
    taxonomy = _Names(Rehearsal(workspace))
    grafts, present, faults = [], [], []
    for group in (groups[at] for at in after_their_needs(needs)):
        try:
            if graft := taxonomy.insert(group):
                grafts.append(graft)
            else:
                present.append(group[0].concept.name)
        except (InputError, ConflictError) as error:
            faults.append(f"Row {' and '.join(str(mark.row) for mark in group)}: {error}")
    if faults:
        more = [f"And {len(faults) - FAULTS_NAMED:,} more."] if len(faults) > FAULTS_NAMED else []
        raise InputError("\n".join(["Nothing was committed.", *faults[:FAULTS_NAMED], *more]))
    return Marked(taxonomy.rehearsal.revision, grafts, present)


class _Names:
    """The rehearsed taxonomy, addressed as a person does: by name, by id or by both."""

    def __init__(self, rehearsal: Rehearsal) -> None:
        self.rehearsal = rehearsal
        self._replica = rehearsal.replica
        self._ids: defaultdict[str, list[str]] = defaultdict(list)
        for entry in self._replica.taxonomy:
            self._ids[fold(entry.concept.name)].append(entry.id)

    def insert(self, marks: Sequence[Mark]) -> Graft | None:
        concept, taxonomy = marks[0].concept, self._replica.taxonomy
        if not all(mark.parent.id or mark.parent.name for mark in marks):
            raise InputError(f"{concept.name!r} has no parent. Write its name or id, or {TOP}.")
        named = [mark.parent for mark in marks if mark.parent.id or fold(mark.parent.name) != TOP]
        parents = list(dict.fromkeys(self._find(ref, "parent") for ref in named))
        below = [mark.child for mark in marks if mark.child.id or mark.child.name]
        children = list(dict.fromkeys(self._find(ref, "child") for ref in below))
        wanted = {taxonomy.rows[parent.id] for parent in parents}
        for row in (taxonomy.rows[id] for id in self._ids[fold(concept.name)]):
            # A concept that was inserted between them since does not make this one new again.
            above = set(taxonomy.ancestors(row))
            if wanted <= above if wanted else not above:
                return None
            if fold(taxonomy.concepts[row].definition) == fold(concept.definition):
                raise ConflictError(
                    f"{concept.name!r} is already in the taxonomy elsewhere, as {taxonomy.ids[row]!r}. "
                    "Clear the mark, or if this is another sense, give it a definition of its own."
                )
        graft = self.rehearsal.insert(concept, parents, children)
        self._ids[fold(concept.name)].append(graft.id)
        return graft

    def _find(self, given: Ref, column: str) -> Ref:
        """The name checks the id, because a spreadsheet may have turned 01.10 into 1.1, which can be another's id."""
        replica = self._replica
        if (row := replica.taxonomy.rows.get(given.id)) is not None:
            ref = replica.ref(row)
            if not given.name or fold(given.name) == fold(ref.name):
                return ref
            raise InputError(
                f"{column} is {given.name!r}, but {column}_id {given.id!r} is {ref.name!r}. Clear the wrong cell."
            )
        ids = self._ids.get(fold(given.name), [])
        if len(ids) > 1:
            raise InputError(
                f"{len(ids)} concepts are named {given.name!r}. Put {' or '.join(ids[:5])} in {column}_id."
            )
        if not ids:
            what = f"is named {given.name!r}" if given.name else f"has the id {given.id!r}"
            raise InputError(f"no concept {what}. Correct the {column}, or mark it too if it is a candidate.")
        return replica.ref(replica.row(ids[0]))

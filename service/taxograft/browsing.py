"""Looking at the taxonomy and its history."""

import heapq

from taxograft import limits
from taxograft.errors import InputError
from taxograft.replica import Replica
from taxograft.results import ConceptDetails, History, HistoryItem, Listed, Overview, Page, Results
from taxograft.workspace import Workspace


def overview(replica: Replica) -> Overview:
    model = None
    if replica.models:
        bundle = replica.models.bundle
        model = {**bundle.summary, "name": replica.models.name, "trained": bundle.trained, "encoder": bundle.encoder}
    return Overview(replica.revision, len(replica.taxonomy), replica.taxonomy.edge_count, replica.is_demo, model)


def details(replica: Replica, id: str) -> ConceptDetails:
    taxonomy, row = replica.taxonomy, replica.row(id)
    concept = taxonomy.concepts[row]
    return ConceptDetails(
        revision=replica.revision,
        id=id,
        name=concept.name,
        definition=concept.definition,
        synonyms=list(concept.synonyms),
        parents=[replica.ref(parent) for parent in taxonomy.parents[row]],
        children=[replica.ref(child) for child in taxonomy.children[row]],
        path=replica.path(row)[:-1],
    )


def children(replica: Replica, id: str | None, offset: int, limit: int) -> Page:
    _check_page(limit, offset)
    taxonomy = replica.taxonomy
    if id is None:
        rows = [row for row in taxonomy.rows.values() if not taxonomy.parents[row]]
    else:
        rows = taxonomy.children[replica.row(id)]
    first = heapq.nsmallest(offset + limit, rows, key=lambda r: (taxonomy.concepts[r].name.casefold(), taxonomy.ids[r]))
    return Page(replica.revision, len(rows), [_listed(replica, row) for row in first[offset:]])


def search(replica: Replica, query: str, limit: int) -> Results[Listed]:
    _check_page(limit)
    return Results(replica.revision, [_listed(replica, row) for row in replica.labels.search(query, limit)])


def history(workspace: Workspace, before: int | None, limit: int) -> History:
    _check_page(limit)
    with workspace.database.reading() as log:
        revision = log.head().revision
        last = revision if before is None else min(before - 1, revision)
        changes = log.changes(max(last - limit, 0), last, limits.EDITS_PER_HISTORY_ITEM)
    items = [HistoryItem(c.revision, c.kind, c.summary, c.time, c.edit_count, list(c.edits)) for c in changes]
    return History(revision, items[::-1])


def _listed(replica: Replica, row: int) -> Listed:
    ref = replica.ref(row)
    return Listed(ref.id, ref.name, len(replica.taxonomy.children[row]), replica.path(row)[:-1])


def _check_page(limit: int, offset: int = 0) -> None:
    if not 1 <= limit <= limits.MAX_PAGE:
        raise InputError(f"limit is {limit}; it must be from 1 to {limits.MAX_PAGE:,}.")
    if offset < 0:
        raise InputError(f"offset is {offset}; it must not be negative.")

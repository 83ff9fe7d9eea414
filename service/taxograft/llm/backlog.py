"""Describing, in the background, the edges that commits make or change."""

import asyncio
import logging
from collections.abc import Iterator
from itertools import islice

from taxograft import metrics
from taxograft.formats import Edit
from taxograft.llm.cache import Cache
from taxograft.llm.client import Client
from taxograft.llm.describing import Round
from taxograft.results import Edge
from taxograft.workspace import Workspace
from taxograft_models.errors import TaxograftError
from taxograft_models.taxonomy import Taxonomy

POLL_SECONDS = 0.5
LONGEST_RETRY_SECONDS = 60.0
EDGES_PER_ROUND = 200

# A whole file may cost hours or money, so it waits for `taxograft describe`. An undo only brings back earlier edges.
_UNDESCRIBED = ("demo", "import", "undo")

logger = logging.getLogger(__name__)

type _Ends = tuple[str, str]


class Backlog:
    """Reads the log from the latest import on, so a restart loses nothing, and any process's commits are seen."""

    def __init__(self, workspace: Workspace, client: Client, cache: Cache) -> None:
        self._workspace, self._client, self._cache = workspace, client, cache
        self._revision: int | None = None
        # By id, so that an edge that waits out an outage is described as it then is, or not at all if it has gone.
        self._waiting: dict[_Ends, None] = {}

    async def run(self) -> None:
        pause = POLL_SECONDS
        while True:
            try:
                error = await self._describe_some()
            except Exception as failure:
                error = str(failure)
                if not isinstance(failure, TaxograftError):
                    logger.exception("Describing failed")
            metrics.UNDESCRIBED_EDGES.set(len(self._waiting))
            pause = min(2 * pause, LONGEST_RETRY_SECONDS) if error else POLL_SECONDS
            if error:
                logger.warning("New edges will be described later. %s", error, extra={"edges": len(self._waiting)})
            await asyncio.sleep(pause)

    async def _describe_some(self) -> str | None:
        edges = await asyncio.to_thread(self._next_edges)
        metrics.UNDESCRIBED_EDGES.set(len(self._waiting))
        if not edges:
            return None
        round = Round(self._client, self._cache, edges.values())
        # Half the turns stay free for requests, which have someone waiting.
        report = await round.run(max(1, self._client.concurrency // 2))
        for ends, edge in edges.items():
            del self._waiting[ends]
            if edge in round.unsettled:
                self._waiting[ends] = None
        if report.rejected:
            logger.warning("Some new edges have no description", extra={"rejected": report.rejected})
        return report.error

    def _next_edges(self) -> dict[_Ends, Edge]:
        self._read_log()
        if not self._waiting:
            return {}
        edges = {}
        with self._workspace.reading() as replica:
            taxonomy = replica.taxonomy
            for ends in list(islice(self._waiting, EDGES_PER_ROUND)):
                parent, child = map(taxonomy.rows.get, ends)
                if parent is not None and child is not None and parent in taxonomy.parents[child]:
                    edges[ends] = Edge(taxonomy.concepts[parent], taxonomy.concepts[child])
                else:
                    del self._waiting[ends]
        return edges

    def _read_log(self) -> None:
        with self._workspace.reading() as replica:
            latest, lineage = replica.revision, replica.lineage
        if latest in (0, self._revision):
            return
        with self._workspace.database.reading() as log:
            start = log.source_revision(lineage, latest) if self._revision is None else self._revision
            headings = log.changes(start, latest, most_edits=0)
        for heading in headings:
            if heading.kind not in _UNDESCRIBED:
                with self._workspace.database.reading() as log:
                    edits = log.change(heading.revision).edits
                with self._workspace.reading() as replica:
                    self._waiting |= dict.fromkeys(ends for edit in edits for ends in _touched(edit, replica.taxonomy))
        self._revision = latest


def _touched(edit: Edit, taxonomy: Taxonomy) -> Iterator[_Ends]:
    """The concept's new edges, or all of them if its text has changed."""
    before, after = edit.before, edit.after
    if after is None or (row := taxonomy.rows.get(after.id)) is None:
        return
    if before and before.concept == after.concept:
        yield from ((parent, after.id) for parent in after.parents if parent not in before.parents)
    else:
        yield from ((parent, after.id) for parent in after.parents)
        yield from ((after.id, taxonomy.ids[child]) for child in taxonomy.children[row])

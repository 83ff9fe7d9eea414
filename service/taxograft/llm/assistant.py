"""The LLM and its cache behind one thread of their own, so that no wait for them is anyone else's."""

import asyncio
import threading
from collections.abc import Coroutine, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import Any

from taxograft.llm import advice
from taxograft.llm.backlog import Backlog
from taxograft.llm.cache import Cache, Shelf
from taxograft.llm.client import Client
from taxograft.llm.describing import Round
from taxograft.llm.folder_shelf import FolderShelf
from taxograft.placement import Assistance, Expand
from taxograft.results import AssistedPlacement, Description, DescriptionReport, DraftedDefinition, Edge
from taxograft.workspace import Workspace
from taxograft_models.progress import Progress

PROGRESS_SECONDS = 0.1


class Assistant:
    """Safe to share between threads. What a request waits for is a future, which a thread or a loop can await."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        shelf = _shelf(workspace)
        self._client = Client(workspace.settings)
        self._cache = Cache(shelf, self._client.model)
        self._loop = asyncio.new_event_loop()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._thread = threading.Thread(target=self._loop.run_forever, name="llm", daemon=True)
        self._thread.start()
        self._start(self._cache.watch())

    def close(self) -> None:
        asyncio.run_coroutine_threadsafe(self._wind_up(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def describe(self, progress: Progress) -> DescriptionReport:
        self._workspace.require_taxonomy()
        taxonomy = self._workspace.snapshot().taxonomy
        concepts, rows = taxonomy.concepts, taxonomy.rows.values()
        edges = (Edge(concepts[parent], concepts[child]) for child in rows for parent in taxonomy.parents[child])
        round = Round(self._client, self._cache, edges)
        report = self._start(round.run(self._client.concurrency))
        try:
            while True:
                finished = wait([report], PROGRESS_SECONDS).done
                progress("Describing edges", round.done, round.total)
                if finished:
                    return report.result()
        finally:
            report.cancel()

    @contextmanager
    def describing(self) -> Iterator[None]:
        backlog = self._start(Backlog(self._workspace, self._client, self._cache).run())
        try:
            yield
        finally:
            backlog.cancel()

    def cached(self, edges: Sequence[Edge]) -> list[str | None]:
        return self._start(self._cache.read(edges)).result()

    def descriptions_of(self, id: str) -> list[Description]:
        """Of the edges from the concept's parents."""
        with self._workspace.reading() as replica:
            row = replica.row(id)
            links = [advice.link(replica, parent, row) for parent in replica.taxonomy.parents[row]]
        return list(self._start(advice.cached(self._cache, self._client.model, links)).result().values())

    def gathering(self, expand: Expand) -> advice.Gather:
        """The job whose results `advise` takes."""
        return advice.Gather(expand)

    def advise(self, cases: Sequence[advice.Case], wanted: Assistance) -> Future[list[AssistedPlacement]]:
        return self._start(advice.Advice(self._client, self._cache, wanted).on(cases))

    def draft_definition(self, id: str) -> Future[DraftedDefinition]:
        with self._workspace.reading() as replica:
            row = replica.row(id)
            concept, path = replica.taxonomy.concepts[row], replica.path(row)[:-1]
        return self._start(advice.draft(self._client, concept, path, self._workspace.settings.llm_seconds))

    def _start[T](self, work: Coroutine[Any, Any, T]) -> Future[T]:
        async def tracked() -> T:
            task = asyncio.current_task()
            assert task
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
            return await work

        return asyncio.run_coroutine_threadsafe(tracked(), self._loop)

    async def _wind_up(self) -> None:
        for task in self._tasks:
            # A second cancellation would interrupt one that is giving its leases back.
            if not task.cancelling():
                task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._client.close()
        await self._cache.shelf.close()
        await self._loop.shutdown_asyncgens()
        await self._loop.shutdown_default_executor()


def _shelf(workspace: Workspace) -> Shelf:
    if not (url := workspace.settings.redis_url):
        return FolderShelf(workspace.folder)
    from taxograft.llm.redis_shelf import RedisShelf

    return RedisShelf(url.get_secret_value())

"""Describing edges (SS-Mono's augmented descriptions), each once, however many processes set about it."""

import asyncio
from collections import Counter, deque
from collections.abc import Iterable

from taxograft.llm import prompts, replies
from taxograft.llm.cache import Cache
from taxograft.llm.client import Client
from taxograft.llm.errors import CacheError, OutageError, ReplyError
from taxograft.results import DescriptionReport, Edge

# One edge that a server chokes on must not stop the rest, and a dead server must not be asked for each of them.
OUTAGES_IN_A_ROW = 8
LEASED_WAIT_SECONDS = 0.1


class Round:
    """One pass over some edges. `unsettled` holds those that have neither a description nor a rejected reply."""

    def __init__(self, client: Client, cache: Cache, edges: Iterable[Edge]) -> None:
        self._client, self._cache = client, cache
        self.unsettled = dict.fromkeys(edges)
        self.total = len(self.unsettled)
        self._cached = self._described = self._outages = 0
        self._rejections: Counter[str] = Counter()
        self._queue: deque[Edge] = deque()
        self._error: str | None = None

    @property
    def done(self) -> int:
        return self.total - len(self.unsettled)

    async def run(self, workers: int) -> DescriptionReport:
        edges = list(self.unsettled)
        try:
            for edge, text in zip(edges, await self._cache.read(edges), strict=True):
                if text is not None:
                    self._cached += 1
                    del self.unsettled[edge]
        except CacheError as error:
            self._error = str(error)
        else:
            self._queue.extend(self.unsettled)
            async with asyncio.TaskGroup() as group:
                for _ in range(workers):
                    group.create_task(self._work())
        return DescriptionReport(
            edges=self.total,
            cached=self._cached,
            described=self._described,
            rejected=dict(self._rejections),
            left=len(self.unsettled),
            error=self._error,
        )

    async def _work(self) -> None:
        while self._queue and self._outages < OUTAGES_IN_A_ROW:
            edge = self._queue.popleft()
            try:
                if not await self._describe(edge):
                    # Its holder may yet fail or die, so it is looked at again.
                    self._queue.append(edge)
                    await asyncio.sleep(LEASED_WAIT_SECONDS)
                    continue
            except (OutageError, CacheError) as error:
                self._outages += 1
                self._error = str(error)
                continue
            except ReplyError as error:
                self._rejections[str(error)] += 1
            self._outages = 0
            del self.unsettled[edge]

    async def _describe(self, edge: Edge) -> bool:
        """False if another is at it."""
        key, shelf = self._cache.key(edge), self._cache.shelf
        async with self._cache.lease(key) as ours:
            if not ours:
                return False
            # The last holder of the lease may have finished since the round began.
            if await shelf.read([key]) != [None]:
                self._cached += 1
                return True
            prompt = prompts.description(edge.parent, edge.child)
            text = await self._client.ask(prompt, lambda reply: replies.text_about(reply, edge.parent, edge.child))
            await shelf.write(key, text)
            self._described += 1
            return True

"""Where descriptions are kept: by what they are about, so that any taxonomy with the same two concepts finds them."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from hashlib import sha256
from itertools import batched
from secrets import token_hex
from typing import Protocol

import orjson

from taxograft import metrics
from taxograft.llm import prompts
from taxograft.llm.errors import CacheError
from taxograft.results import Edge

KEYS_PER_READ = 500
LEASE_SECONDS = 15.0
PEEK_SECONDS = 0.25
PROBE_SECONDS = 1.0

logger = logging.getLogger(__name__)


class Shelf(Protocol):
    """Each method raises `CacheError` rather than wait for long."""

    async def read(self, keys: Sequence[str]) -> list[str | None]: ...

    async def write(self, key: str, text: str) -> None: ...

    async def hold(self, key: str, owner: str, seconds: float) -> bool:
        """Takes or extends the lease on `key`, unless another owner has it. For 0 seconds, gives it up."""

    async def close(self) -> None: ...


class Cache:
    def __init__(self, shelf: Shelf, model: str) -> None:
        self.shelf = shelf
        self._model = model
        self._answering = True

    def key(self, edge: Edge) -> str:
        digest = sha256(orjson.dumps([self._model, edge.parent, edge.child])).hexdigest()
        return f"taxograft:description:{prompts.DESCRIPTION_VERSION}:{digest}"

    async def read(self, edges: Sequence[Edge]) -> list[str | None]:
        texts: list[str | None] = []
        for batch in batched(edges, KEYS_PER_READ, strict=False):
            texts += await self.shelf.read([self.key(edge) for edge in batch])
        misses = texts.count(None)
        metrics.DESCRIPTION_LOOKUPS.labels("hit").inc(len(texts) - misses)
        metrics.DESCRIPTION_LOOKUPS.labels("miss").inc(misses)
        return texts

    async def peek(self, edges: Sequence[Edge]) -> list[str | None]:
        """A read for a waiting request. After one failure none is tried until `watch` finds the cache answering."""
        if self._answering:
            try:
                async with asyncio.timeout(PEEK_SECONDS):
                    return await self.read(edges)
            except (CacheError, TimeoutError) as error:
                self._note(error)
        metrics.DESCRIPTION_LOOKUPS.labels("unavailable").inc(len(edges))
        raise CacheError("The cache of descriptions is not answering.")

    async def watch(self) -> None:
        """Probes for ever, so that it is seldom a request that finds the cache gone, and never one that retries it."""
        while True:
            await asyncio.sleep(PROBE_SECONDS)
            try:
                async with asyncio.timeout(PEEK_SECONDS):
                    await self.shelf.read(["taxograft:probe"])
                self._note(None)
            except (CacheError, TimeoutError) as error:
                self._note(error)

    def _note(self, error: Exception | None) -> None:
        if error and self._answering:
            logger.warning("Descriptions are left out for now. %s", str(error) or "Their cache is too slow.")
        elif not (error or self._answering):
            logger.info("The cache of descriptions is answering again")
        self._answering = error is None

    @asynccontextmanager
    async def lease(self, key: str) -> AsyncIterator[bool]:
        """Says whether `key` is ours to describe. It is short and renewed, so that a killed process holds none long."""
        owner = token_hex(16)
        if not await self.shelf.hold(key, owner, LEASE_SECONDS):
            yield False
            return

        async def renew() -> None:
            while True:
                await asyncio.sleep(LEASE_SECONDS / 3)
                with suppress(CacheError):
                    await self.shelf.hold(key, owner, LEASE_SECONDS)

        renewal = asyncio.create_task(renew())
        try:
            yield True
        finally:
            renewal.cancel()
            with suppress(CacheError):
                await self.shelf.hold(key, owner, 0)

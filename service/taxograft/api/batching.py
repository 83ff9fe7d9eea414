"""Batching across requests with no timer: whatever has come while the models were busy makes the next batch."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from starlette.requests import ClientDisconnect
from starlette.types import Receive

from taxograft import limits, metrics, placement
from taxograft.errors import NotReadyError, OverloadedError
from taxograft.results import Results
from taxograft.workspace import Workspace
from taxograft_models.taxonomy import Concept


def require_models(workspace: Workspace) -> None:
    if workspace.is_empty:
        raise NotReadyError("There is no taxonomy yet. Upload one with POST /taxonomy/import.")
    if not workspace.is_ready:
        raise NotReadyError("The models are still loading. Try again shortly.")


@dataclass(frozen=True, eq=False)
class _Order:
    job: placement.Job[Any]
    concepts: Sequence[Concept]
    answer: asyncio.Future[Results[Any]]
    arrived: float = field(default_factory=time.perf_counter)


class Batcher:
    """Lives on one event loop, and runs the models on one thread of its own."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._loop = asyncio.get_running_loop()
        self._orders: deque[_Order] = deque()
        self._changed = threading.Condition(threading.Lock())
        self._pending = 0
        self._closed = False
        self._thread = threading.Thread(target=self._work, name="batcher", daemon=True)
        metrics.QUEUED_CONCEPTS.set_function(lambda: self._pending)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._thread.join()

    async def submit[T](self, job: placement.Job[T], concepts: Sequence[Concept], receive: Receive) -> Results[T]:
        """`receive` is that of a request whose body has been read, and so returns only when its client leaves."""
        require_models(self._workspace)
        if self._pending + len(concepts) > limits.QUEUED_CONCEPTS:
            raise OverloadedError(
                f"{self._pending:,} concepts are waiting; the limit is {limits.QUEUED_CONCEPTS:,}. Try again shortly."
            )
        order = _Order(job, concepts, self._loop.create_future())
        # An order that starts at once cannot be withdrawn, so it is spared the cost of a watcher.
        watcher = self._loop.create_task(self._withdraw(order, receive)) if self._pending else None
        self._pending += len(concepts)
        with self._changed:
            self._orders.append(order)
            self._changed.notify()
        try:
            return await order.answer
        finally:
            self._pending -= len(concepts)
            if watcher:
                watcher.cancel()

    async def _withdraw(self, order: _Order, receive: Receive) -> None:
        await receive()
        with self._changed:
            if order in self._orders:
                self._orders.remove(order)
                order.answer.set_exception(ClientDisconnect())

    def _work(self) -> None:
        while batch := self._next_batch():
            now = time.perf_counter()
            for order in batch:
                metrics.QUEUE_SECONDS.observe(now - order.arrived)
            self._run(batch)

    def _run(self, batch: list[_Order]) -> None:
        outcome: Results[Any] | Exception
        try:
            outcome = placement.run(self._workspace, batch[0].job, [c for order in batch for c in order.concepts])
        except Exception as error:
            outcome = error
        if isinstance(outcome, Exception) and len(batch) > 1:
            # One client's input must not fail its neighbours.
            for order in batch:
                self._run([order])
        else:
            self._loop.call_soon_threadsafe(_answer, batch, outcome)

    def _next_batch(self) -> list[_Order]:
        """The oldest order, with those that ask for the same job and still fit."""
        with self._changed:
            self._changed.wait_for(lambda: self._orders or self._closed)
            if self._closed:
                return []
            batch = [self._orders.popleft()]
            room = limits.BATCH_CONCEPTS - len(batch[0].concepts)
            for _ in range(len(self._orders)):
                order = self._orders.popleft()
                if len(order.concepts) <= room and order.job == batch[0].job:
                    batch.append(order)
                    room -= len(order.concepts)
                else:
                    self._orders.append(order)
            return batch


def _answer(batch: list[_Order], outcome: Results[Any] | Exception) -> None:
    stop = 0
    for order in batch:
        start, stop = stop, stop + len(order.concepts)
        if order.answer.done():
            continue
        if isinstance(outcome, Exception):
            order.answer.set_exception(outcome)
        else:
            order.answer.set_result(Results(outcome.revision, outcome.results[start:stop]))

"""Keeping a long-lived process in step with what others commit and train."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from taxograft.workspace import Workspace
from taxograft_models.errors import TaxograftError

POLL_SECONDS = 0.2
RETRY_SECONDS = 1.0
MODEL_RETRY_SECONDS = 15.0

logger = logging.getLogger(__name__)


@contextmanager
def following(workspace: Workspace) -> Iterator[None]:
    """The log and the model have a thread each, since commits must keep arriving while a model loads."""
    stopped, outdated = threading.Event(), threading.Event()

    def follow_log() -> None:
        if workspace.lacks_models(workspace.catch_up()):
            outdated.set()

    def abandon_if_stopped(stage: str, done: int, total: int) -> None:
        if stopped.is_set():
            raise TaxograftError("Stopped while a model was loading.")

    def follow_model() -> None:
        if outdated.is_set():
            outdated.clear()
            workspace.load_models(abandon_if_stopped)

    def repeat(step: Callable[[], None], retry_seconds: float) -> None:
        resume = 0.0
        while not stopped.wait(max(POLL_SECONDS, resume - time.monotonic())):
            try:
                step()
            except Exception as error:
                logger.error("Cannot follow the store: %s", error, exc_info=not isinstance(error, TaxograftError))
                resume = time.monotonic() + retry_seconds

    threads = [
        threading.Thread(target=repeat, args=(follow_log, RETRY_SECONDS), name="follow-log", daemon=True),
        threading.Thread(target=repeat, args=(follow_model, MODEL_RETRY_SECONDS), name="follow-model", daemon=True),
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stopped.set()
        for thread in threads:
            thread.join()

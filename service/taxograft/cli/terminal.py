"""Progress and remarks on standard error, results on standard output."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import orjson
import typer

from taxograft_models.progress import Progress

if TYPE_CHECKING:
    from tqdm import tqdm

LOGGED_SECONDS = 15


def bar(stage: str, total: int | None = None, unit: str = "it") -> tqdm[Any]:
    """Quick work shows none, and one that goes to a file is redrawn seldom."""
    from tqdm import tqdm

    tqdm.set_lock(threading.RLock())  # Its default is a semaphore between processes, which a signal leaks.
    live = sys.stderr.isatty()
    seconds = 0.1 if live else LOGGED_SECONDS
    return tqdm(desc=stage, total=total, unit=unit, delay=0.5 if live else 2, mininterval=seconds, maxinterval=seconds)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    shown: tqdm[Any] | None = None
    showing = None

    def show(stage: str, done: int, total: int) -> None:
        nonlocal shown, showing
        if shown is None or showing != (stage, total) or done < shown.n:
            if shown is not None:
                shown.close()
            shown, showing = bar(stage, total), (stage, total)
        shown.update(done - shown.n)

    try:
        yield show
    finally:
        if shown is not None:
            shown.close()


def say(text: str, *, aside: bool = False) -> None:
    """One line, in which a user's text cannot move the cursor or send the terminal a command."""
    typer.echo("".join(c if c.isprintable() else " " for c in text), err=aside)


def print_json(result: object) -> None:
    typer.echo(orjson.dumps(result))

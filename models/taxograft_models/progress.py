"""How long work reports on itself."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

type Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the steps done and the steps in all. It may raise to abandon the work."""


def silent(stage: str, done: int, total: int) -> None:
    """The `Progress` of a caller who does not watch."""


def tracked[T](steps: Sequence[T], stage: str, progress: Progress) -> Iterator[T]:
    for done, step in enumerate(steps):
        progress(stage, done, len(steps))
        yield step
    if steps:
        progress(stage, len(steps), len(steps))

"""Replacements in a text that leave the rest of it as it was."""

import re
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Splice:
    start: int
    end: int
    text: str = ""


def splice(text: str, splices: Iterable[Splice]) -> str:
    """Insertions at one place keep their order, and deletions may overlap."""
    parts, done = [], 0
    for change in sorted(splices, key=lambda change: (change.start, change.end)):
        parts += [text[done : change.start], change.text]
        done = max(done, change.end)
    return "".join([*parts, text[done:]])


def indentation(text: str, position: int) -> str | None:
    """The blanks that start the line, if nothing else lies before `position` on it."""
    start = position
    while start and text[start - 1] in " \t":
        start -= 1
    return text[start:position] if not start or text[start - 1] in "\r\n" else None


def deletion(text: str, start: int, end: int) -> Splice:
    """Takes the whole line, if nothing else is on it."""
    before, after = indentation(text, start), _LINE_END.match(text, end)
    return Splice(start - len(before), after.end()) if before is not None and after else Splice(start, end)


_LINE_END = re.compile(r"[ \t]*(?:\r\n|\r|\n)")

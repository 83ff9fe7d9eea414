"""The mark that parts the steps of a path."""

from collections import Counter
from collections.abc import Sequence

_SEPARATORS = ("->", "=>", ">>", ">", "»", "›", "→", "::", "|", "/", "\\", ":")


def path_separator(paths: Sequence[str], strict: bool = False) -> str | None:
    """The usual " > ", or else the mark that reveals the most starts that are shared or listed.

    `strict` is for text that may not be paths at all, such as names with a slash in them.
    """
    scores = {}
    for mark in _SEPARATORS:
        marked = [path for path in paths if mark in path]
        separator = f" {mark} " if 2 * sum(f" {mark} " in path for path in marked) > len(marked) else mark
        starts = [start for path in marked if (start := path.rpartition(separator)[0].strip())]
        counts = Counter([*starts, *paths] if starts else ())
        shared = sum(counts[start] > 1 for start in starts)
        common = 4 * len(starts) >= len(paths)
        certain = (common or shared == len(starts)) if separator == " > " else common and 2 * shared >= len(starts)
        # Addresses and prefixed ids hold these marks too, but their starts are few and name no row.
        if mark in "/:" and set(starts).isdisjoint(paths) and (mark == ":" or (strict and len(set(starts)) == 1)):
            continue
        if starts and (certain or (not strict and (common or shared))):
            # A slash in the one root's name gives every path a shared start, but always the same.
            scores[separator] = (separator == " > ", len({start for start in starts if counts[start] > 1}))
    return max(scores, key=scores.__getitem__, default=None)

"""The choice of one language among those that a file's labels come in."""

from collections import Counter
from collections.abc import Iterable

from taxograft.formats.records import Note
from taxograft.formats.sources import FormatError


def primary(tag: str) -> str:
    return tag.lower().replace("_", "-").partition("-")[0]


def choose_language(tags: Iterable[str], wanted: str | None, notes: list[Note]) -> str:
    """`tags` has one item for each label, empty where it is untagged. So is the answer, if untagged labels rule."""
    counts = Counter(tags)
    offered = sorted(filter(None, counts))
    if not offered:
        return ""
    family = [tag for tag in offered if primary(tag) == primary(wanted or "en")]
    if wanted and not family:
        raise FormatError(f"no label is in the language {wanted!r}. Give --language one of {', '.join(offered)}.")
    if wanted and wanted.lower() in family:
        return wanted.lower()
    chosen = max(family or counts, key=lambda tag: (counts[tag], not tag))
    if not wanted and len({primary(tag) for tag in offered} | {primary(chosen)}) > 1:
        used = chosen or "the untagged ones"
        notes.append(Note("file", f"labels come in {', '.join(offered)}; using {used} (--language picks another)"))
    return chosen if wanted or counts[chosen] >= counts[""] or not family else ""


def distance(tag: str, language: str) -> int:
    """0 for the chosen language, 1 for a regional variant, 2 for no tag, and 3 or more for a foreign one."""
    if tag == language:
        return 0
    if not tag:
        return 2
    if primary(tag) == (primary(language) or "en"):
        return 1
    return 3 if primary(tag) == "en" else 4


FOREIGN = 3

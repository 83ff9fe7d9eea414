"""Codes that carry their own hierarchy: 111 under 11, 1.2.3 under 1.2, 11-1011 under 11-1010, 311 under 31-33."""

import re
from collections.abc import Collection, Sequence

_RANGE = re.compile(r"(\d{1,3})\s*[-–]\s*(\d{1,3})")
_CHECK_DIGIT = re.compile(r"(\d{6,})-\d")
_MAX_LENGTH = 64


def span(code: str) -> list[str]:
    """The codes that a range such as 31-33 stands for; empty for any other code."""
    match = _RANGE.fullmatch(code)
    if not match or len(match[1]) != len(match[2]) or len(match[1]) < 2 or match[1] >= match[2]:
        return []
    return [str(number).zfill(len(match[1])) for number in range(int(match[1]), int(match[2]) + 1)]


def is_padded(codes: Collection[str]) -> bool:
    """Whether zeros fill every code to one width, as in 10100000."""
    return len({len(code) for code in codes}) == 1 and any(
        unchecked(code).lower().endswith(("00", "xx")) for code in codes
    )


def unchecked(code: str) -> str:
    match = _CHECK_DIGIT.fullmatch(code)
    return match[1] if match else code


def unpadded(code: str) -> str:
    return unchecked(code).rstrip("0xX").rstrip(".-") or code[:1]


def are_codes(texts: Collection[str]) -> bool:
    """Whether most are one word with a digit in it, as few names are."""
    return 4 * sum(" " not in text and any(map(str.isdigit, text)) for text in texts) >= 3 * len(texts) > 0


def code_parents(codes: Sequence[str]) -> dict[str, str]:
    """For each code that has one, the longest other code that it starts with."""
    padded = is_padded(codes)
    known = set(codes)
    stems = {code: unpadded(code) if padded else _trimmed(code, known) for code in codes}
    owners = {stem: code for code, stem in stems.items()}
    ranges = {code for code in codes if not padded and span(code) and code.partition("-")[0] not in owners}
    owners |= {member: code for code in ranges for member in span(code) if member not in owners}
    # In an outline numbering, 1.10 follows 1.9. In 01.11 under 01.1, the last part grows instead.
    numbering = not padded and _is_numbering(owners)
    parents = {}
    for code, stem in stems.items():
        for end in range(0 if code in ranges else min(len(stem) - 1, _MAX_LENGTH), 0, -1):
            if stem[:end] in owners and not (numbering and stem[end].isalnum() and stem[end - 1].isdigit()):
                parents[code] = owners[stem[:end]]
                break
    return parents


def _trimmed(code: str, known: Collection[str]) -> str:
    """Both "1." and "1.0" stand above "1.1", unless there is a "1"."""
    stem = code.rstrip(".").removesuffix(".0")
    return stem if code.count(".") == 1 and stem not in known else code.rstrip(".")


def _is_numbering(stems: Collection[str]) -> bool:
    parts = [(stem, match) for stem in stems if (match := re.fullmatch(r"(.+[.\-_/:])(\d+)", stem))]
    # Parts of a fixed width, as in 01.0102 under 01.01, are not counted one by one.
    fixed = len({stem.find(".") for stem, _ in parts}) == 1 and any(re.fullmatch(r"0\d+\.0\d+", stem) for stem in stems)
    if fixed or 2 * len(parts) < len(stems):
        return False
    growing = [match for stem, match in parts if stem[:-1] in stems and len(match[2]) > 1]
    counted = sum(f"{match[1]}{int(match[2]) - 1}" in stems for match in growing if match[2][-1] in "01")
    return counted >= 0.9 * sum(match[2][-1] in "01" for match in growing)


def look_hierarchical(codes: Sequence[str]) -> bool:
    if _are_serial(codes) or any("|" in code or ";" in code for code in codes):
        return False
    parents = code_parents(codes)
    if is_padded(codes):
        return len(parents) >= 0.7 * len(codes)
    shortest = min(map(len, codes), default=0)
    orphans = sum(len(code) > shortest + 1 and code not in parents and not span(code) for code in codes)
    return 2 * len(parents) >= len(codes) > 0 and orphans <= 0.1 * len(codes)


def _are_serial(codes: Sequence[str]) -> bool:
    """Serial numbers also start with one another (34 and 342), but only they run on from 339 to 340."""
    known = set(codes)
    matches = (re.fullmatch(r"(.*?)(\d{1,18}0)", code[-_MAX_LENGTH * 4 :]) for code in codes if code.endswith("0"))
    tens = [match for match in matches if match and match[1][:-1] not in known]
    carried = sum(
        any(f"{match[1]}{int(match[2]) - 1:0{width}}" in known for width in (1, len(match[2]))) for match in tens
    )
    return carried > 0.3 * len(tens) and 40 * len(tens) > len(codes)

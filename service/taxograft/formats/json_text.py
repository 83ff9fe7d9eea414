"""JSON read within limits, and written back in the spelling that the file has."""

import json
import re
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

from taxograft.formats.sources import FormatError, check_nesting

_DECODER = json.JSONDecoder(strict=False)
_BLANK = re.compile(r"\s*")
_GAP = re.compile(r"\s*[,:]?\s*")


def load(text: str) -> Any:
    """JSON Lines come as a list."""
    brackets = re.sub(r'[^"\[\]{}]++|"(?:[^"\\]++|\\.?)*+"?', "", text)
    check_nesting(max(accumulate(1 if bracket in "[{" else -1 for bracket in brackets), default=0))
    values, position = [], _skip(_BLANK, text, 0)
    try:
        while position < len(text):
            value, end = _DECODER.raw_decode(text, position)
            values.append(value)
            position = _skip(_BLANK, text, end)
    except ValueError as error:
        raise FormatError(f"this is not valid JSON: {error}. JSON allows no comments or trailing commas.") from error
    return values[0] if len(values) == 1 else values


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position


def respell(text: str, value: Any) -> str:
    """`value` as JSON. What it shares with `text` keeps its spelling, and what is new copies its neighbour's."""
    start = _skip(_BLANK, text, 0)
    old, end = _DECODER.raw_decode(text, start)
    speller = _Speller(text, ascii="\\u" in text and text.isascii())
    if text[end:].strip():
        return speller.container(speller.members(start, keyed=False), value, "", len(text))
    return text[:start] + speller.spell(_Member("", old, start, start, end), value) + text[end:]


@dataclass(frozen=True, slots=True)
class _Member:
    """An item or a key with its value, which lies from `start` to `end`."""

    key: str
    value: Any
    lead: int
    start: int
    end: int


@dataclass(frozen=True)
class _Speller:
    text: str
    ascii: bool

    def dump(self, value: Any) -> str:
        return json.dumps(value, ensure_ascii=self.ascii)

    def members(self, position: int, keyed: bool) -> list[_Member]:
        members = []
        while (position := _skip(_GAP, self.text, position)) < len(self.text) and self.text[position] not in "]}":
            key, start = "", position
            if keyed:
                key, end = _DECODER.raw_decode(self.text, position)
                start = _skip(_GAP, self.text, end)
            value, end = _DECODER.raw_decode(self.text, start)
            members.append(_Member(key, value, position, start, end))
            position = end
        return members

    def spell(self, old: _Member, value: Any) -> str:
        if type(value) is type(old.value) and value == old.value:
            return self.text[old.start : old.end]
        if type(value) is not type(old.value) or not isinstance(value, dict | list) or not value or not old.value:
            return self.dump(value)
        members = self.members(old.start + 1, isinstance(value, dict))
        return self.container(members, value, self.text[old.start : members[0].lead], old.end)

    def container(self, members: list[_Member], value: Any, opening: str, end: int) -> str:
        text = self.text
        gaps = {one.lead: text[one.end : other.lead] for one, other in pairwise(members)}
        usual = next(iter(gaps.values()), "," + (opening[1:] or " "))
        if isinstance(value, dict):
            keyed = {member.key: member for member in members}
            models = [keyed.get(key, members[-1]) for key in value]
            colon = (re.search(r"\s*:\s*$", text[members[0].lead : members[0].start]) or [": "])[0]
            parts = [
                (text[model.lead : model.start] if key in keyed else self.dump(key) + colon) + self.spell(model, item)
                for model, (key, item) in zip(models, value.items(), strict=True)
            ]
        else:
            known = {_identity(member.value): member for member in reversed(members)}
            models = []
            for item in value:
                models.append(known.get(_identity(item)) or (models[-1] if models else members[0]))
            parts = [self.spell(model, item) for model, item in zip(models, value, strict=True)]
        body = "".join(part + gaps.get(model.lead, usual) for model, part in zip(models[:-1], parts, strict=False))
        return opening + body + parts[-1] + text[members[-1].end : end]


def _identity(item: Any) -> str:
    """What tells an item from its siblings even when its lists change."""
    if isinstance(item, dict):
        return repr([value for value in item.values() if not isinstance(value, dict | list)] or item)
    return repr(item)


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def scalar(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bool):
        return str(value).lower()
    # JSON can spell half a character, which no encoding can store.
    return str(value).encode(errors="replace").decode().strip() if isinstance(value, str | int | float) else ""


def typed_like(model: Any, text: str) -> str | int:
    return int(text) if type(model) is int and re.fullmatch(r"0|[1-9][0-9]{0,14}", text) else text

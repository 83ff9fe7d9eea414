"""New ids that look like the ones a taxonomy already has."""

import re
import uuid
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import count

from taxograft.formats import codes
from taxograft.formats.sources import PATH_SEPARATOR, FormatError

_NUMBERED = re.compile(r"(.*?)([0-9]{1,18})([^0-9]*)", re.DOTALL)
_UUID = re.compile(r"(.*)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_NAMESPACE = re.compile(r"(?:\S*[/#:])?")
_MAX_PATTERNED = 300
_MAX_SERIES = 30


class IdMinter:
    """`ids` are all that were ever used. `id_range` holds the first and last number that new ids may bear.

    The same ids and calls give the same answers.
    """

    def __init__(self, ids: Iterable[str], id_range: tuple[int, int] | None = None) -> None:
        self._used = dict.fromkeys(ids)
        self._range = id_range
        self._offers: dict[str | None, Iterator[str]] = {}
        known = [id for id in self._used if len(id) <= _MAX_PATTERNED]
        self._paths = any(id.rpartition(PATH_SEPARATOR)[0] in self._used for id in known)
        self._uuid_prefix = _majority([match[1] for id in known if (match := _UUID.fullmatch(id))], len(known))
        self._namespace = _commonest(match[0] for id in known if (match := _NAMESPACE.match(id)))
        local = [id.removeprefix(self._namespace) for id in known]
        self._joiner = _commonest(match[0] for id in local if (match := re.search(r"[ _-]", id)))
        self._lower = 2 * sum(id == id.lower() for id in local) > len(local)

        # The zeros that pad a number are dropped here and restored by its width.
        self._series: dict[tuple[str, str], list[str]] = {}
        for match in filter(None, map(_NUMBERED.fullmatch, known)):
            self._series.setdefault((match[1], match[3]), []).append(match[2])
        self._main = max(self._series, key=lambda key: len(self._series[key]), default=("", ""))
        sizes = sorted(map(len, self._series.values()), reverse=True)
        self._numbered = 2 * sum(size for size in sizes[:_MAX_SERIES] if size > 1 or len(known) == 1) >= len(known)

        self._padded = codes.is_padded(known)
        self._unchecked = set(map(codes.unchecked, known))
        self._steps: dict[int, str] = {}
        self._coded = not id_range and not self._paths and codes.look_hierarchical(known)
        if self._coded:
            parents = codes.code_parents(known)
            self._steps = {len(self._stem(parent)): self._stem(id)[len(self._stem(parent)) :]
                           for id, parent in reversed(parents.items())}  # fmt: skip
            self._top = min(id for id in known if id not in parents)

    def claim(self, id: str) -> None:
        self._used[id] = None

    def mint(self, name: str, parent: str | None) -> str:
        for id in self._candidates(name, parent):
            if id not in self._used:
                self.claim(id)
                return id
        assert self._range
        raise FormatError(f"Every id from {self._range[0]} to {self._range[1]} is taken. Set a wider range of ids.")

    def _candidates(self, name: str, parent: str | None) -> Iterator[str]:
        if self._range:
            return self._offers.setdefault(None, self._serial(self._main))
        if self._paths:
            return _suffixed(name if parent is None else parent + PATH_SEPARATOR + name, " ")
        if self._coded and (parent is not None or self._top.isdecimal()):
            return self._offers.setdefault(parent, self._below(parent))
        if self._uuid_prefix is not None:
            seed = f"{len(self._used)} {parent} {name}"
            return (f"{self._uuid_prefix}{uuid.uuid5(uuid.NAMESPACE_OID, f'{seed} {n}')}" for n in count())
        if self._numbered and not self._coded:
            series = self._series_for(parent)
            return self._offers.setdefault("\0".join(series), self._serial(series))
        return _suffixed(self._slug(name), self._joiner or "-")

    def _series_for(self, parent: str | None) -> tuple[str, str]:
        """The parent's series (topic_0003 among data_ and format_ ids), unless it is another ontology's."""
        match = _NUMBERED.fullmatch(parent or "")
        if match and (match[1], match[3]) in self._series and match[1].startswith(self._namespace):
            local = match[1].removeprefix(self._namespace)
            if local.islower() and len(self._series[match[1], match[3]]) > 1:
                return match[1], match[3]
        return self._main

    def _serial(self, series: tuple[str, str]) -> Iterator[str]:
        digits = self._series.get(series, [])
        width = int(_commonest(str(len(number)) for number in digits if number.startswith("0")) or 1)
        if self._range:
            numbers: Iterable[int] = range(self._range[0], self._range[1] + 1)
        else:
            # A padded series that has used its highest number goes on in its gaps, to keep its width.
            usual = int(_commonest(str(len(number)) for number in digits) or 1)
            highest = max((int(number) for number in digits if width == 1 or len(number) == width), default=0)
            numbers = count(1 if width > 1 and highest + 1 >= 10**usual else highest + 1)
        yield from (f"{series[0]}{number:0{width}}{series[1]}" for number in numbers)

    def _stem(self, code: str) -> str:
        return codes.unpadded(code) if self._padded else (codes.span(code) or [code])[0].rstrip(".")

    def _below(self, parent: str | None) -> Iterator[str]:
        stem = self._stem(parent or "")
        model = self._steps.get(len(stem)) or _commonest(self._steps.values())
        if parent is None:
            model = self._stem(self._top)
        separator = "" if model[:1].isalnum() else model[:1]
        width = (
            len(model) - len(separator)
            if model.lstrip(separator).startswith("0") or not separator or len(model) > 3
            else 1
        )
        for number in count(1 if parent or self._top.startswith("0") else 10 ** (width - 1)):
            # Past the digits of its level, a code would read as a sibling's child.
            tail = f"{separator}{number:0{width}}" if separator or number < 10**width else f".{number}"
            template = parent or self._top
            if not self._padded:
                yield stem + tail
            elif number % 10:
                lead = template[len(stem) : len(stem) + 1]
                code = stem + ("" if lead.isalnum() or separator else lead) + tail
                code += re.sub(r"\d", "0", template[len(code) :])
                if codes.unchecked(code) not in self._unchecked:
                    yield code

    def _slug(self, name: str) -> str:
        words = re.findall(r"\w+", name) or ["concept"]
        if self._joiner == " ":
            return self._namespace + name
        if self._lower:
            return self._namespace + (self._joiner or "-").join(words).lower()
        return self._namespace + self._joiner.join(word[0].upper() + word[1:] for word in words)


def _suffixed(id: str, joiner: str) -> Iterator[str]:
    yield id
    yield from (f"{id}{joiner}{number}" for number in count(2))


def _commonest(values: Iterable[str]) -> str:
    return next((value for value, _ in Counter(values).most_common(1)), "")


def _majority(values: list[str], total: int) -> str | None:
    return _commonest(values) if 2 * len(values) > total else None

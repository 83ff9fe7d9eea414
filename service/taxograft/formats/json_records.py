"""JSON records: where a file keeps them, and how their values read as text."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from taxograft.formats.grids import Row, join_items, split_items
from taxograft.formats.headers import given_roles, meaning, role_of, tier
from taxograft.formats.json_text import listed, respell, scalar, typed_like
from taxograft.formats.languages import choose_language, distance
from taxograft.formats.records import Note
from taxograft.formats.sources import MAX_CELLS, PATH_SEPARATOR, FormatError, Source

type Node = dict[str, Any]

_PLURAL = re.compile(
    r"(?:sub_?)?(?:nodes|items|categories|groups|classes|families|divisions|sections|industries|topics|terms|concepts?)"
    r"|kids|child|narrower|subs?|sub_?category",
    re.I,
)
_LANGUAGE_KEY = re.compile(r"(?:@|xml:)?(?:lang(?:uage)?(?:_?code)?|locale)", re.I)


def is_record(value: Any, source: Source) -> bool:
    if not isinstance(value, dict):
        return False
    given = {key for keys in given_roles(source.options.columns).values() for key in keys}
    return any(
        (key in given or role_of(key) in ("id", "name", "child", "path") or tier(key))
        and (scalar(item) or _translations(item))
        for key, item in value.items()
    )


def _is_translated(value: Any) -> bool:
    """Whether it maps language tags to texts."""
    if not isinstance(value, dict) or not value:
        return False
    return all(
        key != "id" and len(key.replace("_", "-").partition("-")[0]) == 2 and isinstance(text, str | list)
        for key, text in value.items()
    )


def _tag_key(value: Any) -> str | None:
    """The key of the language, in a list of texts such as [{"lang": "en", "value": "Tea"}]."""
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        return None
    keys = dict.fromkeys(key for item in value for key in item)
    are_records = any(role_of(key) in ("id", "parent", "children") for key in keys)
    return None if are_records else next(filter(_LANGUAGE_KEY.fullmatch, keys), None)


def _translations(value: Any) -> Node:
    """The texts by language, or nothing if the value states no language."""
    texts: Node = {}
    if key := _tag_key(value):
        for item in value:
            texts.setdefault(scalar(item.get(key)), []).append(item.get(_text_key(item)))
    return value if _is_translated(value) else texts


def _text_key(item: Node) -> str:
    return next((key for key in item if role_of(key) in ("name", "definition")), "value")


def members(holder: Any) -> list[Any]:
    """The items of a list, or the records of an object that keeps them by id."""
    return list(holder.values()) if isinstance(holder, dict) else holder


def branches(node: Node, source: Source) -> list[str]:
    """The keys under which a record holds its children."""
    holders = {key: members(item) for key, item in node.items() if isinstance(item, list | dict)}
    nested = [key for key, items in holders.items() if all(isinstance(item, dict) for item in items)]
    keys = [key for key in holders if key in nested or isinstance(node[key], list)]
    if given := given_roles(source.options.columns).get("children"):
        return [key for key in keys if key in given]
    return [key for key in keys if role_of(key) == "children" or (_PLURAL.fullmatch(key) and key in nested)]


def _is_root(value: Any, source: Source) -> bool:
    """A wrapper may have a name too, but its records lie under another key than their own children do."""
    keys = branches(value, source) if is_record(value, source) else []
    children = [item for key in keys for item in members(value[key]) if isinstance(item, dict)]
    return any(role_of(key) == "children" for key in keys) or any(branches(item, source) == keys for item in children)


def find_records(value: Any, source: Source) -> list[Any] | Node | None:
    """The largest list of records, object of records by id, or lone root that lies under nothing but wrappers."""
    if not isinstance(value, dict | list):
        return None
    items = members(value)
    count = sum(is_record(item, source) for item in items)
    # One record under a key is wrapped by it, unless its children are kept by id too.
    keyed = count == len(items) > 0 and (
        count > 1 or any(isinstance(items[0][key], dict) for key in branches(items[0], source))
    )
    if _is_root(value, source) or keyed or (count and isinstance(value, list)):
        return value
    found = [records for item in items if (records := find_records(item, source))]
    return max(found, key=lambda records: len(repr(records)) if len(found) > 1 else 0, default=None)


def top_records(records: list[Any] | Node, source: Source) -> list[Any]:
    return [records] if _is_root(records, source) else members(records)


class Texts:
    """Reads and writes values that may be objects of translations."""

    def __init__(self, nodes: Sequence[Node], source: Source, notes: list[Note]) -> None:
        names = (item for node in nodes for key, item in node.items() if role_of(key) == "name")
        tags = (tag.lower() for item in names for tag in _translations(item))
        self._language = choose_language(tags, source.options.language, notes)

    def items(self, value: Any) -> list[str]:
        if texts := _translations(value):
            value = texts[min(texts, key=lambda tag: distance(tag.lower(), self._language))]
        return [self._item(item) for item in listed(value)]

    def _item(self, item: Any) -> str:
        if isinstance(item, dict):
            return self.read(item if _is_translated(item) else item.get(_reference_key(item)))
        return scalar(item)

    def read(self, value: Any) -> str:
        return "".join(self.items(value)[:1])

    def write_items(self, texts: list[str], model: Any, old: Any = None) -> Any:
        if key := _tag_key(model):
            tag = self._tag(_translations(model))
            others = [item for item in listed(old) if not isinstance(item, dict) or scalar(item.get(key)) != tag]
            return [{key: tag, _text_key(model[0]): text} for text in texts if text] + others
        if _is_translated(model):
            return self._translate(texts, model, old)
        return [self.write(text, next(iter(listed(model)), "")) for text in texts]

    def _tag(self, model: Node) -> str:
        return next((tag for tag in model if tag.lower() == self._language), self._language or "en")

    def _translate(self, value: str | list[str], model: Node, old: Any) -> Node:
        return (old if isinstance(old, dict) else {}) | {self._tag(model): value}

    def write(self, text: str, model: Any, old: Any = None) -> Any:
        if _tag_key(model):
            return self.write_items([text], model, old)
        if _is_translated(model):
            return self._translate([text] if _is_listed(model) else text, model, old)
        if isinstance(model, dict) and model:
            return {(key := _reference_key(model)): typed_like(model.get(key), text)}
        return typed_like(model, text)


def _is_listed(value: Any) -> bool:
    return isinstance(next(iter(value.values())) if _is_translated(value) else value, list)


def _reference_key(value: Node) -> str:
    known = (key for role in ("id", "name") for key in value if role_of(key) == role)
    return next(known, "$oid" if "$oid" in value else "id")


class RecordGrid:
    """Flat records as a table whose header is their keys. Those in an object have its keys as their ids."""

    format = "json"
    movable = True

    def __init__(self, source: Source, value: Any, records: list[Any] | Node, notes: list[Note]) -> None:
        self._source, self._value, self._records = source, value, records
        self._items = members(records)[:]
        nodes = [item if isinstance(item, dict) else {} for item in self._items]
        self._texts = Texts(nodes, source, notes)
        counts = Counter(key for node in nodes for key in node)
        self._keys = [key for key, count in counts.items() if meaning(key) or tier(key) or 2 * count > len(nodes)]
        if len(self._keys) * len(nodes) > MAX_CELLS:
            raise FormatError(f"its records and their keys span more than the limit of {MAX_CELLS:,} cells.")
        self._keyed = isinstance(records, dict) and "id" not in map(role_of, self._keys)
        self._usual = {key for key, count in counts.items() if count == len(nodes)}
        self._models = {key: item for node in nodes for key, item in node.items() if item or item == 0}
        id_model = next((item for key, item in self._models.items() if role_of(key) == "id"), "")
        for key in self._keys:
            if role_of(key) == "parent" and key not in self._models:
                self._models[key] = [id_model] if any(node.get(key) == [] for node in nodes) else id_model
        self._blanks = {key: item for node in nodes for key, item in node.items() if not item}
        self.rows = [self._keys[:], *([self._cell(key, node.get(key)) for key in self._keys] for node in nodes)]
        if self._keyed:
            for row, key in zip(self.rows, ["id", *records], strict=True):
                row.append(key)

    def _cell(self, key: str, value: Any) -> str:
        if not _is_listed(value) or role_of(key) in ("name", "definition"):
            return self._texts.read(value)
        return join_items(self._texts.items(value), PATH_SEPARATOR if role_of(key) == "path" else "|")

    def where(self, index: int) -> str:
        return f"record {index}"

    def write(self, rows: Sequence[Row]) -> bytes:
        keys = self._keys + ["id"] * self._keyed + list(rows[0].cells.values())
        old_keys = list(self._records) if isinstance(self._records, dict) else []
        written: list[tuple[str, Any]] = []
        for row in rows[1:]:
            node = self._items[row.origin - 1]
            cells = {keys[column]: text for column, text in row.cells.items()}
            if row.is_new:
                node = {
                    key: self._blanks.get(key)
                    for key in self._keys
                    if key in cells or (key in self._usual and key in self._blanks and role_of(key))
                }
            id = next((text for key, text in cells.items() if role_of(key) == "id"), "")
            for key, text in cells.items():
                if key != "id" or not self._keyed:
                    node[key] = self._typed(key, text, node.get(key))
            written.append((id if row.is_new or not old_keys else old_keys[row.origin - 1], node))
        self._records.clear()
        if isinstance(self._records, dict):
            self._records.update(written)
        else:
            self._records += [node for _, node in written]
        return self.spell()

    def spell(self) -> bytes:
        return self._source.encode(respell(self._source.text, self._value))

    def _typed(self, key: str, text: str, old: Any) -> Any:
        model = self._models.get(key, self._blanks.get(key))
        if not text:
            return self._blanks.get(key, [] if isinstance(model, list) else None)
        if isinstance(model, list) and not _tag_key(model) and role_of(key) in ("name", "definition"):
            return self._texts.write_items([text], model) + listed(old)[1:]
        items = split_items(text, PATH_SEPARATOR if role_of(key) == "path" else "|")
        if (_is_listed(model) and role_of(key) not in ("name", "definition")) or (
            role_of(key) == "parent" and len(items) > 1
        ):
            return self._texts.write_items(items, model, old)
        return self._texts.write(text, model, old)

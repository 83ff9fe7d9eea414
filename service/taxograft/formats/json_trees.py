"""JSON in which parents hold their children: nested in them, or listed by id."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from taxograft.formats.edits import Delta, Edit, Patch
from taxograft.formats.headers import given_roles, rank_of, role_of, says_obsolete
from taxograft.formats.json_records import Node, Texts, branches, top_records
from taxograft.formats.json_text import listed, respell, scalar
from taxograft.formats.records import NO_PARENT, Note, Record, one_line
from taxograft.formats.sources import PATH_SEPARATOR, FormatError, Source

_KEY = "\0"
_NO_TREE = (
    "found no records with a name and a parent or children, and no tree of names. "
    "Name the keys, such as --columns id=ref,name=caption,parent=up or --columns children=kinds."
)


@dataclass(eq=False)
class _Mention:
    """`item` is a record, or the bare id or name of a child."""

    item: Any
    holder: list[Any]
    parent: str | None


class TreeDocument:
    format = "json"

    def __init__(self, source: Source, value: Any, found: list[Any] | Node) -> None:
        self._source, self._value, self._found = source, value, found
        tops = top_records(found, source)
        self._keyed = isinstance(found, dict) and tops[0] is not found
        self._tops = tops = _with_keys(found) if isinstance(found, dict) and self._keyed else tops
        self._keyed_children = False
        self.records: list[Record] = []
        self.notes: list[Note] = []
        nodes = list(self._nodes(tops))
        self._texts = Texts(nodes, source, self.notes)
        counts = Counter(key for node in nodes for key in node)
        self._keys: dict[str, str] = {}
        for key in sorted(counts, key=lambda key: (2 * counts[key] <= len(nodes), rank_of(key))):
            self._keys.setdefault(role_of(key) or "", key)
        self._keys.pop("", None)
        if self._keyed or self._keyed_children:
            self._keys.setdefault("id", _KEY)
        self._keys |= {role: keys[0] for role, keys in given_roles(source.options.columns).items()}
        if "name" not in self._keys:
            if "id" not in self._keys:
                raise FormatError("its records have no name. Say which key holds it, such as --columns name=caption.")
            self._keys["name"] = self._keys.pop("id")
        # Where children are both nested and listed by id, new ones are nested.
        held = Counter(
            (any(isinstance(item, dict) for item in node[key]), key) for node in nodes for key in branches(node, source)
        )
        self._branch = max(held, key=lambda way: (way[0], held[way]))[1]
        self._models = {key: item for node in nodes for key, item in node.items() if item}
        self._usual = {key for key, count in counts.items() if count == len(nodes)}
        items = [item for node in nodes for key in branches(node, source) for item in node[key]]
        self._reference = next(iter(items), None)
        # Bare children that refer to no record are names.
        ids = {self._text(node, "id") for node in nodes}
        self._bare_names = all(isinstance(item, dict) or (isinstance(item, str) and item not in ids) for item in items)
        # Without ids, children that are listed by name refer to the records of those names.
        names = {self._text(node, "name") for node in tops if isinstance(node, dict)}
        self._by_name = "id" not in self._keys and any(scalar(item) in names for item in items)
        self._mentions: dict[str, list[_Mention]] = defaultdict(list)
        self._read(tops, None, ())
        declared = {id for id, mentions in self._mentions.items() if any(isinstance(m.item, dict) for m in mentions)}
        if "id" in self._keys and not self._bare_names:
            for record in self.records:
                if record.id not in declared:
                    self.notes.append(Note(record.where, f"the child {record.id} has no record; it is left out"))
            self.records = [record for record in self.records if record.id in declared]
        self._flat = any({m.parent is None for m in mentions} == {True, False} for mentions in self._mentions.values())

    def _nodes(self, items: list[Any]) -> Iterator[Node]:
        for item in items:
            if isinstance(item, dict):
                yield item
                for key in branches(item, self._source):
                    if isinstance(item[key], dict):
                        item[key], self._keyed_children = _with_keys(item[key]), True
                    yield from self._nodes(item[key])

    def _text(self, node: Node, role: str) -> str:
        return self._texts.read(node.get(self._keys.get(role, "")))

    def _read(self, holder: list[Any], parent: str | None, path: tuple[str, ...]) -> None:
        has_ids = "id" in self._keys
        for item in holder:
            node = item if isinstance(item, dict) else {self._keys["id" if has_ids else "name"]: item}
            if has_ids and self._bare_names and node is not item:
                node = {self._keys["id"]: f"{parent}{PATH_SEPARATOR}{item}", self._keys["name"]: item}
            name = one_line(self._text(node, "name"))
            id = (
                self._text(node, "id")
                if has_ids
                else name and (name if self._by_name else PATH_SEPARATOR.join((*path, name)))
            )
            keys = branches(node, self._source)
            if not id and name and (parent or not keys):
                self.notes.append(Note(parent or "file", f"{name!r} has no id; its name is used as its id"))
                id = name
            if not id and isinstance(item, dict) and (parent or not name):
                self.notes.append(Note(parent or "file", "a record has no name or id; only its children are kept"))
            if id:
                stated = self._texts.items(node.get(self._keys.get("parent", ""))) if has_ids else []
                parents = [parent] if parent else [other for other in stated if other.lower() not in NO_PARENT]
                synonyms = self._texts.items(node.get(self._keys.get("synonyms", "")))
                obsolete = any(says_obsolete(role, self._text(node, role)) for role in ("obsolete", "status"))
                self.records.append(Record(id, id, name, self._text(node, "definition"), synonyms, parents, obsolete))
                self._mentions[id].append(_Mention(item, holder, parent))
            for key in keys:
                self._read(node[key], id or parent, (*path, name) if id else path)

    def patch(self, delta: Delta) -> Patch:
        edits = list(delta.edits.values())
        self._delta = delta
        self._homes: dict[str, Node] = {}
        for edit in edits:
            self._write(edit)
        for edit in edits:
            self._relink(edit)
        tops: Any = self._tops
        for node in list(self._nodes(tops)) if self._keyed_children else ():
            node.update({key: self._by_key(node[key]) for key in branches(node, self._source)})
        if self._keyed:
            tops = self._by_key(tops)
        elif isinstance(self._found, dict) and len(tops) == 1:
            tops = tops[0]
        value = _replaced(self._value, self._found, tops)
        ids = () if "id" in self._keys else delta.new
        if not self._by_name and (twice := next((id for id in ids if len(delta.new[id].parents) > 1), None)):
            raise FormatError(f"{delta.name(twice)!r} has several parents, which records without ids cannot show")
        aliases = {id: delta.name(id) if self._by_name else delta.path(id) for id in ids}
        holds = ("definition" in self._keys, "synonyms" in self._keys)
        return Patch(self._source.encode(respell(self._source.text, value)), aliases, *holds)

    def _by_key(self, nodes: list[Node]) -> Node:
        return {node.pop(_KEY, None) or self._text(node, "id"): node for node in nodes}

    def _home(self, id: str) -> Node:
        """The fullest record of a concept. A bare name becomes one."""
        if id not in self._homes:
            mention = max(
                self._mentions[id], key=lambda m: len(m.item) if isinstance(m.item, dict) else 0, default=None
            )
            if mention and isinstance(mention.item, dict):
                self._homes[id] = mention.item
            else:
                self._homes[id] = self._stub(id) | ({self._branch: []} if self._branch in self._usual else {})
                if mention:
                    mention.holder[_place(mention)] = mention.item = self._homes[id]
        return self._homes[id]

    def _set(self, node: Node, role: str, value: str | list[str]) -> None:
        if key := self._keys.get(role):
            model = self._models.get(key)
            if isinstance(value, str):
                node[key] = self._texts.write(value, model, node.get(key))
            else:
                items = self._texts.write_items(value, model, node.get(key))
                several = isinstance(model, list) or len(items) > 1 or role == "synonyms"
                node[key] = items if several else next(iter(items), None)

    def _stub(self, id: str) -> Node:
        node: Node = {}
        self._set(node, "id", id)
        self._set(node, "name", self._delta.name(id))
        return node

    def _write(self, edit: Edit) -> None:
        if not edit.after:
            return
        home = self._home(edit.id)
        for mention in self._mentions[edit.id] if edit.old.name != edit.new.name else ():
            if isinstance(mention.item, dict) and (mention.item is home or self._keys["name"] in mention.item):
                self._set(mention.item, "name", edit.new.name)
            elif self._by_name:
                mention.holder[_place(mention)] = mention.item = edit.new.name
        if edit.old.definition != edit.new.definition:
            self._set(home, "definition", edit.new.definition)
        if edit.old.synonyms != edit.new.synonyms:
            self._set(home, "synonyms", list(edit.new.synonyms))
        for node in [home, *(m.item for m in self._mentions[edit.id] if isinstance(m.item, dict))]:
            if (edit.linked or edit.unlinked) and (self._keys.get("parent") in node or not edit.before):
                self._set(node, "parent", list(edit.after.parents))

    def _children(self, id: str) -> list[Any]:
        home = self._home(id)
        keys = branches(home, self._source)
        key = keys[0] if keys and self._branch not in keys else self._branch
        if not isinstance(home.get(key), list):
            home[key] = []
        return home[key]

    def _relink(self, edit: Edit) -> None:
        parents = edit.after.parents if edit.after else ()
        stays_on_top = bool(edit.after) and (self._flat or not parents)
        staying = []
        for mention in self._mentions[edit.id]:
            if (
                mention.parent in parents
                or (mention.parent is None and stays_on_top)
                or (edit.after and mention.parent and mention.parent not in edit.unlinked)
            ):
                staying.append(mention)
            else:
                del mention.holder[_place(mention)]
        if not edit.after:
            return
        home = self._home(edit.id)
        placed = any(mention.item is home for mention in staying)
        holders = [self._children(parent) for parent in edit.linked]
        if not placed and stays_on_top:
            beside = (m.holder for parent in parents for m in self._mentions[parent] if m.parent is None)
            next(beside, self._top_holder()).append(home)
        elif not placed and holders:
            holders.pop(0).append(home)
        elif not placed:
            staying[0].holder[_place(staying[0])] = home
        for holder in holders:
            name = edit.new.name if self._by_name else edit.id
            holder.append(
                self._stub(edit.id)
                if isinstance(self._reference, dict) or not self._flat
                else self._texts.write(name, self._reference)
            )

    def _top_holder(self) -> list[Any]:
        return next(m.holder for mentions in self._mentions.values() for m in mentions if m.parent is None)


def _with_keys(records: Node) -> list[Node]:
    """Records that are kept by id borrow their keys as ids until they are written."""
    for key, node in records.items():
        node[_KEY] = key
    return list(records.values())


def _place(mention: _Mention) -> int:
    return next(n for n, item in enumerate(mention.holder) if item is mention.item)


def _replaced(value: Any, old: Any, new: Any) -> Any:
    if value is old or not isinstance(value, dict | list):
        return new if value is old else value
    if isinstance(value, list):
        return [_replaced(item, old, new) for item in value]
    return {key: _replaced(item, old, new) for key, item in value.items()}


class NameTreeDocument:
    """Nothing but names: objects whose keys are concepts, with lists of names for the last level."""

    format = "json"

    def __init__(self, source: Source, value: Any) -> None:
        self._source, self._value = source, value
        self.notes: list[Note] = []
        self._values: dict[str, Any] = {}
        # In a map from each parent to its children, names are ids, unless two levels only repeat a name like "Other".
        lists = list(value.values()) if isinstance(value, dict) else [None]
        names = [item for items in lists for item in (items if isinstance(items, list) else [None])]
        self._by_name = all(isinstance(name, str) for name in names) and (
            len(set(names)) == len(names) or any(name in value for name in names)
        )
        self.records = list(self._read(value, None))
        if not any(record.parents for record in self.records):
            raise FormatError(_NO_TREE)

    def _read(self, value: Any, parent: str | None) -> Iterator[Record]:
        for item in listed(value):
            for name, below in item.items() if isinstance(item, dict) else [(item, None)]:
                if not isinstance(name, str) or (below and not isinstance(below, dict | list)):
                    raise FormatError(_NO_TREE)
                id = ("" if self._by_name or not parent else parent + PATH_SEPARATOR) + one_line(name)
                self._values[id] = below
                yield Record(id, id, name, parents=[parent] if parent else [])
                yield from self._read(below or None, id)

    def patch(self, delta: Delta) -> Patch:
        children: dict[str | None, list[str]] = defaultdict(list)
        for id in dict.fromkeys([*filter(delta.new.__contains__, delta.old), *delta.new]):
            parents = delta.new[id].parents
            if len(parents) > 1 and not self._by_name:
                raise FormatError(f"{delta.name(id)!r} has several parents, which a tree of names cannot show")
            for parent in parents or [None]:
                children[parent].append(id)
        leaf = next((value for value in self._values.values() if value in ({}, [])), None)

        def build(id: str | None, old: Any) -> Any:
            if not children[id]:
                return type(old)() if old is not None else leaf
            if isinstance(old, list):
                return [
                    {delta.name(c): build(c, self._values.get(c, []))} if children[c] else delta.name(c)
                    for c in children[id]
                ]
            return {delta.name(child): build(child, self._values.get(child)) for child in children[id]}

        if self._by_name:
            keys = [id for id in dict.fromkeys([*self._value, *delta.new]) if id in delta.new]
            keys = [id for id in keys if id in self._value or children[id] or not delta.new[id].parents]
            value = {delta.name(id): list(map(delta.name, children[id])) for id in keys}
        else:
            value = build(None, self._value)
        aliases = {id: delta.name(id) if self._by_name else delta.path(id) for id in delta.new}
        return Patch(self._source.encode(respell(self._source.text, value)), aliases, False, False)

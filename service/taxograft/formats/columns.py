"""Which row of a table is its header, and what each column holds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

from taxograft.formats import codes
from taxograft.formats.grids import carry, cell, indent, split_items
from taxograft.formats.headers import (
    HEAD_ROWS,
    Meaning,
    Rows,
    count_title_rows,
    find_header,
    given_roles,
    meaning,
    tier,
)
from taxograft.formats.languages import choose_language, distance
from taxograft.formats.paths import path_separator
from taxograft.formats.records import NO_PARENT, Note
from taxograft.formats.sources import FormatError, ReadOptions

_HIERARCHIES = {"parent", "level", "path", "code", "depth"}


@dataclass(frozen=True)
class Level:
    name: int
    id: int | None = None
    definition: int | None = None


@dataclass(frozen=True)
class Columns:
    """Numbers from 0. The hierarchy comes from the first that is set of parents, path, levels, code and depth.

    Where `depth` is the column of names, their indentation gives it.
    """

    header: int = -1
    title_rows: int = 0
    id: int | None = None
    name: int | None = None
    definition: int | None = None
    synonyms: int | None = None
    parents: tuple[int, ...] = ()
    parent_name: int | None = None
    path: int | None = None
    levels: tuple[Level, ...] = ()
    code: int | None = None
    override: int | None = None
    depth: int | None = None
    obsolete: int | None = None
    status: int | None = None

    @property
    def used(self) -> set[int]:
        single = [getattr(self, field.name) for field in fields(self)[2:]]
        levels = [n for level in self.levels for n in (level.id, level.name, level.definition)]
        return {n for n in (*single, *self.parents, *levels) if isinstance(n, int)}

    @property
    def start(self) -> int:
        return max(self.header + 1, self.title_rows)

    @property
    def layout(self) -> str | None:
        if self.parents:
            return "parents"
        if self.path is not None or self.levels:
            return "paths"
        return "codes" if self.code is not None else "depths" if self.depth is not None else None


def find_columns(rows: Rows, options: ReadOptions, notes: list[Note]) -> Columns:
    given = given_roles(options.columns)
    wanted = {column.casefold() for columns in given.values() for column in columns if not column.isdecimal()}
    header = find_header(rows)
    if wanted:
        heads = enumerate(rows[:HEAD_ROWS])
        header = next((n for n, row in heads if wanted <= {text.strip().casefold() for text in row}), None)
        if header is None:
            raise FormatError(f"--columns names {', '.join(sorted(wanted))}, but no header has them all. {_seen(rows)}")
    titles = 0 if wanted else count_title_rows(rows, header)
    if header is None or titles:
        columns = Columns(title_rows=titles)
        notes += [Note("file", f"{row[0].strip()[:40]!r} is read as a title") for row in rows[:titles] if any(row)]
    else:
        columns = named_columns(rows, header, options.language, notes)
    columns = _apply(columns, given, rows)
    body = [row for row in rows[columns.start :] if any(row)]
    if not body:
        raise FormatError("the table holds no concepts.")
    if not given.keys() & _HIERARCHIES:
        columns = _doubt_levels(columns, rows, body, notes)
    if not columns.layout or (columns.layout == "depths" and "depth" not in given):
        # Footers and other stray rows lack a name, and would blur what the columns look like.
        columns = _infer(columns, [row for row in body if cell(row, columns.name)] or body, notes)
    if columns.parents and "id" not in given:
        columns = _follow_references(columns, body)
    pathless = columns.path is None and not columns.levels
    if columns.name is None and (pathless or _has_coded_levels(columns, body)):
        columns = _guess_name(columns, body, notes)
    if not columns.layout or (columns.id is None and columns.name is None and pathless):
        raise FormatError(
            f"found no parent, level, path or code column beside a name column. {_seen(rows)} "
            "Say which is which, such as --columns id=1,name=2,parent=3 or --columns level=Group,level=Item."
        )
    if columns.name is None and pathless:
        columns = replace(columns, id=None, name=columns.id)
    _note_unread(columns, rows, body, notes)
    return columns


def _note_unread(columns: Columns, rows: Rows, body: Rows, notes: list[Note]) -> None:
    """A level or a parent under an unknown header would otherwise be lost without a word."""
    headers = enumerate(rows[columns.header][:HEAD_ROWS] if columns.header >= 0 else ())
    unread = [text.strip()[:30] for n, text in headers if n not in columns.used and text.strip() and _values(body, n)]
    if unread:
        notes.append(Note("file", f"not read, but kept on export: {', '.join(unread)} (--columns gives them a role)"))


def _seen(rows: Rows) -> str:
    index = find_header(rows)
    row = next((row for row in rows[index or 0 :] if any(row)), [])
    return f"The table starts with: {', '.join(text.strip()[:30] for text in row[:12] if text.strip()) or 'nothing'}."


def named_columns(rows: Rows, header: int, language: str | None, notes: list[Note]) -> Columns:
    levels = _levels(rows[header])
    # Each level's own columns, and lists of keywords, say nothing of the row as a whole. The last level's text does.
    stems = [t.stem for level in levels if (t := tier(rows[header][level.name]))]
    taken = {level.name for level in levels} | {
        n
        for n, text in enumerate(rows[header] if levels else ())
        if ((t := tier(text)) and t.stem in (stems[:-1] if t.part == "text" else stems))
        or text.strip().lower() in ("keywords", "tags")
    }
    meanings = {n: found for n, text in enumerate(rows[header]) if (found := meaning(text))}
    tags = [found.language for found in meanings.values() if found.role == "name"]
    tags = tags or [found.language for found in meanings.values() if found.role == "definition"]
    chosen = choose_language(tags, language, notes)

    def order(found: Meaning) -> tuple[int, int]:
        return distance(found.language, chosen) if found.language or found.role == "name" else 0, found.rank

    def best(*roles: str) -> int | None:
        free = [n for n, found in meanings.items() if found.role in roles and n not in taken]
        return min(free, key=lambda n: order(meanings[n]), default=None)

    parent, parent_name = best("parent"), best("parent name")
    if parent is None:
        parent, parent_name = parent_name, None
    if parent is not None and best("name", "child") is None:
        # Beside a parent column, "Category" and "Subcategory" are no levels.
        levels, taken = (levels, taken) if any((t := tier(text)) and t.number for text in rows[header]) else ((), set())
    numbered = parent is not None and rows[header][parent].strip()[-1:].isdigit()
    parents = tuple(n for n in meanings if n == parent or (numbered and meanings[n] == meanings[parent or 0]))
    name = best("child") if best("name") is None and parents else best("name")
    if parent_name is None and best("id") is not None and parent is not None:
        bare = [n for n, found in meanings.items() if found.role == "parent" and found.rank > meanings[parent].rank]
        parent_name = bare[0] if bare else None
    return Columns(
        header=header,
        id=best("id"),
        name=name,
        definition=best("definition"),
        synonyms=best("synonyms"),
        parents=parents,
        parent_name=parent_name,
        path=best("path"),
        # A row's own definition is that of its last level.
        levels=tuple(replace(x, definition=None) if x.definition == best("definition") else x for x in levels),
        code=None if best("override") is None else best("id"),
        override=best("override"),
        depth=best("depth"),
        obsolete=best("obsolete"),
        status=best("status"),
    )


def _levels(header: Sequence[str]) -> tuple[Level, ...]:
    tiers = {n: found for n, text in enumerate(header) if (found := tier(text))}
    numbered = {n: found for n, found in tiers.items() if found.number is not None}
    if numbered:
        # "Category, Subcategory 1, Subcategory 2" begins without a number.
        first = min(numbered)
        tiers = {n: t for n, t in tiers.items() if n in numbered or (n < first and "sub" in numbered[first].stem)}
    stems: dict[str, dict[str, list[int]]] = {}
    for column, found in tiers.items():
        stems.setdefault(found.stem, {"id": [], "name": [], "text": []})[found.part].append(column)
    levels = []
    # A number or "sub" tells a level's depth wherever its column stands; other ranks go from left to right.
    kin = len({re.sub(r"sub ?| \d+", "", stem) for stem in stems}) == 1
    depths = {t.stem: (t.stem.count("sub"), t.number or 0) if kin else (0, 0) for t in tiers.values()}
    for parts in map(stems.__getitem__, sorted(stems, key=depths.__getitem__)):
        # In "Segment, Segment Title" the bare word holds the code.
        ids = parts["id"] or (parts["name"][:1] if len(parts["name"]) > 1 else [])
        if names := [n for n in parts["name"] + parts["text"] if n not in ids]:
            definition = next((n for n in parts["text"] if n != names[0]), None)
            levels.append(Level(names[0], ids[0] if ids else None, definition))
        elif ids and numbered:
            levels.append(Level(ids[0]))
    # A heading may span a level's code and its name.
    if levels and all(
        level.id is None and level.name + 1 < len(header) and not header[level.name + 1].strip() for level in levels
    ):
        levels = [Level(level.name + 1, level.name) for level in levels]
    return tuple(levels) if len(levels) > 1 else ()


def _apply(columns: Columns, given: dict[str, list[str]], rows: Rows) -> Columns:
    header = [text.strip().casefold() for text in rows[columns.header]] if columns.header >= 0 else []
    width = max(map(len, rows), default=0)

    def find(column: str) -> int:
        if column.isdecimal() and not (len(column) < 6 and 1 <= int(column) <= width):
            raise FormatError(f"--columns names column {column}, but the columns go from 1 to {width}.")
        return int(column) - 1 if column.isdecimal() else header.index(column.casefold())

    found = {role: [find(column) for column in names] for role, names in given.items()}
    used = {column for numbers in found.values() for column in numbers}

    def pick(role: str, named: int | None) -> int | None:
        return found[role][0] if role in found else None if named in used else named

    if found.keys() & _HIERARCHIES:
        columns = replace(columns, parents=(), parent_name=None, path=None, levels=(), code=None, depth=None)
    return replace(
        columns,
        id=pick("code", pick("id", columns.id)),
        name=pick("name", columns.name),
        definition=pick("definition", columns.definition),
        synonyms=pick("synonyms", columns.synonyms),
        parents=tuple(found.get("parent", columns.parents)),
        path=pick("path", columns.path),
        levels=tuple(map(Level, found["level"])) if "level" in found else columns.levels,
        code=pick("code", columns.code),
        depth=pick("depth", columns.depth),
    )


def _values(rows: Rows, column: int | None) -> list[str]:
    return [text for row in rows if (text := cell(row, column))]


def _has_coded_levels(columns: Columns, rows: Rows) -> bool:
    return codes.are_codes([text for level in columns.levels for text in _values(rows, level.name)])


def _doubt_levels(columns: Columns, rows: Rows, body: Rows, notes: list[Note]) -> Columns:
    """Headers such as Type, Group and Order may name levels, in either order, or mere attributes."""
    if columns.layout != "paths" or not columns.levels:
        return columns
    first, last = (_values(body, columns.levels[n].name) for n in (0, -1))
    headers = [rows[columns.header][level.name].strip() or f"column {level.name + 1}" for level in columns.levels]
    numbered = all(re.search(r"\d", text) for text in headers)
    if not numbered and len(last) == len(body) and len(set(first)) > len(set(last)):
        columns, headers = replace(columns, levels=columns.levels[::-1]), headers[::-1]
    if 3 * sum(not text.isdecimal() for text in _values(body, columns.name)) < len(body):
        # It holds counts, or the name of the whole set.
        columns = replace(columns, name=None)
    if columns.name is None and all(level.id is not None for level in columns.levels):
        # The levels' ids serve every concept, and a key of the row serves only some.
        columns = replace(columns, id=None)
    if any(re.search(r"\d|sub", text.lower()) for text in headers):
        return columns
    numeric = any((texts := _values(body, level.name)) and all(map(str.isdecimal, texts)) for level in columns.levels)
    if (numeric and (columns.id is not None or not _has_coded_levels(columns, body))) or (
        columns.name is not None and codes.look_hierarchical(_values(body, columns.id))
    ):
        return replace(columns, levels=())
    notes.append(Note("file", f"the columns {', '.join(headers)} are read as levels (--columns overrides this)"))
    return columns


def _follow_references(columns: Columns, rows: Rows) -> Columns:
    """The ids are in the column that the parents refer to, whatever it is called."""
    stated = (item for text in _values(rows, columns.parents[0]) for item in split_items(text))
    references = {item for item in stated if item.lower() not in NO_PARENT}

    def holds(column: int | None) -> bool:
        return 2 * len(references.intersection(_values(rows, column))) > len(references)

    if not references or holds(columns.id) or holds(columns.name):
        return columns
    others = (n for n in range(min(len(rows[0]), HEAD_ROWS)) if n not in (*columns.parents, columns.parent_name))
    id = next((n for n in others if holds(n) and len(set(_values(rows, n))) >= 0.9 * len(rows)), columns.id)
    return replace(columns, id=id, synonyms=None if columns.synonyms == id else columns.synonyms)


def _guess_name(columns: Columns, rows: Rows, notes: list[Note]) -> Columns:
    """The first free column of varied words, unless the descriptions are briefer and so are the names."""
    described = sum(map(len, _values(rows, columns.definition)))
    for n in range(min(max(map(len, rows)), HEAD_ROWS)):
        texts = [] if n in columns.used else _values(rows, n)
        worded = {text for text in texts if re.search(r"[^\W\d]", text) and not codes.are_codes([text])}
        if 2 * len(worded) > len(rows) and not (columns.id is not None and 0 < described < sum(map(len, texts))):
            notes.append(Note("file", f"no header says name; column {n + 1} is used (--columns overrides this)"))
            return replace(columns, name=n)
    if columns.definition is not None and (columns.id is not None or columns.levels):
        return replace(columns, name=columns.definition, definition=None)
    return columns


def _infer(columns: Columns, rows: Rows, notes: list[Note]) -> Columns:
    """Finds the hierarchy from the cells themselves, where the headers do not name it."""
    width = min(max((n + 1 for row in rows for n, text in enumerate(row) if text.strip()), default=0), HEAD_ROWS)
    values = [_values(rows, n) for n in range(width)]
    keys = [n for n in range(width) if len(set(values[n])) == len(values[n]) >= 0.9 * len(rows)]
    first = columns.title_rows
    bare = columns.header < 0 and columns.id is None and columns.name is None
    if bare and keys[:1] == [0] and width > 1 and all(" " not in text for text in values[0][1:]):
        # Ids hold digits; a first row without any is a header in unknown words.
        digits = [any(map(str.isdigit, text)) for text in values[0]]
        if 2 * sum(digits) > len(digits):
            columns = replace(columns, id=0, name=1, header=-1 if digits[0] else first)

    def found(how: str, result: Columns) -> Columns:
        notes.append(Note("file", f"no header names the hierarchy; {how} (--columns overrides this)"))
        return result

    for n in range(width):
        if n != columns.definition and (n != columns.id or width == 1) and path_separator(values[n], strict=True):
            if "://" in values[n][0] or (columns.header < 0 and len({len(row) for row in rows}) > 1):
                continue
            name = None if columns.name == n else columns.name
            return found(f"column {n + 1} is read as paths", replace(columns, path=n, name=name))
    start = int(columns.id == 0)
    levels = tuple(map(Level, range(start, width)))
    if bare and len(levels) > 1 and _list_their_parents(rows, levels):
        # A first row that is full, and shares its root with no other, is a header in unknown words.
        headed = all(cell(rows[0], n) for n in range(width)) and values[start].count(values[start][0]) == 1
        levelled = replace(columns, header=first if headed else columns.header, name=None, levels=levels)
        return found(f"columns {start + 1} to {width} are read as levels", levelled)
    for n in dict.fromkeys(keys if columns.id is None else [columns.id, *keys]):
        if n >= width or n == columns.name or (columns.id is None and not codes.are_codes(values[n])):
            continue
        if width > 1 and codes.look_hierarchical(list(dict.fromkeys(values[n]))) and _fits_depths(columns, rows, n):
            return replace(columns, code=n, id=n)
    if columns.depth is not None:
        return columns
    for n in range(width) if columns.name is None else [columns.name]:
        indents = [len(indent(row, n)) for row in rows if cell(row, n)]
        if indents and 3 * sum(length > indents[0] for length in indents) >= len(rows):
            return found(f"the indentation of column {n + 1} is read as depths", replace(columns, name=n, depth=n))
    key = columns.id if columns.id is not None else columns.name
    known = set(values[key]) if key is not None and key < width else set()
    for n in set(range(width)) - {key, columns.name}:
        if bare and values[n] and sum(text in known for text in values[n]) >= 0.75 * len(values[n]):
            name = 2 if n == 1 and width > 2 else columns.name
            return found(f"column {n + 1} is read as parents", replace(columns, parents=(n,), name=name))
    if width in (2, 3) and (columns.id is None or bare) and set(values[-2]) & set(values[-1]):
        # Children outnumber their parents.
        parent, child = sorted((width - 2, width - 1), key=lambda n: len(set(values[n])))
        if len(set(values[parent])) < len(set(values[child])):
            edges = Columns(columns.header, first, name=child, parents=(parent,))
            return found(f"column {parent + 1} is read as the parents of column {child + 1}", edges)
    return columns


def _fits_depths(columns: Columns, rows: Rows, code: int) -> bool:
    """Stated levels outrank codes that some rows lack, or that put a row under its equal."""
    depths = {cell(row, code): re.sub(r"\D", "", cell(row, columns.depth)).zfill(6) for row in rows}
    if len(set(depths.values())) == 1:
        return True
    links = codes.code_parents(list(filter(None, depths))).items()
    faults = sum(not cell(row, code) for row in rows) + sum(depths[child] == depths[parent] for child, parent in links)
    return 50 * faults <= len(rows)


def _list_their_parents(rows: Rows, levels: Sequence[Level]) -> bool:
    """Whether most rows, read as paths, extend the path of another."""
    paths, carried = set(), list[str]()
    for row in rows:
        carried = carry([cell(row, level.name) for level in levels], carried)
        paths.add(tuple(filter(None, carried)))
    return 2 * sum(path[:-1] in paths for path in paths) >= len(paths)

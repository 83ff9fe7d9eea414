"""Lists of candidate concepts. Lines, tables and JSON Lines are streamed in constant memory."""

import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import PurePath
from typing import Any, BinaryIO

from taxograft.formats import json_text
from taxograft.formats.codes import are_codes
from taxograft.formats.columns import named_columns
from taxograft.formats.delimited import Dialect, sniff
from taxograft.formats.grids import cell
from taxograft.formats.headers import HEAD_ROWS, find_header, rank_of, role_of
from taxograft.formats.records import tidy
from taxograft.formats.sources import (
    MAX_FILE_BYTES,
    MAX_LINE_LENGTH,
    WORKBOOK_MARKS,
    FormatError,
    Source,
    check_size,
    decoding,
    naming,
)
from taxograft_models.taxonomy import Concept

# After a comma, fewer words than this are the rest of a name, as in "Bread, sliced".
_DEFINITION_WORDS = 4


def read_candidates(stream: BinaryIO, name: str, encoding: str | None = None) -> Iterator[Concept]:
    """`name` is "-" for standard input. Empty lines and rows are skipped; every other gives one concept."""
    with naming("standard input" if name == "-" else name), decoding():
        reader = io.BufferedReader(stream)  # type: ignore[type-var]
        try:
            start = reader.peek(4)[:4]
            if start.startswith(WORKBOOK_MARKS):
                yield from _from_workbook(Source(name, reader.read(MAX_FILE_BYTES + 1)))
                return
            text = io.TextIOWrapper(reader, encoding or json.detect_encoding(start), newline="")
            try:
                yield from _from_text(_lines(text), PurePath(name).suffix.lower())
            finally:
                text.closed or text.detach()
        finally:
            # The stream is the caller's to close.
            reader.closed or reader.detach()


def _lines(text: io.TextIOBase) -> Iterator[str]:
    return iter(lambda: text.readline(MAX_LINE_LENGTH + 1), "")


def _whole(lines: Iterable[str]) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_LINE_LENGTH:
            raise FormatError(f"line {number} is longer than the limit of {MAX_LINE_LENGTH:,} characters.")
        yield line


def _from_text(lines: Iterator[str], suffix: str) -> Iterator[Concept]:
    head = list(islice(lines, HEAD_ROWS))
    first = next((line.strip() for line in head if line.strip()), "")
    opens_json = re.match(r'\{\s*(?:"|$)|\[\s*(?:[{"\]]|$)', first)
    if (suffix in (".jsonl", ".ndjson") and not first.startswith("[")) or (opens_json and _is_json_line(first)):
        return _from_json_lines(_whole(chain(head, lines)))
    if suffix == ".json" or opens_json:
        return _from_json(chain(head, lines))
    lines = _whole(chain(head, lines))
    if dialect := _dialect(head, suffix in (".csv", ".tsv") or first.lower() == "name"):
        return _from_rows(row for _, row in dialect.read(lines))
    return (tidy(*line.strip().split("\t")[:2]) for line in lines if line.strip())


def _dialect(head: list[str], tabular: bool) -> Dialect | None:
    """None for plain lines. A lone column is read by tabs, since its names may hold commas that nobody quoted."""
    dialect = sniff(head)
    rows = [
        re.sub(r'"[^"]*"?', lambda text: text[0].replace(dialect.delimiter, ""), line).split(dialect.delimiter)
        for line in head
    ]
    header = find_header(rows)
    headed = header is not None and len(rows[header]) > 1 and (tabular or header == 0)
    rests = [row[1:] for row in rows if "".join(row).strip()]
    if not (headed or tabular or (dialect.delimiter == "\t" and rests and rests[0])):
        return None
    brief = all(rest[:1] and rest[0][:1] == " " and len("".join(rest).split()) < _DEFINITION_WORDS for rest in rests)
    if dialect.delimiter != "\t" and (headed or (all(rests) and not brief)):
        return dialect
    return Dialect("\t", quoted=not any(re.search(r'(?:^|\t)"[^"\t]*"[^\t"\r\n]', line) for line in head))


def _is_json_line(line: str) -> bool:
    try:
        value = json_text.load(line)
    except FormatError:
        return False
    return isinstance(value, dict) and _key(value, "name") is not None


def _key(record: dict[str, Any], role: str) -> str | None:
    keys = [key for key, value in record.items() if role_of(key) == role and json_text.scalar(value)]
    return min(keys, key=rank_of, default=None)


def _concept(item: Any, where: str) -> Concept:
    record = item if isinstance(item, dict) else {"name": item}
    name, definition = (json_text.scalar(record.get(_key(record, role) or "")) for role in ("name", "definition"))
    if not name:
        raise FormatError(f'{where} has no name. Write a string, or an object such as {{"name": "Oat milk"}}.')
    return tidy(name, definition)


def _from_json_lines(lines: Iterable[str]) -> Iterator[Concept]:
    for number, line in enumerate(lines, 1):
        if line.strip():
            with naming(f"line {number}"):
                item = json_text.load(line)
            yield _concept(item, f"line {number}")


def _from_json(lines: Iterable[str]) -> Iterator[Concept]:
    text = io.StringIO()
    for line in lines:
        text.write(line)
        check_size(text.tell())
    value = json_text.load(text.getvalue())
    while isinstance(value, dict) and (inner := [item for item in value.values() if isinstance(item, list | dict)]):
        value = max(inner, key=lambda item: (isinstance(item, list), len(item)))
    return (_concept(item, f"item {number}") for number, item in enumerate(json_text.listed(value), 1))


def _from_workbook(source: Source) -> Iterator[Concept]:
    from taxograft.formats.workbooks import Workbook

    check_size(len(source.data))
    workbook = Workbook(source)
    sheets = [workbook.rows(sheet, []) for sheet in workbook.sheets]
    return _from_rows(iter(max(sheets, key=lambda rows: (find_header(rows) is not None, len(rows)), default=[])))


def _from_rows(rows: Iterator[Sequence[str]]) -> Iterator[Concept]:
    head = list(islice(rows, HEAD_ROWS))
    header = find_header(head)
    name: int | None
    definition: int | None
    if header is None:
        worded = sorted({n for row in head for n, text in enumerate(row) if re.search(r"[^\W\d]", text)})
        # Ids such as A17 may come first.
        worded = worded[len(head) > 1 and len(worded) > 1 and are_codes([cell(row, worded[0]) for row in head]) :]
        name, definition = (*(worded or [0]), None)[:2]
    else:
        columns = named_columns(head, header, None, [])
        name, definition = columns.name, columns.definition
        if name is None:
            seen = ", ".join(filter(None, map(str.strip, head[header])))
            raise FormatError(f"no column holds names: the header is {seen}. Call that column name.")
    for row in chain(head[0 if header is None else header + 1 :], rows):
        if cell(row, name).strip("`") and (header is None or row != head[header]):
            yield tidy(cell(row, name), cell(row, definition))

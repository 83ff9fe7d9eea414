"""Taxonomies and candidate lists, read as people keep them and written back as changes they can review."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import BinaryIO

from taxograft.formats.edits import Edit
from taxograft.formats.ids import IdMinter
from taxograft.formats.records import Note, Reading, Record, repair
from taxograft.formats.sources import MAX_FILE_BYTES, FormatError, ReadOptions, Source
from taxograft_models.taxonomy import Concept, Entry

__all__ = [
    "CHANGE_FORMATS",
    "MAX_FILE_BYTES",
    "TAXONOMY_FORMATS",
    "Edit",
    "FormatError",
    "IdMinter",
    "Note",
    "ReadOptions",
    "Reading",
    "Source",
    "patch_source",
    "read_candidates",
    "read_taxonomy",
    "write_changes",
    "write_taxonomy",
]
TAXONOMY_FORMATS = ("tsv", "csv", "skos", "obo", "json")
CHANGE_FORMATS = ("kgcl", "xlsx", "csv")


def read_taxonomy(source: Source) -> Reading:
    tabs = "\t" in source.text.partition("\n")[0]
    rows = csv.DictReader(io.StringIO(source.text, newline=""), delimiter="\t" if tabs else ",", restval="")
    if not {"id", "name", "parents"} <= set(rows.fieldnames or ()):
        raise FormatError(f"{source.name}: the table needs the columns id, name and parents.")
    records = [
        Record(
            row["id"],
            f"line {rows.line_num}",
            row["name"],
            row.get("definition", ""),
            row.get("synonyms", "").split("|"),
            [id for id in row["parents"].split("|") if id],
        )
        for row in rows
    ]
    return repair("tsv" if tabs else "csv", records, [])


def read_candidates(stream: BinaryIO, name: str) -> Iterator[Concept]:
    for line in filter(None, (line.decode("utf-8-sig").strip() for line in stream)):
        record = json.loads(line) if line.startswith("{") else {"name": line}
        yield Concept(record["name"], record.get("definition") or "")


def write_taxonomy(entries: Iterable[Entry], format: str) -> bytes:
    if format not in ("tsv", "csv"):
        raise FormatError(f"Cannot write {format}.")
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t" if format == "tsv" else ",", lineterminator="\n")
    writer.writerow(["id", "name", "parents", "definition", "synonyms"])
    writer.writerows(
        [e.id, e.concept.name, "|".join(e.parents), e.concept.definition, "|".join(e.concept.synonyms)] for e in entries
    )
    return text.getvalue().encode()


def write_changes(edits: Sequence[Edit], names: Mapping[str, str], format: str) -> bytes:
    raise FormatError(f"Cannot write {format}.")


def patch_source(source: Source, entries: Iterable[Entry]) -> bytes:
    raise FormatError(f"Cannot write into {source.name}.")

"""Tells what kind of file a source is, and opens it. Parsers are imported only for the kind at hand."""

import re
from typing import Any

from taxograft.formats import json_text
from taxograft.formats.columns import Columns, find_columns
from taxograft.formats.delimited import DelimitedGrid, sniff
from taxograft.formats.edits import Document
from taxograft.formats.grids import Grid
from taxograft.formats.headers import HEAD_ROWS, find_header
from taxograft.formats.json_grids import LinkGrid, PathGrid, links_in, paths_in
from taxograft.formats.json_records import RecordGrid, branches, find_records, top_records
from taxograft.formats.json_trees import NameTreeDocument, TreeDocument
from taxograft.formats.lists import ListGrid
from taxograft.formats.obo import OboDocument
from taxograft.formats.obographs import OboGraphDocument, graphs_in
from taxograft.formats.records import Note
from taxograft.formats.sources import WORKBOOK_MARKS, FormatError, Source, check_size
from taxograft.formats.table_edits import TableDocument

_HEAD = 20_000
_SIGNS = {
    "turtle": r"(?:#.*\s+)*+(?:@prefix|@base|(?i:prefix\s+\S*:|base)\s*<|"
    r"(?:<[^\s<>]+>|_:\S+)\s+(?:<[^\s<>]+>\s*[<\"_]|a\s))",
    "rdfxml": r"<[?!\w]",
    "obo": r"format-version:|(?s:.*)^\[Term\]",
    "json": r"\{\s*[\"}/]|\[\s*[\[{\"\]]",
}
_SUFFIXES = {".obo": "obo", ".json": "json", ".jsonld": "json"} | dict.fromkeys(
    (".ttl", ".nt", ".n3", ".trig"), "turtle"
)
_CONVERT = "Save it as RDF/XML or Turtle in Protégé, or run `robot convert --input FILE --output converted.owl`."
_UNREAD = {
    r"(?:#.*\s+)*+(?:Prefix|Ontology)\s*\(": f"this is OWL in functional syntax. {_CONVERT}",
    r"(?:#.*\s+)*+(?:Prefix|Ontology):\s": f"this is OWL in Manchester syntax. {_CONVERT}",
    r"(?:<[?!][^>]*>[\s\]>]*)*+<Ontology\s": f"this is OWL/XML. {_CONVERT}",
    r"(?i)<!doctype html|<html": "this is a web page. Download the raw file instead.",
    r"version https://git-lfs": "this is a Git LFS pointer. Fetch the file with `git lfs pull`.",
}


def open_document(source: Source) -> Document:
    check_size(len(source.data))
    if source.data.startswith(WORKBOOK_MARKS):
        return _workbook(source)
    if source.data.startswith((b"\x1f\x8b", b"%PDF")):
        raise FormatError("this is a compressed file or a PDF. Unpack it, or export its table as CSV.")
    head = source.text[:_HEAD].lstrip()
    if not source.text.strip():
        raise FormatError("the file is empty.")
    for sign, message in _UNREAD.items():
        if re.match(sign, head):
            raise FormatError(message)
    signed = (syntax for syntax, sign in _SIGNS.items() if re.match(sign, head, re.MULTILINE))
    match source.options.syntax or next(signed, None) or _SUFFIXES.get(source.suffix):
        case None if source.suffix in (".yaml", ".yml"):
            raise FormatError("this is YAML. Convert it to JSON, or give --syntax list if it is a plain outline.")
        case None:
            return _rows(source)
        case "table":
            return _table(DelimitedGrid(source), source, [])
        case "list":
            grid = ListGrid(source)
            return TableDocument(grid, grid.columns, [])
        case "obo":
            return OboDocument(source)
        case "json":
            return _json(source, json_text.load(source.text))
        case "turtle" | "rdfxml" as syntax:
            return _rdf(source, syntax)
        case other:
            raise FormatError(f"--syntax {other} is not one of table, list, json, obo, turtle and rdfxml.")


def _table(grid: Grid, source: Source, notes: list[Note]) -> Document:
    return TableDocument(grid, find_columns(grid.rows, source.options, notes), notes)


def _rows(source: Source) -> Document:
    head = source.lines[:HEAD_ROWS]
    delimiter = sniff(head).delimiter
    rows = [line.split(delimiter) for line in head]
    header = find_header(rows)
    headed = header is not None and sum(bool(text.strip()) for text in rows[header]) > 1
    widths = {len(row) for row in rows if "".join(row).strip()}
    tabular = source.suffix in (".csv", ".tsv") or (delimiter == "\t" and len(widths) == 1 and min(widths) > 2)
    if headed or tabular or source.options.columns:
        try:
            return _table(DelimitedGrid(source), source, [])
        except FormatError:
            # Lists are often saved under a table's suffix, with their commas unquoted.
            if (headed and tabular) or source.options.columns or not (grid := ListGrid(source)).columns.layout:
                raise
    else:
        grid = ListGrid(source)
    if grid.columns.layout:
        return TableDocument(grid, grid.columns, [])
    if 2 * sum(len(row) > 1 for row in rows) > len(rows):
        return _table(DelimitedGrid(source), source, [])
    raise FormatError(
        "found no paths, indentation or codes that show a hierarchy. If every line is a root, give --syntax list."
    )


def _workbook(source: Source) -> Document:
    from taxograft.formats.workbooks import SheetGrid, Workbook

    workbook = Workbook(source)
    documents: dict[str, Document] = {}
    refusals = []
    for sheet in workbook.sheets:
        notes: list[Note] = []
        grid = SheetGrid(workbook, sheet, notes)
        try:
            documents[sheet] = _table(grid, source, notes)
        except FormatError as error:
            refusals.append((len(grid.rows), f"sheet {sheet!r}: {error}"))
    if not documents:
        raise FormatError(max(refusals, default=(0, "the workbook has no visible sheet."))[1])
    if len(documents) > 1:
        raise FormatError(f"several sheets hold a taxonomy: {', '.join(documents)}. Choose one with --sheet.")
    ((sheet, document),) = documents.items()
    if refusals:
        document.notes.append(Note("file", f"only the sheet {sheet!r} holds a taxonomy; the others are ignored"))
    return document


def _json(source: Source, value: Any) -> Document:
    first = value[0] if isinstance(value, list) and value else value
    linked = isinstance(first, dict) and not first.keys().isdisjoint(("@context", "@graph", "@id"))
    if linked and re.search(r"skos|w3\.org/(?:2000/01/rdf-schema|2002/07/owl)|\"@context\"\s*:\s*\"", source.text):
        from taxograft.formats.jsonld import remote_context

        if not (address := remote_context(value)):
            return _rdf(source, "jsonld")
        unfetched = f"its @context is the address {address}, which is never fetched"
        try:
            document = _plain_json(source, value)
        except FormatError as error:
            raise FormatError(
                f"{unfetched}. Paste the context into the file, or convert the file to Turtle."
            ) from error
        document.notes.append(Note("file", f"{unfetched}; its keys are read by their names"))
        return document
    return _plain_json(source, value)


def _plain_json(source: Source, value: Any) -> Document:
    if graphs_in(value):
        return OboGraphDocument(source, value)
    notes: list[Note] = []
    if links := links_in(value):
        return _table(LinkGrid(source, value, links, notes), source, notes)
    records = find_records(value, source)
    if records is None and (paths := paths_in(value)):
        return TableDocument(PathGrid(source, value, paths), Columns(path=0), notes)
    if records is None:
        return NameTreeDocument(source, value)
    nodes = (node for node in top_records(records, source) if isinstance(node, dict))
    if any(node[key] for node in nodes for key in branches(node, source)):
        return TreeDocument(source, value, records)
    return _table(RecordGrid(source, value, records, notes), source, notes)


def _rdf(source: Source, syntax: str) -> Document:
    from pyoxigraph import RdfFormat

    from taxograft.formats import jsonld, rdfxml, turtle
    from taxograft.formats.rdf_edits import RdfDocument, Syntax

    if syntax == "rdfxml":
        return RdfDocument(source, Syntax(syntax, RdfFormat.RDF_XML, rdfxml.checked(source.text), rdfxml.edit))
    if syntax == "jsonld":
        return RdfDocument(source, Syntax(syntax, RdfFormat.JSON_LD, source.text, jsonld.edit))
    turtle.check_depth(source.text)
    if source.suffix == ".trig":
        return RdfDocument(source, Syntax("trig", RdfFormat.TRIG, source.text, None))
    return RdfDocument(source, Syntax(syntax, RdfFormat.TURTLE, source.text, turtle.edit))

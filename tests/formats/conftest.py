"""One small taxonomy, kept in every kind of file that can be read."""

import csv
import io
import json
import zipfile
from dataclasses import dataclass

import openpyxl
import pytest
import rdflib

from taxograft.formats import ReadOptions, Source, read_taxonomy

# Code, name and parent's code.
DRINKS = [
    ("1", "Drinks", ""),
    ("11", "Tea", "1"),
    ("111", "Green tea", "11"),
    ("112", "Black tea", "11"),
    ("12", "Café", "1"),
    ("2", "Food", ""),
    ("21", "Bread, sliced", "2"),
    ("22", "Cheese", "2"),
]
NAMES = {id: name for id, name, _ in DRINKS}
PARENTS = {id: parent for id, _, parent in DRINKS}
EX = "http://example.org/c"


def path(id):
    return [*path(PARENTS[id]), id] if id else []


def steps(id):
    return [NAMES[step] for step in path(id)]


def children(parent):
    return [id for id in NAMES if PARENTS[id] == parent]


def padded(cells, width=3):
    return [*cells, *[""] * (width - len(cells))]


def delimited(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def lines(spell):
    return "".join(spell(id) + "\n" for id in NAMES)


def xlsx(*sheets):
    book = openpyxl.Workbook()
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet() if number else book.active
        for row in rows:
            sheet.append([None if value == "" else value for value in row])
    book.save(data := io.BytesIO())
    return data.getvalue()


def ods(rows):
    def cell(text):
        filled = f'<table:table-cell office:value-type="string"><text:p>{text}</text:p></table:table-cell>'
        return filled if text else "<table:table-cell/>"

    filler = '<table:table-cell table:number-columns-repeated="1000"/>'
    body = "".join(f"<table:table-row>{''.join(map(cell, row))}{filler}</table:table-row>" for row in rows)
    body += f'<table:table-row table:number-rows-repeated="1048000">{filler}</table:table-row>'
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="Terms">'
            f"{body}</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    return data.getvalue()


def nest(id, /, **fields):
    own = {key: spell(id) for key, spell in fields.items()}
    return own | ({"children": [nest(child, **fields) for child in children(id)]} if children(id) else {})


def by_id(parent):
    return {id: {"name": NAMES[id], "children": by_id(id)} for id in children(parent)}


def name_tree(parent):
    return {NAMES[id]: name_tree(id) for id in children(parent)}


def concept(id, link):
    label = f':c{id} a skos:Concept ;\n  skos:prefLabel "{NAMES[id]}"@en, "Nom {id}"@fr ;\n  skos:notation "{id}"'
    return f"{label}{link} .\n"


def nested_xml(id):
    inner = "".join(f"<skos:narrower>\n{nested_xml(child)}</skos:narrower>\n" for child in children(id))
    return f'<skos:Concept rdf:about="c{id}">\n<skos:prefLabel>{NAMES[id]}</skos:prefLabel>\n{inner}</skos:Concept>\n'


def converted(turtle, format, **options):
    return rdflib.Graph().parse(data=turtle, format="turtle").serialize(format=format, **options)


PREFIXES = f"@prefix : <http://example.org/> .\n@prefix skos: <{rdflib.SKOS}> .\n"
BROADER = PREFIXES + lines(lambda id: concept(id, f" ;\n  skos:broader :c{PARENTS[id]}" if PARENTS[id] else ""))
NARROWER = PREFIXES + lines(
    lambda id: concept(id, f"; skos:narrower {', '.join(f':c{c}' for c in children(id))}" if children(id) else "")
)
CLASSES = f"PREFIX owl: <{rdflib.OWL}>\nPREFIX rdfs: <{rdflib.RDFS}>\n" + lines(
    lambda id: (
        f'<{EX}{id}> a owl:Class ; rdfs:label "{NAMES[id]}" ; rdfs:subClassOf [ a owl:Restriction ], '
        + (f"<{EX}{PARENTS[id]}>." if PARENTS[id] else "owl:Thing.")
    )
)
CONTEXT = {
    "skos": str(rdflib.SKOS),
    "uri": "@id",
    "label": {"@id": "skos:prefLabel", "@container": "@language"},
    "broader": {"@id": "skos:broader", "@type": "@id"},
}
PARENT_TABLE = [("ID", "Name", "Parent ID", "Description"), *((*row, "") for row in DRINKS)]
STAIRS = [("Level 1", "Level 2", "Level 3"), *(padded([""] * (len(id) - 1) + [NAMES[id]]) for id in NAMES)]
CODES = [("Code", "Title"), *((int(id), name) for id, name in NAMES.items())]

# Kinds of file that can give a concept several parents.
GRAPHS = {
    "parents.csv": delimited(PARENT_TABLE),
    "parent-names.csv": delimited([("id", "label", "broader"), *((i, n, NAMES.get(p, "")) for i, n, p in DRINKS)]),
    "parents-and-tiers.tsv": delimited(
        [("Our tiers",), (), ("Unique ID", "Name", "Parent", "Tier 1", "Tier 2", "Tier 3")]
        + [(*row, *padded(steps(row[0]))) for row in DRINKS],
        "\t",
    ),
    "edges.csv": delimited([("Parent", "Child"), *((NAMES[p], n) for _, n, p in DRINKS if p)], ";"),
    "edges-with-ids.csv": delimited(
        [("parent_id", "parent_name", "child_id", "child_name"), *((p, NAMES[p], i, n) for i, n, p in DRINKS if p)]
    ),
    "levels-with-ids.csv": delimited([("id", "L1", "L2", "L3"), *((id, *padded(steps(id))) for id in NAMES)]),
    "codes.csv": delimited(CODES),
    "codes.xlsx": xlsx(CODES),
    "depths.csv": delimited(
        [("Key", "Depth", "Term"), *((f"k{9 - n}", len(i), NAMES[i]) for n, i in enumerate(NAMES))]
    ),
    "indented.csv": delimited(
        [("ID", "Name"), *((f"k{9 - n}", "  " * (len(i) - 1) + NAMES[i]) for n, i in enumerate(NAMES))]
    ),
    "node-link.json": json.dumps(
        {
            "nodes": [{"id": int(id), "label": name} for id, name in NAMES.items()],
            "links": [{"source": int(id), "target": int(p), "type": "is a"} for id, p in PARENTS.items() if p],
        },
        indent=2,
    ),
    "id-paths.csv": delimited([("id", "name", "path"), *((id, NAMES[id], "/".join(path(id))) for id in NAMES)]),
    "code-levels.csv": delimited(
        [("Division", "Group", "Class", "Title"), *((*padded([""] * (len(i) - 1) + [i]), NAMES[i]) for i in NAMES)]
    ),
    "parents.xlsx": xlsx([("About this file",)], PARENT_TABLE),
    "formulas.xlsx": xlsx([(*row, f"=LEN(B{number})") for number, row in enumerate(PARENT_TABLE, 1)]),
    "parents.ods": ods(PARENT_TABLE),
    "paths-with-ids.txt": "# Release 3\n" + lines(lambda id: f"{id:<5} : {' > '.join(steps(id))}"),
    "records.json": json.dumps(
        {"name": "Menu", "categories": [{"id": int(i), "label": n, "parent_id": int(p or 0)} for i, n, p in DRINKS]},
        indent=2,
    ),
    "records.jsonl": lines(lambda id: json.dumps({"id": id, "name": NAMES[id], "parents": path(id)[-2:-1]})),
    "keyed.json": json.dumps(
        {i: {"name": {"en": n, "fr": "Nom"}, "parent": p or None} for i, n, p in DRINKS}, indent=1
    ),
    "children.json": json.dumps([{"id": id, "name": NAMES[id], "child_ids": children(id)} for id in NAMES], indent=2),
    "nested-with-ids.json": json.dumps([nest(id, id=int, title=NAMES.get) for id in children("")], indent=2),
    "nested-by-id.json": json.dumps(by_id(""), indent=2),
    "adjacency.json": json.dumps({NAMES[id]: [NAMES[c] for c in children(id)] for id in NAMES if children(id)}),
    "obographs.json": json.dumps(
        {
            "graphs": [
                {
                    "nodes": [{"id": EX + id, "lbl": name, "type": "CLASS"} for id, name in NAMES.items()],
                    "edges": [{"sub": EX + i, "pred": "is_a", "obj": EX + p} for i, p in PARENTS.items() if p],
                }
            ]
        },
        indent=2,
    ),
    "terms.obo": "format-version: 1.2\n"
    + lines(lambda i: f"\n[Term]\nid: D:{i:0>4}\nname: {NAMES[i]}" + f"\nis_a: D:{PARENTS[i]:0>4} ! up" * (len(i) > 1)),
    "broader.ttl": BROADER,
    "narrower.ttl": NARROWER,
    "classes.ttl": CLASSES,
    "broader.nt": "".join(sorted(converted(BROADER, "nt").splitlines(keepends=True))),
    "broader.rdf": converted(BROADER, "xml"),
    "classes.owl": converted(CLASSES, "xml"),
    "nested.rdf": f'<rdf:RDF xmlns:rdf="{rdflib.RDF}" xmlns:skos="{rdflib.SKOS}" xml:base="http://example.org/">\n'
    f"{''.join(map(nested_xml, children('')))}</rdf:RDF>\n",
    "expanded.jsonld": converted(NARROWER, "json-ld"),
    "compact.jsonld": converted(BROADER, "json-ld", context=CONTEXT),
}
TREES = {
    "levels.csv": delimited(
        [("Category", "Subcategory", "Sub-subcategory"), *(padded(steps(id)) for id in NAMES if not children(id))]
    ),
    "stairs.csv": delimited(STAIRS),
    "stairs.xlsx": xlsx(STAIRS),
    "stairs.ods": ods(STAIRS),
    "path-column.csv": delimited([("Path", "Notes"), *(("/" + "/".join(steps(id)), "kept") for id in NAMES)]),
    "paths.txt": lines(lambda id: " > ".join(steps(id))),
    "paths.json": json.dumps({"version": 3, "categories": [" > ".join(steps(id)) for id in NAMES]}, indent=2),
    "indented.xlsx": xlsx([("Name", "Notes"), *(("  " * (len(id) - 1) + NAMES[id], "kept") for id in NAMES)]),
    "outline.txt": lines(lambda id: "\t" * (len(id) - 1) + NAMES[id]),
    "bullets.md": lines(lambda id: "  " * (len(id) - 1) + "- " + NAMES[id]),
    "dashes.txt": lines(lambda id: "-" * len(id) + " " + NAMES[id]),
    "headings.md": lines(lambda id: "#" * len(id) + " " + NAMES[id]),
    "nested.json": json.dumps([nest(id, name=NAMES.get) for id in children("")], indent=2),
    "names.json": json.dumps(name_tree(""), indent=2),
}


@dataclass(frozen=True)
class Sample:
    source: Source
    several_parents: bool

    @property
    def links(self):
        """The name of each concept, with its parent's."""
        return {(name, NAMES.get(parent)) for _, name, parent in DRINKS}


def source_of(name, content, **options):
    return Source(name, content if isinstance(content, bytes) else content.encode(), ReadOptions(**options))


@pytest.fixture(scope="session", params=[*GRAPHS, *TREES])
def sample(request):
    return Sample(source_of(request.param, (GRAPHS | TREES)[request.param]), request.param in GRAPHS)


@pytest.fixture(scope="session")
def source():
    """Makes a source of a name and its content, or of a sample's name alone."""
    return lambda name, content=None, **options: source_of(
        name, (GRAPHS | TREES)[name] if content is None else content, **options
    )


@pytest.fixture(scope="session")
def read(source):
    return lambda *arguments, **options: read_taxonomy(source(*arguments, **options))


@pytest.fixture(scope="session")
def links():
    def named(entries):
        names = {entry.id: entry.concept.name for entry in entries}
        return {(entry.concept.name, names.get(parent)) for entry in entries for parent in entry.parents or [None]}

    return named


@pytest.fixture(scope="session")
def workbook():
    return xlsx

import csv
import io

import openpyxl
import pronto
import pytest
import rdflib
from hypothesis import given, settings
from hypothesis import strategies as st

from taxograft.formats import TAXONOMY_FORMATS, Edit, FormatError, write_changes, write_taxonomy
from taxograft_models.taxonomy import Concept, Entry

PIECES = [*"ab0 7,;|\\\"'=+-@!{}[]<>#:/%.é茶", "http://x.org/", "null", "name", " > ", "GO:"]
words = st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map("".join).map(str.strip).filter(bool)
concepts = st.builds(
    Concept, words, st.lists(words, max_size=2).map("\n".join), st.lists(words, max_size=2, unique=True).map(tuple)
)


@st.composite
def taxonomies(draw):
    ids = draw(st.lists(words, min_size=1, max_size=5, unique=True))
    parents = [draw(st.lists(st.sampled_from(ids[:n]), unique=True)) if n else [] for n in range(len(ids))]
    return [Entry(id, draw(concepts), tuple(above)) for id, above in zip(ids, parents, strict=True)]


@pytest.mark.parametrize("format", TAXONOMY_FORMATS)
@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(entries=taxonomies())
def test_every_format_reads_back(read, format, entries):
    assert read("export", write_taxonomy(entries, format)).entries == entries


@pytest.mark.filterwarnings("ignore:unsound encoding")
@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(entries=taxonomies())
def test_other_tools_load_skos_and_obo(entries):
    names = sorted(entry.concept.name for entry in entries)
    links = sum(len(entry.parents) for entry in entries)
    graph = rdflib.Graph().parse(data=write_taxonomy(entries, "skos"), format="turtle")
    assert sorted(str(name) for _, name in graph.subject_objects(rdflib.SKOS.prefLabel)) == names
    assert len(list(graph.subject_objects(rdflib.SKOS.broader))) == links
    terms = list(pronto.Ontology(io.BytesIO(write_taxonomy(entries, "obo")), encoding="utf-8", threads=1).terms())
    assert sorted(term.name for term in terms) == names
    assert sum(len(term.superclasses(1, with_self=False).to_set()) for term in terms) == links


EDITS = [
    Edit(Entry("T:2", Concept("Green"), ("T:1",)), Entry("T:2", Concept("Green tea"), ("T:4",))),
    Edit(Entry("T:3", Concept("Old"), ("T:1",)), None),
    Edit(None, Entry("T:4", Concept("=Leaf", "It's loose.", ("Whole",)), ("T:1",))),
]


def test_kgcl_creates_a_concept_before_it_is_used():
    assert write_changes(EDITS, {}, "kgcl").decode().splitlines() == [
        "create node T:4 '=Leaf'",
        "rename T:2 from 'Green' to 'Green tea'",
        "delete edge T:2 rdfs:subClassOf T:1",
        "create edge T:2 rdfs:subClassOf T:4",
        "delete edge T:3 rdfs:subClassOf T:1",
        "add definition 'It’s loose.' to T:4",
        "create exact synonym 'Whole' for T:4",
        "create edge T:4 rdfs:subClassOf T:1",
        "obsolete T:3",
    ]


def test_a_name_like_a_formula_stays_text():
    sheet = openpyxl.load_workbook(io.BytesIO(write_changes(EDITS, {"T:1": "Tea"}, "xlsx"))).active
    assert [cell.value for cell in sheet[sheet.max_row]] == ["add parent", "T:4", "=Leaf", None, None, "T:1", "Tea"]
    assert sheet.cell(sheet.max_row, 3).data_type == "s"
    for data in (write_changes(EDITS, {}, "csv"), write_taxonomy([EDITS[2].after], "csv")):
        assert "'=Leaf" in list(csv.reader(io.StringIO(data.decode())))[-1]


def test_an_unknown_format_lists_the_known_ones():
    with pytest.raises(FormatError, match="skos"):
        write_taxonomy([], "pdf")
    with pytest.raises(FormatError, match="kgcl"):
        write_changes([], {}, "pdf")

import io
from itertools import islice

import pytest

from taxograft.formats import FormatError, read_candidates
from taxograft_models.taxonomy import Concept

BARE = [Concept("Oat milk"), Concept("Café, iced")]
DEFINED = [Concept("Oat milk", "From oats"), Concept("Café, iced")]


def candidates(name, data, **options):
    return list(read_candidates(io.BytesIO(data if isinstance(data, bytes) else data.encode()), name, **options))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("-", "Oat milk\r\n\r\n  Café, iced ", BARE),
        ("c.csv", "Oat milk\nCafé, iced\n", BARE),
        ("c.csv", 'Ideas for May\n\nName\nOat\xa0milk\n"Café, iced"\n', BARE),
        ("c.csv", 'Name\nOat milk\n"Café, iced"\n', BARE),
        ("c.csv", 'Candidates for May;;\nID;Description;Term\n1;From oats;Oat milk\n;;\n2;;"Café, iced"\n', DEFINED),
        ("c.csv", '1,Oat milk,From oats\n2,"Café, iced",\n', DEFINED),
        ("-", 'name,definition\nOat milk,From oats\n"Café, iced",\n', DEFINED),
        ("-", "Oat milk\tFrom oats\nCafé, iced\n", DEFINED),
        ("-", '{"name": "Oat milk", "definition": "From oats", "tags": ["x"]}\n\n"Café, iced"\n', DEFINED),
        ("c.txt", "Name\nOat milk\nCafé, iced\n", BARE),
        ("c.csv", "# Exported in May\nname\nOat milk\nCafé, iced\n", BARE),
        ("c.csv", 'A1,Oat milk,From oats\nB2,"Café, iced",\n', DEFINED),
        ("c.txt", "Café, iced\nOat milk\tFrom oats\n", DEFINED[::-1]),
        ("-", '["Oat milk", "Café, iced"]', BARE),
        ("c.json", '{"concepts": [\n{"label": "Oat milk", "description": "From oats"},\n"Café, iced"]}', DEFINED),
    ],
)
def test_lists_as_people_save_them(name, text, expected, encoding):
    assert candidates(name, text.encode(encoding)) == expected


@pytest.mark.parametrize("name", ["c.csv", "c.txt"])
@pytest.mark.parametrize(
    "names",
    [
        ["Bread, sliced", "Tea, green"],
        ["Bread; sliced", "Tea; green"],
        ["Labels", "Pens"],
        ["Labels, Tags", "Pens"],
        ["Pens", "Ink", "Code", "Title", "Tape"],
    ],
)
def test_a_lone_column_loses_no_name_and_no_part_of_one(name, names):
    assert candidates(name, "\n".join(names)) == list(map(Concept, names))


def test_a_workbook(workbook):
    rows = [("Ideas",), (), ("Name", "Definition"), ("Oat milk", "From oats"), ("Café, iced", "")]
    assert candidates("c.xlsx", workbook(rows)) == DEFINED


def test_noise_is_passed_on_as_it_is():
    lines = ['"unclosed', "{not json", "# tag", "name", "[x] done"]
    assert candidates("c.txt", "\n".join(lines)) == list(map(Concept, lines))


@pytest.mark.parametrize(("name", "line"), [("-", b"Tea\n"), ("c.csv", b"Tea,Hot\n"), ("-", b'{"name": "Tea"}\n')])
def test_a_stream_is_read_no_further_than_needed_and_left_open(name, line):
    stream = io.BytesIO(line * 1_000_000)
    assert [concept.name for concept in islice(read_candidates(stream, name), 100)] == ["Tea"] * 100
    assert stream.tell() < 500_000


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("c.jsonl", b'{"name": "Tea"}\n{"size": 3}\n', "line 2 has no name"),
        ("c.jsonl", b'{"name": "Tea"}\n{"name": \n', "line 2"),
        ("c.csv", b"id,description\n1,Hot\n", "no column holds names"),
        ("c.txt", b"Caf\xe9\n", "UTF-8"),
        ("c.txt", b"a" * 2_000_000, "line 1 is longer"),
    ],
    ids=range(5),
)
def test_a_refusal_names_the_cause(name, data, cause):
    with pytest.raises(FormatError, match=cause):
        candidates(name, data)

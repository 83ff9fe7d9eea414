import io
import socket
import zipfile

import openpyxl
import pytest

from taxograft.formats import FormatError, sources, workbooks

RDF = '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">{}</rdf:RDF>'
GROWING = '<!ENTITY e0 "grow">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", "", "empty"),
        ("t.csv", "id,name,parent\n", "no concepts"),
        ("t.txt", "Tea\nCoffee\n", "--syntax list"),
        ("t.owl", "Prefix(:=<urn:x:>)\nOntology()", "functional syntax.*robot convert"),
        ("t.owl", '<?xml version="1.0"?>\n<Ontology xmlns="http://www.w3.org/2002/07/owl#"/>', "OWL/XML"),
        ("t.csv", "<!DOCTYPE html><html></html>", "web page"),
        ("t.ttl", "@prefix : <urn:x:> .\n:a :b .", "line 2"),
        ("t.json", '{"a": [}', "line 1"),
        ("t.rdf", RDF.format("<a>"), "line 1"),
        ("t.xlsx", b"PK\x03\x04 and no more", "no workbook"),
        ("t.rdf", f"<!DOCTYPE r [{GROWING}]>" + RDF.format(""), "entity e3"),
        ("t.rdf", RDF.format("<a>" * 5000 + "</a>" * 5000), "nests deeper"),
        ("t.json", "[" * 100_000, "nests deeper"),
        ("t.ttl", "@prefix : <urn:x:> . :a :b " + "<< :a :b " * 5000, "nests deeper"),
        ("t.txt", "A\n" + "A > " * 5000 + "B\n", "nests deeper"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else None,
)
def test_a_refusal_names_the_file_and_the_cause(read, name, content, cause):
    with pytest.raises(FormatError, match=f"^{name}: .*{cause}"):
        read(name, content)


def test_an_external_entity_is_not_read(read, tmp_path):
    (other := tmp_path / "other.txt").write_text("text")
    with pytest.raises(FormatError, match="never read"):
        read("t.rdf", f'<!DOCTYPE r [<!ENTITY e SYSTEM "{other.as_uri()}">]>' + RDF.format("&e;"))


def test_no_address_is_fetched(read):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/more"
        with pytest.raises(FormatError, match="never fetched"):
            read("t.jsonld", f'{{"@context": "{address}", "@id": "urn:x:a"}}')
        with pytest.raises(FormatError, match="no concepts"):
            read("t.rdf", f'<!DOCTYPE r SYSTEM "{address}">' + RDF.format(""))
        assert read("t.obo", f"format-version: 1.2\nimport: {address}\n[Term]\nid: A:1\n").entries
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_sizes_are_limited(read, monkeypatch):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("content.xml", bytes(2**20 + 1))
    monkeypatch.setattr(workbooks, "MAX_UNPACKED_BYTES", 2**20)
    monkeypatch.setattr(sources, "MAX_FILE_BYTES", 2**20)
    with pytest.raises(FormatError, match="unpacks to more than the limit of 1 MiB"):
        read("t.ods", data.getvalue())
    with pytest.raises(FormatError, match="larger than the limit of 1 MiB"):
        read("t.csv", b"a" * (2**20 + 1))


def test_a_far_cell_does_not_fill_the_memory(read):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["ZZ40000"] = "x"
    book.save(data := io.BytesIO())
    with pytest.raises(FormatError, match="far cells"):
        read("t.xlsx", data.getvalue())


def test_a_long_chain_in_a_cycle_needs_no_recursion(read):
    reading = read("t.csv", "id,name,parent\n" + "".join(f"{n},N,{(n + 1) % 5000}\n" for n in range(5000)))
    assert sum(not entry.parents for entry in reading.entries) == 1

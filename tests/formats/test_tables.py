import io
import zipfile

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont

from taxograft.formats import FormatError, patch_source
from taxograft_models.taxonomy import Concept, Entry


def parents(reading):
    return {entry.id: "|".join(entry.parents) for entry in reading.entries}


def said(reading):
    return "\n".join(f"{note.where}: {note.message}" for note in reading.notes)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("id,name,parent\n007,A,\n008,B,007\n", {"007": "", "008": "007"}),
        ("id,name,parent\n007,A,NULL\n008,B,7.0\n", {"007": "", "008": "007"}),
        ("id,name,parent\n0,A,-1\n1,B,0\n", {"0": "", "1": "0"}),
        ('sep=;\nID;NAME;PARENTS\n;;\na;A;\nb;B;\nc;C;"a; b"\nTotal;;3\n', {"a": "", "b": "", "c": "a|b"}),
        ('id, name, parent\na, "A, or so", \nb, B, a\n', {"a": "", "b": "a"}),
        ('id\tname\tparent\na\t"Smart" phones\t\nb\t7" screens\ta\n', {"a": "", "b": "a"}),
        ("categoryId,categoryName,parentCategoryId\n5,A,0\n6,B,5\n", {"5": "", "6": "5"}),
        ("id,name,parent 1,parent 2\na,A,,\nb,B,,\nc,C,a,b\n", {"a": "", "b": "", "c": "a|b"}),
        ("Category,Parent Category\nA,\nB,A\n", {"A": "", "B": "A"}),
        ("Term,BT\nB,A\n", {"B": "A", "A": ""}),
        ("broader,narrower\nA,B\n", {"B": "A", "A": ""}),
        ("parent_id,child_id\n1,2\n1,3\n", {"2": "1", "3": "1", "1": ""}),
        ("source,target\nA,B\nA,C\nB,D\n", {"B": "A", "C": "A", "D": "B", "A": ""}),
        ("0\tB\tA\n1\tC\tA\n2\tD\tB\n", {"B": "A", "C": "A", "D": "B", "A": ""}),
        ("5,A,\n6,B,5\n7,C,5\n", {"5": "", "6": "5", "7": "5"}),
        ("5,A,,\n6,A,B,\n7,A,B,C\n", {"5": "", "6": "5", "7": "6"}),
        ("5,A\n6,A > B\n", {"5": "", "6": "5"}),
        ("id,category\n5,A\n6,A > B\n", {"5": "", "6": "5"}),
        ("Level 1,Level 2\nA,B\n,C\n", {"A > B": "A", "A > C": "A", "A": ""}),
        ("Department,Class,Name\nA,B,C\n", {"A > B > C": "A > B", "A > B": "A", "A": ""}),
        ("Segment,Segment Title,Family,Family Title\n10,A,11,B\n10,A,12,C\n", {"11": "10", "12": "10", "10": ""}),
        ("L1 ID,L1 Name,L2 ID,L2 Name\na,A,b,B\n", {"b": "a", "a": ""}),
        ("id,hscode,description,parent\n7,01,A,\n8,0101,B,01\n", {"01": "", "0101": "01"}),
        ("Level 2,Level 1\nB,Cafe\u0301\nC,Café\n", {"Café > B": "Café", "Café > C": "Café", "Café": ""}),
        ("Code,Title,Type,Group\n1,A,x,y\n11,B,x,y\n", {"1": "", "11": "1"}),
        ("A,,\nA,B,\nA,B,C\nD,,\n", {"A": "", "A > B": "A", "A > B > C": "A > B", "D": ""}),
        ("5,A,,\n6,A,Labels,\n7,A,Labels,Name Tags\n", {"5": "", "6": "5", "7": "6"}),
        ("A;A01\nB;A01.111\nC;A01.236\n", {"A01": "", "A01.111": "A01", "A01.236": "A01"}),
        ("Sector,,Industry,\n10,A,1010,B\n", {"1010": "10", "10": ""}),
        ("topic_id,topic_name,field_id,field_name,keywords\n7,B,1,A,x\n8,C,1,A,y\n", {"7": "1", "8": "1", "1": ""}),
        ("L1,L2,Products\nA,B,12\n", {"A > B": "A", "A": ""}),
        ("Level 0 URI,Level 0 term,Level 1 URI,Level 1 term,Level 0 code\na,A,b,B,S\n", {"b": "a", "a": ""}),
        ("Code,Tier,Name\nB1,1,A\nB1-1,2,B\nB10,1,C\nB11,1,D\n", {"B1": "", "B1-1": "B1", "B10": "", "B11": ""}),
        ("Code,Indent,Name\n01,0,A\n,1,B\n01.1,2,C\n", {"01": "", "A > B": "01", "01.1": "A > B"}),
        ('Code,Name\n="01",A\n="011",B\n', {"01": "", "011": "01"}),
        ("tid,name,parent_target_id,langcode\n1,A,0,en\n2,B,1,en\n", {"1": "", "2": "1"}),
        ("alias,title,parents\na,One,\nb,Two,a\nc,Three,a|b\n", {"a": "", "b": "a", "c": "a|b"}),
        ('id,label,subTypeOf\na,A,owl:Thing\nb,B,"a, elsewhere"\n', {"a": "", "b": "a"}),
        ("id,name,parent,retired\na,A,,\nb,B,a,2020-01-31\n", {"a": ""}),
        ("id,name,status,parent\na,A,active,\nb,B,Deprecated,a\n", {"a": ""}),
    ],
)
def test_tables_as_people_keep_them(read, text, expected):
    assert parents(read("table.csv", text)) == expected


@pytest.mark.parametrize(
    "expected",
    [
        {"31-33": "", "311": "31-33", "3111": "311", "331": "31-33", "42": "", "423": "42"},
        {"1": "", **{f"1.{n}": "1" for n in range(1, 12)}, "1.1.1": "1.1", "1.10.1": "1.10"},
        {"A": "", "01": "A", "01.1": "01", "01.11": "01.1", "01.12": "01.1", "B": "", "05": "B", "05.1": "05"},
        {"10000000": "", "10100000": "10000000", "10101500": "10100000", "10101501": "10101500"},
        {"11-0000": "", "11-1000": "11-0000", "11-1010": "11-1000", "11-1011": "11-1010"},
        {"03000000-1": "", "03100000-2": "03000000-1", "03110000-5": "03100000-2", "03200000-3": "03000000-1"},
        {"1.0": "", "1.1": "1.0", "1.2": "1.0"},
        {"A00": "", "A00.0": "A00", "A00.1": "A00"},
        {"000": "", "010": "000", "011": "010", "020": "000"},
        {"01-XX": "", "01Axx": "01-XX", "01A05": "01Axx", "01A06": "01Axx"},
        {"01": "", "01.01": "01", "01.0101": "01.01"},
        {"01": "", "0101": "01", "010121": "0101", "0102": "01"},
        {"A01": "", "A01.111": "A01", "A01.111.200": "A01.111"},
    ],
)
def test_codes_carry_their_hierarchy(read, expected):
    assert (
        parents(read("codes.csv", "Code,Description\n" + "".join(f"{code},Thing\n" for code in expected))) == expected
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# Version 2\n1 - A\n20 - A > B - C\n", {"1": "", "20": "1"}),
        ("A (x1)\nA > B (x2)\n", {"x1": "", "x2": "x1"}),
        ("A\nA\xa0> Labels, Tags\n", {"A": "", "A > Labels, Tags": "A"}),
        ("A/V\nA/V > B\n", {"A/V": "", "A/V > B": "A/V"}),
        ("A>B\nA>C\n", {"A > B": "A", "A > C": "A", "A": ""}),
        ("/A\n/A/B\n/A/B/C\n", {"A": "", "A > B": "A", "A > B > C": "A > B"}),
        (
            "1 : A\n2 : A > B\n3 : A > B > C\n4 : A > B\n5 : A > B > D\n",
            {"1": "", "2": "1", "3": "2", "4": "1", "5": "4"},
        ),
        ("TV/Audio\n    TV/Video\n", {"TV/Audio": "", "TV/Audio > TV/Video": "TV/Audio"}),
        ("A\nA > Labels, Tags, Keys\n", {"A": "", "A > Labels, Tags, Keys": "A"}),
        ("A\nA:B\n", {"A": "", "A > B": "A"}),
        ("A\n-B\n--C\n", {"A": "", "A > B": "A", "A > B > C": "A > B"}),
        ("II. A\n  a. B\n", {"A": "", "A > B": "A"}),
        ("0\tB\tA\n1\tC\tA\n\tD\tB\n", {"B": "A", "C": "A", "D": "B", "A": ""}),
        ("1 A\n1.1 B\n1.2 C\n", {"1": "", "1.1": "1", "1.2": "1"}),
        ("A\n├── B\n│   └── C\n└── D\n", {"A": "", "A > B": "A", "A > B > C": "A > B", "A > D": "A"}),
    ],
)
def test_lists_as_people_keep_them(read, text, expected):
    assert parents(read("list.txt", text)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Order,Code,Parent,Description\n901,A,,Farming\n902,01,A,Crops\n", Concept("Crops")),
        ("section,code,description,parent\nI,01,Farming,\nI,0101,Crops,01\n", Concept("Crops")),
        ("id,parent,Skill,description\n1,,Farming,On land\n2,1,Crops,In fields\n", Concept("Crops", "In fields")),
        ("CODE,DE,EN\n1,Anbau,Farming\n11,Saaten,Crops\n", Concept("Crops")),
        ("id,parent,Name (de),Name (en-GB)\n1,,Saaten,Crops\n", Concept("Crops")),
        ("id,parent,Tier 1,Tier 2\n1,,Farming,\n2,1,Farming,Crops\n", Concept("Crops")),
        ("Path,Meta Description,Description\nA > Crops,Buy now,In fields\nA,,\n", Concept("Crops", "In fields")),
        ("Family,Family Definition,Class\nFarming,On land,Crops\n", Concept("Crops")),
        ('id,name,parent,altLabels\n1,Crops,,"Corn\nGrain"\n', Concept("Crops", "", ("Corn", "Grain"))),
    ],
)
def test_texts_come_from_the_right_columns(read, text, expected):
    assert expected in [entry.concept for entry in read("table.csv", text).entries]


def test_columns_that_are_not_read_are_reported(read):
    assert "not read, but kept on export: Shelf " in said(read("t.csv", "L1,L2,Shelf,Empty\nA,B,C,\n"))


def test_a_file_with_no_links_is_reported(read):
    assert "no concept has a parent" in said(read("t.csv", "id,name,parent\n1,A,\n2,B,\n"))


def test_several_codes_in_a_cell_are_not_taken_for_one(read):
    with pytest.raises(FormatError, match="--columns"):
        read("t.csv", "Code,Name\nA1,A\nA1.1,B\nA1.2|A2.1,C\nA2,D\n")


def test_serial_numbers_are_not_taken_for_codes(read):
    with pytest.raises(FormatError, match="--columns"):
        read("flat.csv", "id,name\n" + "".join(f"{n},Thing {n}\n" for n in range(1, 150)))


def test_each_repair_is_reported_with_its_line(read):
    reading = read("faults.csv", "id,name,parents\nr,R,\na,A,r|b\nb,B,a\nc,C,c\nd,D,ghost\ne,,r\n")
    assert parents(reading) == {"r": "", "a": "r", "b": "a", "c": "", "d": "", "e": "r"}
    assert {note.where for note in reading.notes} == {"line 3", "line 5", "line 6", "line 7"}
    for words in ("cycle", "own parent", "undeclared parent ghost", "no label"):
        assert words in said(reading)
    assert "ghost" in reading.retired


def test_cycles_that_share_a_link_lose_only_that_one(read):
    reading = read("cycles.csv", "id,name,parents\na,A,b|c\nb,B,d\nc,C,d\nd,D,a\n")
    assert parents(reading) == {"a": "b|c", "b": "d", "c": "d", "d": ""}


def test_a_link_left_out_of_a_cycle_does_not_come_back(source, read):
    cyclic = source("cycle.csv", "id,name,parents\nr,R,\na,A,r|b\nb,B,a\n")
    entries = [Entry("r", Concept("R")), Entry("a", Concept("A"), ("r",)), Entry("b", Concept("B"), ("r",))]
    assert read("cycle.csv", patch_source(cyclic, entries)).entries == entries


def test_the_parent_column_wins_over_levels_and_says_so(read):
    reading = read("tiers.csv", "id,name,parent,Tier 1,Tier 2\n1,A,,A,\n2,B,,B,\n3,C,1,B,C\n")
    assert parents(reading)["3"] == "1"
    assert "line 4: 3 has the parent 'A', but its path says 'B'" in said(reading)


def test_attributes_that_sound_like_levels_are_not_overwritten(source, read):
    text = "id,name,parent,type,group\n1,A,,x,y\n2,B,,x,z\n"
    moved = [read("t.csv", text).entries[0], Entry("2", Concept("B"), ("1",))]
    assert patch_source(source("t.csv", text), moved).endswith(b"2,B,1,x,z\n")


def test_names_that_nearly_match_are_reported(read):
    assert "'DRINKS' is nearly 'Drinks'" in said(read("t.txt", "Drinks > Tea\nDRINKS > Coffee\n"))


def test_an_unknown_name_column_is_used_and_reported(read):
    reading = read("t.csv", "id,parent,Skill\n1,,Cooking\n2,1,Baking\n")
    assert reading.entries[1].concept.name == "Baking"
    assert "column 3" in said(reading)


def test_an_id_with_two_names_is_reported_and_does_not_block_changes(source, read):
    text = "id,name,parent\n1,Tea,\n1,Chai,\n"
    reading = read("t.csv", text)
    assert "'Tea' at line 2 and 'Chai' here" in said(reading)
    assert b"\n2,B,1\n" in patch_source(source("t.csv", text), [*reading.entries, Entry("2", Concept("B"), ("1",))])


def test_language_picks_among_name_columns(read):
    text = "id,label_de,label_en,parent\n1,Tee,Tea,\n"
    assert read("t.csv", text).entries[0].concept.name == "Tea"
    assert read("t.csv", text, language="de").entries[0].concept.name == "Tee"


def test_columns_option_settles_unknown_headers(read):
    text = "Aisle,Shelf\nA,B\nA,C\n"
    with pytest.raises(FormatError, match=r"Aisle, Shelf.*--columns"):
        read("t.csv", text)
    assert parents(read("t.csv", text, columns="level=aisle,level=Shelf"))["A > C"] == "A"


def test_legacy_encoding_is_named_and_kept(source, read):
    data = "id,name,parent\n1,Café,\n".encode("cp1252")
    with pytest.raises(FormatError, match="--encoding cp1252"):
        read("t.csv", data)
    entries = [*read("t.csv", data, encoding="cp1252").entries, Entry("2", Concept("Thé"), ("1",))]
    assert patch_source(source("t.csv", data, encoding="cp1252"), entries) == data + b"2,Th\xe9,1\n"


def test_an_unclosed_quote_names_its_line(read):
    with pytest.raises(FormatError, match="line 3"):
        read("t.csv", 'id,name,parent\n1,A,\n2,"B,1\n3,C,1\n')


def test_several_sheets_need_the_sheet_option(read, workbook):
    data = workbook(*([("id", "name", "parent"), (id, "A", "")] for id in "ab"))
    with pytest.raises(FormatError, match="--sheet"):
        read("book.xlsx", data)
    assert parents(read("book.xlsx", data, sheet="Sheet1")) == {"b": ""}


def test_a_patched_workbook_keeps_its_other_parts_and_runs_no_name(source, read):
    original = source("formulas.xlsx")
    entries = [entry for entry in read("formulas.xlsx").entries if entry.id != "111"]
    patched = patch_source(original, [*entries, Entry("007", Concept("=2+2"), ("1",))])
    before, after = (zipfile.ZipFile(io.BytesIO(data)) for data in (original.data, patched))
    assert [name for name in before.namelist() if before.read(name) != after.read(name)] == ["xl/worksheets/sheet1.xml"]
    sheet = openpyxl.load_workbook(io.BytesIO(patched)).active
    assert [(cell.value, cell.data_type) for cell in sheet[10][:2]] == [("007", "s"), ("=2+2", "s")]
    assert (sheet["B5"].value, sheet["E5"].value) == ("Black tea", "=LEN(B5)")


def test_a_raised_footnote_mark_is_no_part_of_a_name(read, workbook):
    marked, squared = (CellRichText("Area m", TextBlock(InlineFont(vertAlign="superscript"), end)) for end in "T2")
    reading = read("book.xlsx", workbook([("id", "name", "parent"), ("a", marked, ""), ("b", squared, "a")]))
    assert [entry.concept.name for entry in reading.entries] == ["Area m", "Area m2"]


def test_what_a_file_cannot_hold_is_refused(source, read):
    entries = [*read("paths.txt").entries, Entry("new", Concept("Cake"), ("Food", "Drinks"))]
    with pytest.raises(FormatError, match="'Cake' has several parents"):
        patch_source(source("paths.txt"), entries)
    with pytest.raises(FormatError, match="would not be read back"):
        patch_source(source("paths.txt"), [*entries[:-1], Entry("new", Concept("Hot > cold"), ("Food",))])


def test_a_definition_with_no_place_is_left_out_with_a_warning(source, read, caplog):
    entries = [*read("paths.txt").entries, Entry("new", Concept("Cake", "Baked and sweet."), ("Food",))]
    assert patch_source(source("paths.txt"), entries).endswith(b"Food > Cake\n")
    assert "no place for the definitions" in caplog.text


@pytest.mark.parametrize("title", ["Our range,,\n,,\n", "Our range\n", "Categories\nSpring 2026\n\n"])
@pytest.mark.parametrize("body", ["A,,\nA,B,\nA,B,C\nD,,\n", "A,,\n,B,\n,,C\nD,,\n", "5,A,,\n6,A,B,\n7,A,B,C\n"])
def test_a_title_above_levels_with_no_header_is_no_concept(read, title, body):
    reading = read("t.csv", title + body)
    assert reading.entries == read("t.csv", body).entries
    assert "is read as a title" in said(reading)


def test_a_first_root_with_no_children_is_no_title(read):
    assert "D" in parents(read("t.csv", "D,,\nA,,\nA,B,\nA,B,C\n"))


@pytest.mark.parametrize("repeated", ["Farming,On land", "Farming,", ","])
def test_each_level_has_its_own_definition(source, read, repeated):
    head = "Family,Family Definition,Class,Class Definition\n"
    text = f"{head}Farming,On land,Crops,Grown\n{repeated},Herds,Kept\n"
    crops, herds, farming = read("t.csv", text).entries
    assert [entry.concept.definition for entry in (crops, herds, farming)] == ["Grown", "Kept", "On land"]

    def patched(*entries):
        return patch_source(source("t.csv", text), entries).decode()

    fishing = Entry("f", Concept("Fishing", "At sea"))
    assert patched(crops, herds, farming, fishing) == text + "Fishing,At sea,,\n"
    assert patched(herds, farming) == head + "Farming,On land,Herds,Kept\n"
    assert patched(crops, herds, Entry("Farming", Concept("Farming", "Ashore"))).count("On land") == 0

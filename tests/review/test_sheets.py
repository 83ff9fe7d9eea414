import csv

import openpyxl
import pytest

from taxograft import Concept
from taxograft.placement import Enter, Expand
from taxograft.review.confidence import plan

HEADER = "accept,name,parent,child,definition,parent_id,child_id\n"


@pytest.fixture
def expand(command, data, tmp_path):
    def run(lines, above, *options):
        (tmp_path / "new.txt").write_text("\n".join(lines), encoding="utf-8")
        return command("expand", tmp_path / "new.txt", "--data", data, "--commit-above", above, *options)

    return run


@pytest.fixture
def apply(command, data, tmp_path):
    def run(text, *options):
        (tmp_path / "marked.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return command("apply", tmp_path / "marked.csv", "--data", data, *options)

    return run


def test_the_confident_are_one_revision_general_first_as_the_dry_run_said(
    expand, engine, parents, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    lines = ["Ginger Kombucha", "Kombucha", "cheddar", "kombuchas"]
    rehearsed = expand(lines, 0, "--threshold", 0, "--dry-run")
    assert parents(engine, "Kombucha") is None
    assert not (tmp_path / "new-review.xlsx").exists()
    done = expand(lines, 0, "--threshold", 0)
    assert done.splitlines()[:2] == rehearsed.splitlines()[:2]
    assert parents(engine, "Ginger Kombucha") == ["Kombucha"]
    assert engine.overview().revision == 2
    rows = list(openpyxl.load_workbook(tmp_path / "new-review.xlsx").active.values)[1:]
    assert [(row[1], row[6].partition(":")[0]) for row in rows] == [
        ("cheddar", "Duplicate"),
        ("kombuchas", "Duplicate"),
    ]
    with pytest.raises(SystemExit, match="may hold someone's marks"):
        expand(lines, 0)


def test_a_confident_candidate_waits_for_its_doubtful_head(engine):
    def best(concept):
        return engine.expand([concept])[0].positions[0].probability

    vague = min(map(Concept, ["Wedges", "Blends", "Slices", "Portions"]), key=best)
    plain = max((Concept(f"{kind} {vague.name}") for kind in ["Cheddar", "Green Tea", "Apple", "Coffee"]), key=best)
    doubt, confidence = best(vague), best(plain)
    assert doubt < confidence
    above = (doubt + confidence) / 2
    assert len(plan(engine.workspace, [plain], above, Enter(0), Expand(1)).accepted) == 1
    both = plan(engine.workspace, [plain, vague], above, Enter(0), Expand(1))
    assert [(held.concept, held.waits_for) for held in both.held] == [(vague, None), (plain, vague.name)]


def test_a_marked_workbook_is_applied_once_and_formulas_stay_text(expand, command, engine, data, parents, tmp_path):
    formula, sheet = '=HYPERLINK("x","Feta")', tmp_path / "rest.xlsx"
    expand([formula, "Limes"], 1, "--threshold", 0, "-o", sheet)
    book = openpyxl.load_workbook(sheet)
    rows = [row for row in book.active.iter_rows() if row[1].value == formula]
    assert [row[1].data_type for row in rows] == ["s"] * 5
    marked = next(row for row in rows[1:] if row[8].value)
    marked[0].value = True
    book.save(sheet)
    assert "Would commit 1 concept." in command("apply", sheet, "--data", data, "--dry-run")
    assert parents(engine, formula) is None
    command("apply", sheet, "--data", data)
    assert (parents(engine, formula), parents(engine, "Limes")) == ([marked[3].value], None)
    assert "is there already" in command("apply", sheet, "--data", data)
    assert engine.overview().revision == 2


def test_a_csv_sheet_guards_formulas_and_gives_the_name_back(expand, apply, engine, parents, tmp_path):
    expand(["@feta"], 1, "--threshold", 0, "-o", tmp_path / "rest.csv")
    header, first, *_ = (tmp_path / "rest.csv").read_text(encoding="utf-8-sig").splitlines()
    assert next(csv.reader([first]))[1] == "'@feta"
    apply(f"{header}\nx{first}\n")
    assert parents(engine, "@feta") is not None


def test_parents_may_be_several_or_named_or_other_marked_candidates(apply, engine, parents):
    rows = "x,Stilton,blue cheese\nx,Blue Cheese,,,,P007\n,Figs,Fruit\nx,Lassi,Milk\nyes,Lassi,Drinks\n"
    apply(HEADER + rows + "1,Citrus,Fruit,Lemons\n1,Citrus,Fruit,Oranges\nx,Bakery,(top level)\nno,Pears,Fruit\n")
    expected = {"Stilton": ["Blue Cheese"], "Lassi": ["Milk", "Drinks"], "Lemons": ["Citrus"], "Oranges": ["Citrus"]}
    expected |= {"Bakery": [], "Figs": None, "Pears": None}
    assert {name: parents(engine, name) for name in expected} == expected


@pytest.mark.parametrize(
    "saved",
    [
        "Checked on Monday\r\n\r\nName;Accept;Parent ID\r\nComté ; X ;P007\r\n;;\r\n".encode("utf-8-sig"),
        "accept\tname\tparent\tremark\n✓\tComté\tcheese\tsure\nTotal: 1\n".encode("utf-16"),
        "accept,name,parent,parent_id\nWAHR,Comté,Cheese,7\n".encode(),
    ],
)
def test_a_sheet_is_read_as_people_save_it(apply, engine, parents, saved):
    apply(saved)
    assert parents(engine, "Comté") == ["Cheese"]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("maybe,Brie,Cheese", "row 3 has 'maybe' under accept"),
        ("x,Brie,Cheeses", "Row 3: no concept is named 'Cheeses'"),
        ("x,Brie,Milk,,,P007", "parent is 'Milk', but parent_id 'P007' is 'Cheese'"),
        ("x,Brie,", "'Brie' has no parent"),
        ("x,Brie,Cheese,Dairy", "cycle"),
        ("x,Cheddar,Drinks", "already in the taxonomy elsewhere"),
    ],
)
def test_one_bad_row_commits_nothing(apply, engine, parents, row, cause):
    with pytest.raises(SystemExit, match=cause):
        apply(f"{HEADER}x,Feta,Cheese\n{row}\n")
    assert parents(engine, "Feta") is None


@pytest.mark.parametrize(("text", "cause"), [(HEADER + ",Feta,Cheese", "No row"), ("id,name\n1,Feta", "the headers")])
def test_an_unmarked_or_foreign_sheet_is_refused(apply, text, cause):
    with pytest.raises(SystemExit, match=cause):
        apply(text)

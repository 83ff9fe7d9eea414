import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from taxograft import Concept, ConflictError, Engine, InputError, Insertion, NotFoundError, Settings, TaxograftError


def parents(engine, id):
    return [parent.id for parent in engine.concept(id).parents]


def test_a_new_id_follows_the_pattern_and_survives_a_restart(engine, data):
    commit = engine.insert([Insertion(Concept("Brie", "a soft cheese"), ["P007"])])
    assert (commit.revision, commit.concepts[0].id) == (2, "P017")
    with Engine(data) as reopened:
        assert reopened.concept("P017") == engine.concept("P017")
        assert reopened.concept("P017").path == ["Food", "Dairy", "Cheese"]


def test_ids_come_from_the_range_that_is_set(data):
    with Engine(data, Settings(id_range="900-900")) as engine:
        assert engine.insert([Insertion("Brie", ["P007"])]).concepts[0].id == "P900"
        with pytest.raises(TaxograftError, match="900"):
            engine.insert([Insertion("Feta", ["P007"])])


def test_inserting_on_an_edge_replaces_it_in_its_place(engine):
    engine.insert([Insertion("Nightshades", ["P011"], ["P013"], id="new")])
    assert parents(engine, "P013") == ["new", "P002"]


def test_inserting_under_a_distant_ancestor_keeps_the_childs_parent(engine):
    engine.insert([Insertion("Swiss Food", ["P001"], ["P009"], id="new")])
    assert parents(engine, "P009") == ["P007", "new"]


def test_a_minted_id_leaves_room_for_one_chosen_later_in_the_request(engine):
    insertions = [Insertion("Brie", ["P007"]), Insertion("Nuts", id="P017"), Insertion("Pecans", ["P017"])]
    assert [ref.id for ref in engine.insert(insertions).concepts] == ["P018", "P017", "P019"]


@pytest.mark.parametrize(
    ("insertion", "error", "named"),
    [
        (Insertion("Loop", ["P008"], ["P006"]), ConflictError, "cycle.*P006"),
        (Insertion("Lost", ["nowhere"]), InputError, "nowhere"),
        (Insertion("Twin", id="P003"), ConflictError, "P003.*Apples"),
        (Insertion(" \n"), InputError, "blank"),
        (Insertion("Piped", id="a|b"), InputError, r"a\|b"),
        (Insertion("nul\0"), InputError, "x00"),
        (Insertion("x" * 1001), InputError, "1,000"),
    ],
)
def test_a_refused_insertion_is_named_and_changes_nothing(engine, insertion, error, named):
    before = engine.overview()
    with pytest.raises(error, match=named):
        engine.insert([Insertion("Brie", ["P007"]), insertion])
    assert engine.overview() == before
    assert engine.insert([Insertion("Brie", ["P007"])]).concepts[0].id == "P017"


def test_a_removed_id_is_never_used_again(engine, data):
    engine.remove("P016")
    with Engine(data) as reopened:
        assert reopened.insert([Insertion("Cocoa", ["P014"])]).concepts[0].id == "P017"
        with pytest.raises(ConflictError, match="retired"):
            reopened.insert([Insertion("Mate", id="P016")])


def test_a_key_applies_once_across_a_restart_and_only_to_its_own_request(engine, data):
    brie = [Insertion("Brie", ["P007"])]
    first = engine.insert(brie, base_revision=1, idempotency_key="k")
    with Engine(data) as reopened:
        assert reopened.insert(brie, base_revision=1, idempotency_key="k") == first
        with pytest.raises(InputError, match="different request"):
            reopened.insert([Insertion("Feta", ["P007"])], idempotency_key="k")
        assert reopened.overview().revision == 2


def test_a_writer_sees_what_another_committed_before_it_decides(engine, data):
    with Engine(data) as other:
        other.move("P014", ["P001"])
    with pytest.raises(ConflictError, match="revision 2"):
        engine.rename("P001", "Groceries", base_revision=1)
    with pytest.raises(ConflictError, match="cycle"):
        engine.move("P001", ["P015"])


def test_concurrent_writers_leave_no_gap_and_share_no_id(engine, data):
    with Engine(data) as other, ThreadPoolExecutor(8) as pool:
        commits = list(pool.map(lambda n: (engine, other)[n % 2].insert([Insertion(f"Tea {n}", ["P016"])]), range(32)))
    assert sorted(commit.revision for commit in commits) == list(range(2, 34))
    assert len({commit.concepts[0].id for commit in commits}) == 32


def test_undoing_a_rename_keeps_a_later_move(engine):
    renamed = engine.rename("P010", "Cow's Milk")
    engine.move("P010", ["P014"])
    engine.undo(renamed.revision)
    assert (engine.concept("P010").name, parents(engine, "P010")) == ("Milk", ["P014"])
    assert [change.kind for change in engine.history().changes] == ["undo", "move", "rename", "import"]
    assert [change.revision for change in engine.history(before=4, limit=2).changes] == [3, 2]


def test_an_undo_that_would_strand_a_later_concept_names_it(engine):
    nuts = engine.insert([Insertion("Nuts", ["P001"], id="nuts")])
    engine.insert([Insertion("Pecans", ["nuts"])])
    with pytest.raises(ConflictError, match="Pecans"):
        engine.undo(nuts.revision)
    with pytest.raises(NotFoundError, match="99"):
        engine.undo(99)


def test_search_ignores_case_and_accents_and_follows_edits(engine):
    def found(query):
        return [listed.name for listed in engine.search(query).results]

    assert (found("GRUYERE"), found("eggplant"), found("P010")) == (["Gruyère"], ["Aubergines"], ["Milk"])
    engine.insert([Insertion("Steamed Buns"), Insertion("Green Tea"), Insertion("Teacakes")])
    assert found("tea") == ["Tea", "Teacakes", "Green Tea", "Steamed Buns"]
    engine.remove("P016")
    assert found("tea green") == ["Green Tea"]
    assert "Tea" not in found("tea")


def test_children_come_in_pages_by_name(engine):
    page = engine.children("P002", offset=1, limit=2)
    assert (page.total, [child.name for child in page.concepts]) == (4, ["Lemons", "Oranges"])
    assert [(root.name, root.child_count) for root in engine.children().concepts] == [("Drinks", 2), ("Food", 3)]


def test_a_store_from_a_newer_release_is_refused(data):
    with closing(sqlite3.connect(data / "taxonomy.sqlite", autocommit=True)) as connection:
        connection.execute("UPDATE taxograft_store SET version = 99")
    with pytest.raises(TaxograftError, match="version 99"):
        Engine(data)


def test_a_damaged_store_is_named(data):
    (data / "taxonomy.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(TaxograftError, match=r"taxonomy\.sqlite"):
        Engine(data)

import pytest

from taxograft import ConflictError, Engine, InputError, Insertion
from taxograft.formats import Source
from taxograft.importing import DEMO
from taxograft_models.gantee import gate

TOOLS = Source("tools.csv", b"id,name,parents\nP001,Tools,\nP002,Saws,P001\nP003,Hammers,P001\n")


@pytest.fixture(autouse=True)
def _no_screen(monkeypatch):
    """Nothing here screens, and each new taxonomy would spend seconds on training a screen."""
    monkeypatch.setattr(gate, "MIN_CONCEPTS", 10**9)


def test_the_same_file_again_changes_nothing(engine, shop_file):
    engine.insert([Insertion("Brie", ["P007"])])
    report = engine.import_file(shop_file)
    assert (report.outcome, report.revision, report.concepts) == ("unchanged", 2, 17)


def test_a_later_version_is_merged_and_the_export_is_of_that_version(engine, shop_file):
    engine.insert([Insertion("Brie", ["P007"])])
    later = shop_file.read_bytes() + b"P050,Juice,P014,,\n"
    report = engine.import_file(Source("shop-2.csv", later))
    assert (report.outcome, report.added, report.removed, report.concepts) == ("merged", 1, 0, 18)
    exported = engine.export()
    assert exported.name == "shop-2.csv"
    assert [line for line in exported.data.splitlines() if line not in later.splitlines()] == [b"P017,Brie,P007,,"]
    engine.undo(report.revision)
    assert (engine.export().name, engine.overview().concepts) == ("shop.csv", 17)


def test_a_commit_made_during_an_import_is_kept(engine, data, shop_file):
    def commit_meanwhile(stage, done, total):
        with Engine(data) as other:
            other.insert([Insertion("Brie", ["P007"])], idempotency_key="once")

    later = Source("shop.csv", shop_file.read_bytes() + b"P017,Juice,P014,,\n")
    report = engine.import_file(later, progress=commit_meanwhile)
    assert (report.revision, report.concepts, engine.concept("P017").name) == (3, 18, "Juice")
    assert engine.concept("P018").name == "Brie"


def test_an_unrelated_file_replaces_only_when_asked_and_can_be_undone(engine, shop_file):
    with pytest.raises(ConflictError, match=r"tools\.csv.*replace"):
        engine.import_file(TOOLS)
    report = engine.import_file(TOOLS, mode="replace")
    assert (report.concepts, engine.concept("P002").name) == (3, "Saws")
    engine.undo(engine.insert([Insertion("Drills", ["P001"], id="P004")]).revision)
    engine.undo(report.revision)
    assert engine.export().data == shop_file.read_bytes()


def test_an_interrupted_import_changes_nothing(engine, data):
    def interrupt(stage, done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        engine.import_file(TOOLS, mode="replace", progress=interrupt)
    with Engine(data) as reopened:
        assert (reopened.overview().revision, reopened.overview().concepts) == (1, 16)


def test_the_demo_gives_way_to_the_users_file(tmp_path, shop_file):
    with Engine(tmp_path) as engine:
        engine.import_file(DEMO)
        assert engine.overview().demo
        assert engine.import_file(shop_file).concepts == 16
        assert not engine.overview().demo
        assert engine.insert([Insertion("Brie", ["P007"])]).concepts[0].id == "P017"


def test_exported_changes_are_the_net_ones_since_a_revision(engine):
    engine.insert([Insertion("Brie", ["P007"])])
    engine.undo(engine.insert([Insertion("Feta", ["P007"])]).revision)
    engine.rename("P016", "Teas")
    everything, latest = engine.export("kgcl").data, engine.export("kgcl", since=2).data
    assert [name in everything for name in (b"Brie", b"Feta", b"Teas")] == [True, False, True]
    assert [name in latest for name in (b"Brie", b"Feta", b"Teas")] == [False, False, True]
    with pytest.raises(InputError, match="kgcl"):
        engine.export("obo", since=1)

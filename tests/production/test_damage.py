import resource
import shutil
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from taxograft import Concept, Engine, Insertion, TaxograftError
from taxograft.errors import StoreError
from taxograft.store.backup import back_up


@contextmanager
def files_limited_to(size):
    """The kernel refuses to write past it, as on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_full_disk_refuses_writes_keeps_answering_and_recovers(serving, data, tmp_path):
    store = data / "taxonomy.sqlite"
    body = {"insertions": [{"concept": {"name": "Brie", "definition": "soft " * 3000}, "parents": ["P007"]}]}
    with serving(data) as client:
        workspace = client.engine.workspace
        head = workspace.catch_up()
        bundle = workspace.shelf.load(head.model)
        with files_limited_to(store.stat().st_size):
            refusal = client.post("/taxonomy/edges", json=body)
            assert (refusal.status_code, str(store) in refusal.json()["detail"]) == (503, True)
            assert client.post("/expand", json={"concepts": ["feta"]}).json()["revision"] == 1
            with pytest.raises(StoreError, match=r"taxonomy\.sqlite"):
                workspace.shelf.switch(head.lineage, bundle)
        with files_limited_to(store.stat().st_size // 2), pytest.raises(StoreError, match="backup"):
            back_up(workspace.database, tmp_path / "backup")
        assert (workspace.catch_up(), list(tmp_path.iterdir())) == (head, [])
        assert client.post("/taxonomy/edges", json=body).json()["revision"] == 2
    with Engine(data) as restarted:
        assert restarted.overview().concepts == 17


def overwrite(file):
    content = file.read_bytes()
    middle = len(content) // 2
    file.write_bytes(content[:middle] + b"\xff" * 8 + content[middle + 8 :])


def empty(file):
    file.write_bytes(b"")


@pytest.mark.parametrize("damage", [overwrite, empty, Path.unlink])
def test_damaged_derived_files_are_rebuilt(engine, data, damage):
    query = Concept("feta", "a brined cheese")
    before = engine.expand(query)
    files = [file for folder in ("cache", "models") for file in (data / folder).rglob("*.*") if file.is_file()]
    assert {file.relative_to(data).parts[0] for file in files} == {"cache", "models"}
    for file in files:
        damage(file)
    with Engine(data) as restarted:
        assert restarted.expand(query) == before


def test_a_model_damaged_in_the_store_is_named_and_the_taxonomy_is_safe(engine, data):
    with closing(sqlite3.connect(data / "taxonomy.sqlite", autocommit=True)) as store:
        store.execute("UPDATE taxograft_model_files SET data = substr(data, 9) WHERE file = 'weights.safetensors'")
    with pytest.raises(TaxograftError, match=r"model .* is damaged.*taxograft train"):
        engine.expand("brie")
    assert engine.insert([Insertion("Brie", ["P007"])]).revision == 2


def test_a_damaged_store_is_named_and_left_alone(data):
    (store := data / "taxonomy.sqlite").write_bytes(damaged := b"\xff" * 100 + store.read_bytes()[100:])
    with pytest.raises(StoreError, match=r"taxonomy\.sqlite.*not a database"):
        Engine(data)
    assert store.read_bytes() == damaged


def test_a_store_put_back_under_a_running_process_is_not_written_to(engine, data, tmp_path):
    earlier = shutil.copy(data / "taxonomy.sqlite", tmp_path)
    engine.remove("P016")
    shutil.copy(earlier, data)
    with pytest.raises(StoreError, match="Restart"):
        engine.remove("P015")
    with Engine(data) as restarted:
        assert restarted.remove("P004").revision == 2
    with pytest.raises(StoreError, match="Restart"):
        engine.remove("P015")

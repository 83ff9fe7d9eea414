import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import inspect, select

from taxograft import Engine, Insertion, Settings
from taxograft.store import Database, schema
from taxograft.store.queue import queue


def contents(database):
    with database.frozen() as connection:
        assert set(inspect(connection).get_table_names()) == set(schema.metadata.tables)
        tables = schema.metadata.sorted_tables
        return {table.name: connection.execute(select(table).order_by(*table.primary_key)).all() for table in tables}


def test_a_backup_made_during_commits_restores(serving, command, data, tmp_path, eventually):
    acknowledged, finished = [], threading.Event()

    def commit(number):
        body = {"insertions": [{"concept": f"Tea {number}{half}", "parents": ["P016"]} for half in "ab"]}
        return client.post("/taxonomy/edges", json=body, headers={"Idempotency-Key": str(number)}).json()

    def keep_committing():
        while not finished.wait(0.01):
            acknowledged.append(commit(len(acknowledged)))

    with serving(data) as client, ThreadPoolExecutor(1) as pool:
        writer = pool.submit(keep_committing)
        try:
            revision = eventually(lambda: acknowledged[2:])[-1]["revision"]
            command("backup", tmp_path / "backup", "--data", data)
        finally:
            finished.set()
        writer.result()
    command("restore", tmp_path / "backup", "--data", tmp_path / "restored")
    with serving(tmp_path / "restored") as client:
        overview = client.get("/taxonomy").json()
        assert overview["revision"] >= revision
        assert (overview["concepts"], overview["model"]["trained"]) == (16 + 2 * (overview["revision"] - 1), True)
        assert commit(0) == acknowledged[0]


def test_every_row_survives_a_trip_through_postgres(postgres, command, engine, data, tmp_path, monkeypatch):
    engine.insert([Insertion("抹茶", ["P016"])], idempotency_key="once")
    with engine.workspace.database.writing() as log:
        log.connection.execute(queue.insert().values(id="waiting", lineage=1, number=1, candidate=b"{}"))
    command("backup", tmp_path / "first", "--data", data)
    monkeypatch.setenv("TAXOGRAFT_DATABASE_URL", postgres.new_database())
    command("restore", tmp_path / "first", "--data", tmp_path / "replica")
    command("backup", tmp_path / "second", "--data", tmp_path / "replica")
    with closing(Database(tmp_path / "second", create=False)) as second:
        assert contents(second) == contents(engine.workspace.database)


def test_backup_and_restore_overwrite_nothing(command, data, tmp_path):
    command("backup", tmp_path / "backup", "--data", data)
    with pytest.raises(SystemExit, match="exists already"):
        command("backup", data / "taxonomy.sqlite", "--data", data)
    with pytest.raises(SystemExit, match="not empty"):
        command("restore", tmp_path / "backup", "--data", data)


@pytest.mark.parametrize(("kept", "named"), [(0, "not a Taxograft store"), (0.5, "malformed")])
def test_a_backup_cut_short_restores_nothing(command, data, tmp_path, kept, named):
    command("backup", backup := tmp_path / "nightly", "--data", data)
    backup.write_bytes(backup.read_bytes()[: int(kept * backup.stat().st_size)])
    with pytest.raises(SystemExit, match=f"nightly.*{named}"):
        command("restore", backup, "--data", tmp_path / "restored")
    with Engine(tmp_path / "restored", Settings()) as restored:
        assert restored.workspace.is_empty

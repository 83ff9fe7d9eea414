"""Two replicas on one PostgreSQL, each with a data folder of its own."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace

import httpx
import pytest

from taxograft import Engine, Settings
from taxograft.store import backup


@pytest.fixture(scope="module")
def url(postgres, copy_of_shop, tmp_path_factory):
    url = postgres.new_database()
    with Engine(tmp_path_factory.mktemp("restoring"), Settings(database_url=url)) as engine:
        backup.restore(copy_of_shop() / "taxonomy.sqlite", engine.workspace.database)
    return url


@pytest.fixture(scope="module")
def first(serving, url, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("first"), database_url=url) as client:
        yield client


@pytest.fixture(scope="module")
def second(server_process, url, tmp_path_factory):
    with server_process(tmp_path_factory.mktemp("second"), TAXOGRAFT_DATABASE_URL=url) as client:
        yield client


def commit(replica, name):
    body = {"insertions": [{"concept": name, "parents": ["P016"]}]}
    return replica.post("/taxonomy/edges", json=body, headers={"Idempotency-Key": name})


def revision(replica):
    return replica.get("/taxonomy").json()["revision"]


@contextmanager
def load(replicas, label):
    """Two clients for each replica, which retry a failed commit on the other. Yields their acknowledged commits."""
    acknowledged, finished = {}, threading.Event()

    def write(client):
        turn, number = client, 0
        while not finished.wait(0.02) or turn != client:
            name = f"{label} {client}-{number}"
            with suppress(httpx.TransportError):
                reply = commit(replicas[turn % 2], name)
                assert reply.status_code in (201, 503), reply.text
                if reply.is_success:
                    acknowledged[name], turn, number = reply.json(), client, number + 1
                    continue
            turn += 1
            assert turn < 10_000

    with ThreadPoolExecutor(4) as pool:
        clients = [pool.submit(write, client) for client in range(4)]
        try:
            yield acknowledged
        finally:
            finished.set()
        for client in clients:
            client.result()


def assert_applied_once(replica, acknowledged, since, eventually):
    revisions = sorted(commit["revision"] for commit in acknowledged.values())
    assert revisions == list(range(since + 1, since + 1 + len(acknowledged)))
    eventually(lambda: revision(replica) == revisions[-1])
    children = replica.get("/taxonomy/concepts?id=P016").json()["children"]
    found = sorted((child["name"], child["id"]) for child in children if child["name"] in acknowledged)
    assert found == sorted((name, commit["concepts"][0]["id"]) for name, commit in acknowledged.items())


def test_each_sees_the_others_commit_within_a_second(first, second, eventually):
    for writer, reader in [(first, second), (second, first)]:
        made = commit(writer, f"Tea of {writer.base_url.port}").json()["revision"]
        eventually(lambda reader=reader, made=made: revision(reader) == made, seconds=1)


def test_a_model_trained_on_one_serves_on_the_other(first, second, eventually):
    workspace = first.engine.workspace
    head = workspace.catch_up()
    workspace.shelf.switch(head.lineage, replace(workspace.shelf.load(head.model), facts={"mark": "new"}))
    eventually(lambda: all(r.get("/taxonomy").json()["model"].get("mark") == "new" for r in (first, second)))
    ours, theirs = (
        r.post("/expand", json={"concepts": ["feta"], "k": 1}).json()["results"][0] for r in (first, second)
    )
    (position,) = ours["positions"]
    assert theirs["positions"] == [position | {"probability": pytest.approx(position["probability"], abs=1e-4)}]


def test_the_database_crashes_and_restarts_under_load(postgres, first, second, eventually):
    since = first.engine.workspace.catch_up().revision
    with load([first, second], "Restart") as acknowledged:
        eventually(lambda: len(acknowledged) >= 8)
        postgres.crash()
        try:
            for replica in (first, second):
                assert commit(replica, "Too early").status_code == 503
                assert replica.post("/expand", json={"concepts": ["feta"]}).is_success
        finally:
            postgres.start()
        before = len(acknowledged)
        eventually(lambda: len(acknowledged) >= before + 8)
    for replica in (first, second):
        assert_applied_once(replica, acknowledged, since, eventually)


def test_one_is_killed_under_load_and_a_new_one_takes_its_place(serving, url, first, second, eventually, tmp_path):
    """The last in this file, as it ends the second replica."""
    since = first.engine.workspace.catch_up().revision
    with load([first, second], "Kill") as acknowledged:
        eventually(lambda: len(acknowledged) >= 8)
        second.process.kill()
        before = len(acknowledged)
        eventually(lambda: len(acknowledged) >= before + 8)
    with serving(tmp_path, database_url=url) as third:
        for replica in (first, third):
            assert_applied_once(replica, acknowledged, since, eventually)

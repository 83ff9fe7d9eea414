import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from taxograft import Engine, Insertion, limits, metrics
from taxograft.api import traffic


def expand(client, *concepts, **options):
    response = client.post("/expand", json={"concepts": concepts, **options})
    assert response.status_code == 200, response.text
    return response.json()["results"]


def parents(result):
    return [position["parent"] and position["parent"]["id"] for position in result["positions"]]


def test_expand_ranks_positions_in_the_order_asked(client):
    feta, lime = expand(client, "feta cheese", {"name": "limes", "definition": "a green citrus fruit"}, k=3)
    assert "P007" in parents(feta)
    assert "P002" in parents(lime)
    assert feta["positions"][parents(feta).index("P007")]["path"] == ["Food", "Dairy", "Cheese"]
    probabilities = [position["probability"] for position in feta["positions"]]
    assert probabilities == sorted(probabilities, reverse=True)


def test_expand_keeps_within_a_branch_and_gives_reasons(client):
    (result,) = expand(client, "green tea", within="P014", reasons=True)
    assert set(parents(result)) <= {"P014", "P015", "P016"}
    reasons = result["positions"][parents(result).index("P016")]["reasons"]
    assert ("name", "P016") in [(reason["kind"], reason["concept"]["id"]) for reason in reasons]


def test_a_known_name_is_a_duplicate_and_is_placed_only_when_unscreened(client):
    (verdict,) = client.post("/enter", json={"concepts": ["eggplants"]}).json()["results"]
    assert (verdict["verdict"], verdict["existing"]) == ("duplicate", {"id": "P012", "name": "Aubergines"})
    known, new = expand(client, "eggplants", "pears", screen=True, threshold=0)
    assert (known["screening"], known["positions"]) == (verdict, [])
    assert new["positions"]
    assert expand(client, "eggplants")[0]["positions"]


def test_the_next_request_places_things_under_a_committed_concept(client):
    iri = "https://shop.example/terms#bread?"
    body = {"insertions": [{"concept": {"name": "Bread", "id": iri}, "parents": ["P001"]}]}
    first, again = (client.post("/taxonomy/edges", json=body, headers={"Idempotency-Key": "bread"}) for _ in range(2))
    assert (first.status_code, first.json()["concepts"]) == (201, [{"id": iri, "name": "Bread"}])
    assert (again.status_code, again.json()) == (201, first.json())
    assert client.get("/taxonomy/concepts", params={"id": iri}).json()["parents"] == [{"id": "P001", "name": "Food"}]
    assert iri in parents(expand(client, "rye bread", k=3)[0])
    assert client.post("/taxonomy/remove", json={"id": iri}).status_code == 200
    assert iri not in parents(expand(client, "rye bread", k=100)[0])


def test_edits_are_listed_and_undone(client):
    edits = {"rename": {"name": "Espresso"}, "move": {"parents": ["P001"]}, "add-parent": {"parent": "P002"}}
    revisions = [client.post(f"/taxonomy/{e}", json={"id": "P015", **b}).json()["revision"] for e, b in edits.items()]
    (found,) = client.get("/taxonomy/search?q=espr").json()["results"]
    assert found == {"id": "P015", "name": "Espresso", "child_count": 0, "path": ["Food"]}
    (latest,) = client.get("/taxonomy/history?limit=1").json()["changes"]
    assert latest["edits"][0]["after"]["parents"] == ["P001", "P002"]
    for revision in reversed(revisions):
        client.post("/taxonomy/undo", json={"revision": revision})
    assert [child["name"] for child in client.get("/taxonomy/children?id=P014").json()["concepts"]] == ["Coffee", "Tea"]


def test_a_commit_by_another_engine_arrives_within_a_second(client, eventually):
    with Engine(client.engine.workspace.folder) as other:
        other.insert([Insertion("Onions", ["P011"], id="onions")])
    eventually(lambda: client.get("/taxonomy/concepts?id=onions").is_success, seconds=1)


JSON = {"Content-Type": "application/json"}


@pytest.mark.parametrize(
    ("path", "sent", "status", "named"),
    [
        ("/expand", {"json": {"concepts": ["a"], "k": 1001}}, 422, "k: Input should be less than or equal to 1000"),
        ("/expand", {"json": {"concepts": ["a"], "within": "nowhere"}}, 422, "nowhere"),
        ("/expand", {"json": {"concepts": ["a"], "witin": "P001"}}, 422, "witin"),
        ("/expand", {"json": {"concepts": ["a"] * 1000, "k": 1000}}, 422, "400,000"),
        ("/enter", {"json": {"concepts": ["a"] * 2001}}, 422, "2000"),
        ("/enter", {"json": {"concepts": ["a", "b" * 1001]}}, 422, "concepts[1].name"),
        ("/enter", {"content": b'{"concepts": ["\\ud800"]}', "headers": JSON}, 422, "not valid JSON"),
        ("/enter", {"content": b"[" * 100_000, "headers": JSON}, 422, "not valid JSON"),
        ("/enter", {"content": b'{"concepts": []}'}, 415, "Content-Type"),
        ("/enter", {"content": b" " * (limits.BODY_BYTES + 1), "headers": JSON}, 413, "8 MiB"),
        ("/enter", {"content": (b" " * limits.MIB for _ in range(9)), "headers": JSON}, 413, "8 MiB"),
        ("/enter", {"json": {"concepts": []}, "headers": {"Origin": "https://evil.example"}}, 403, "evil.example"),
        ("/enter", {"json": {"concepts": []}, "headers": {"Host": "evil.example"}}, 403, "evil.example"),
        ("/taxonomy/move", {"json": {"id": "P001", "parents": ["P008"]}}, 409, "cycle"),
        ("/taxonomy/remove", {"json": {"id": "P001", "base_revision": 0}}, 409, "base_revision"),
        ("/taxonomy/remove", {"json": {"id": "nobody"}}, 404, "nobody"),
        ("/taxonomy/import?name=empty.csv", {"content": b""}, 422, "empty.csv"),
        ("/taxonomy", {}, 405, "POST /taxonomy"),
        ("/nothing", {}, 404, "/nothing"),
    ],
)
def test_a_refusal_is_a_problem_document_that_names_its_cause(client, path, sent, status, named):
    response = client.post(path, **sent)
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json")
    assert response.json()["status"] == status
    assert named in response.json()["detail"]


def test_odd_names_are_answered(client):
    names = [" ", "\0", "?", "茶", "a" * limits.NAME_CHARACTERS]
    assert [result["name"] for result in expand(client, *names)] == names
    assert len(client.post("/enter", json={"concepts": names}).json()["results"]) == len(names)
    assert expand(client) == []


def test_waiting_requests_share_a_batch_and_the_excess_is_shed(client, eventually, monkeypatch):
    def sample(metric, name):
        return next(s.value for s in metric.collect()[0].samples if s.name.endswith(name))

    def queued(count):
        eventually(lambda: sample(metrics.QUEUED_CONCEPTS, "concepts") == count, seconds=10)

    monkeypatch.setattr(limits, "QUEUED_CONCEPTS", 8)
    names = [f"cheese number {number}" for number in range(8)]
    batches = sample(metrics.BATCH_CONCEPTS, "_count")
    with ThreadPoolExecutor(8) as pool:
        with client.engine.workspace.reading():
            replies = [pool.submit(expand, client, name) for name in names[:7]]
            queued(7)
            with pytest.raises(httpx.ReadTimeout):
                client.post("/expand", json={"concepts": ["abandoned"]}, timeout=0.3)
            queued(7)
            replies.append(pool.submit(expand, client, names[7]))
            queued(8)
            shed = client.post("/enter", json={"concepts": ["one too many"]})
            assert (shed.status_code, shed.headers["retry-after"]) == (429, "1")
            assert client.get("/healthz").is_success
        assert [reply.result()[0]["name"] for reply in replies] == names
    assert sample(metrics.BATCH_CONCEPTS, "_count") - batches <= 2


def test_a_stalled_body_gives_up_its_place_and_a_full_server_is_still_watched(client, monkeypatch):
    with monkeypatch.context() as patch, socket.create_connection(("127.0.0.1", client.base_url.port), 60) as stalled:
        patch.setattr(traffic, "STALLED_SECONDS", 0.1)
        stalled.sendall(b"POST /enter HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{")
        assert stalled.recv(12) == b"HTTP/1.1 408"
    monkeypatch.setattr(limits, "OPEN_REQUESTS", 0)
    statuses = [client.get(path).status_code for path in ("/taxonomy", "/healthz", "/readyz", "/metrics")]
    assert statuses == [429, 200, 200, 200]


def test_metrics_request_ids_and_openapi_are_served(client):
    expand(client, "brie")
    assert 'taxograft_stage_seconds_count{stage="place"}' in client.get("/metrics").text
    assert client.get("/", headers={"X-Request-Id": "abc"}).headers["x-request-id"] == "abc"
    schemas = client.get("/openapi.json").json()["components"]["schemas"]
    for path, name in {"/enter": "EnterRequest", "/expand": "ExpandRequest"}.items():
        assert client.post(path, json=schemas[name]["examples"][0]).is_success


def test_keys_decide_who_reads_and_who_writes(serving, tmp_path):
    with serving(tmp_path, api_key="writer", read_only_key="reader") as client:

        def statuses(key):
            headers = {"Authorization": f"Bearer {key}"} if key else {}
            requests = [("GET", "/healthz"), ("GET", "/metrics"), ("POST", "/enter"), ("POST", "/taxonomy/undo")]
            return [client.request(*request, headers=headers).status_code for request in requests]

        assert statuses(None) == statuses("write") == [200, 401, 401, 401]
        assert statuses("reader") == [200, 200, 422, 403]
        assert statuses("writer") == [200, 200, 422, 422]


def test_an_empty_service_takes_an_upload_and_trains_without_dropping_a_request(serving, tmp_path, eventually):
    # So small that its training is over in seconds.
    drinks = b"id,name,parents\nP014,Drinks,\nP015,Coffee,P014\nP016,Tea,P014\n"
    with serving(tmp_path) as client, ThreadPoolExecutor(1) as pool:
        assert client.get("/readyz").status_code == client.post("/expand", json={"concepts": ["a"]}).status_code == 503
        report = client.post("/taxonomy/import?name=../shop.csv", content=drinks).json()
        assert (report["concepts"], client.get("/readyz").status_code) == (3, 200)
        download = client.get("/taxonomy/export")
        assert download.content == drinks
        assert download.headers["content-disposition"].endswith("''shop.csv")
        finished = threading.Event()

        def keep_working():
            count = 0
            while not finished.wait(0.5):
                body = {"insertions": [{"concept": f"Tea {(count := count + 1)}", "parents": ["P016"]}]}
                (added,) = client.post("/taxonomy/edges", json=body).json()["concepts"]
                assert added["id"] in parents(expand(client, "green tea", within=added["id"])[0])
                assert client.post("/taxonomy/remove", json={"id": added["id"]}).is_success
            return count

        assert client.post("/training", json={"effort": "quick"}).status_code == 202
        assert client.post("/training").status_code == 409
        commits = pool.submit(keep_working)
        try:
            eventually(lambda: client.get("/training").json()["state"] != "running", seconds=180)
            assert client.get("/training").json()["report"]["adopted"]
            eventually(lambda: client.get("/taxonomy").json()["model"]["trained"])
        finally:
            finished.set()
        assert 1 + 2 * commits.result() == client.get("/taxonomy").json()["revision"]

from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client import REGISTRY

from taxograft import Assistance, Concept, TaxograftError


@pytest.fixture(scope="module")
def server(serving, copy_of_shop, shared_llm):
    with serving(copy_of_shop(), **shared_llm.settings) as client:
        client.engine.describe()
        yield client


@pytest.fixture
def mock(server, shared_llm):
    shared_llm.reset()
    yield shared_llm
    shared_llm.reset()


def expand(client, concept="gorgonzola", k=5, within=None, **llm):
    response = client.post("/expand", json={"concepts": [concept], "k": k, "within": within, "llm": llm or None})
    assert response.status_code == 200, response.text
    return response.json()["results"][0]


def ends(result):
    return [(position["parent"], position["child"]) for position in result["positions"]]


def texts(result):
    return [each["text"] for position in result["positions"] for each in position["descriptions"]]


def lookups(outcome):
    return REGISTRY.get_sample_value("taxograft_description_lookups_total", {"outcome": outcome}) or 0


def test_a_plain_request_has_nothing_of_the_llm(server, mock):
    before = lookups("hit")
    result = expand(server)
    assert not {"reranked", "descriptions"} & {*result, *result["positions"][0]}
    assert (mock.calls, lookups("hit")) == ([], before)


def test_descriptions_come_from_the_cache_alone(server, mock, eventually):
    before = lookups("hit")
    result = eventually(lambda: (found := expand(server, within="P007", descriptions=True))["notes"] == [] and found)
    by_ends = {(p["path"][-1], p["child"] and p["child"]["name"]): p for p in result["positions"] if p["parent"]}
    above, split = by_ends["Cheese", "Cheddar"]["descriptions"]
    assert (above["text"], above["model"]) == ("Cheese is a kind of Dairy.", "mock")
    assert (split["parent"]["id"], split["child"]["id"]) == ("P007", "P008")
    assert by_ends["Cheese", None]["descriptions"] == [above]
    assert ends(result) == ends(expand(server, within="P007"))
    assert lookups("hit") > before
    assert not mock.calls


def test_a_committed_edge_is_described_without_anyone_waiting(server, mock, eventually):
    mock.behaviour = lambda call: call.hang()
    insertion = {"concept": {"name": "Cocoa", "id": "cocoa"}, "parents": ["P014"]}
    assert server.post("/taxonomy/edges", json={"insertions": [insertion]}).status_code == 201
    eventually(lambda: mock.open)
    assert "Cocoa is a kind of Drinks." not in texts(expand(server, "hot cocoa", descriptions=True))
    mock.released.set()
    (found,) = eventually(lambda: server.get("/taxonomy/descriptions?id=cocoa").json().get("descriptions"))
    assert found["text"] == "Cocoa is a kind of Drinks."
    assert mock.edges() == [("Drinks", "Cocoa")]


def test_reranking_reorders_the_first_positions_only(server, mock):
    ours, result = ends(expand(server)), expand(server, rerank=3)
    assert ends(result) == [ours[2], ours[1], ours[0], ours[3], ours[4]]
    assert (result["reranked"], result["notes"]) == (True, [])


@pytest.mark.parametrize(
    ("behaviour", "seconds", "cause"),
    [
        (lambda call: call.hang(), 0.2, "within 0.2 seconds"),
        (lambda call: call.say({"order": [4, 1, 2]}), 60, "not an order"),
        (lambda call: call.say('{"order": [3, 2', finish="length"), 60, "cut off"),
        (lambda call: call.send("", 500), 60, "answered 500"),
    ],
    ids=["hanging", "invented", "truncated", "failing"],
)
def test_our_order_stands_when_the_llm_fails(server, mock, behaviour, seconds, cause):
    mock.behaviour = behaviour
    result = expand(server, rerank=3, define=True, seconds=seconds)
    assert ends(result) == ends(expand(server))
    assert (result["reranked"], result["drafted_definition"], len(result["notes"])) == (False, None, 2)
    assert any(note.startswith("Not reranked") and cause in note for note in result["notes"])


def test_requests_and_edits_go_on_while_a_reranking_waits(server, mock, eventually):
    mock.behaviour = lambda call: call.hang()
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(expand, server, rerank=3, seconds=100)
        eventually(lambda: mock.open)
        assert expand(server)["positions"]
        assert server.post("/taxonomy/remove", json={"id": "P009"}).status_code == 200
        assert not waiting.done()
        mock.released.set()
    assert waiting.result()["reranked"]


def test_a_definition_is_drafted_for_a_bare_label_and_not_stored(server, mock):
    revision = server.get("/taxonomy").json()["revision"]
    drafted = {"text": "gorgonzola is something to eat.", "model": "mock", "model_written": True}
    assert expand(server, define=True)["drafted_definition"] == drafted
    assert expand(server, {"name": "yuzu", "definition": "a citrus"}, define=True)["drafted_definition"] is None
    response = server.post("/taxonomy/draft-definition", json={"id": "P008"})
    assert response.json() == drafted | {"text": "Cheddar is something to eat."}
    assert [call.data["concept"]["name"] for call in mock.calls] == ["gorgonzola", "Cheddar"]
    assert [call.data["filed under"] for call in mock.calls] == [["Food"], ["Food", "Dairy", "Cheese"]]
    assert server.get("/taxonomy").json()["revision"] == revision


def test_python_has_the_same(server, mock):
    concepts = ["gorgonzola", Concept("yuzu", "a citrus")]
    plain = server.engine.expand(concepts, k=2)
    assisted = server.engine.expand_with_llm(concepts, Assistance(rerank=10, define=True, seconds=60), k=2)
    for ours, theirs in zip(plain, assisted, strict=True):
        assert [p.probability for p in theirs.positions] == [p.probability for p in reversed(ours.positions)]
    assert [bool(placement.drafted_definition) for placement in assisted] == [True, False]


@pytest.mark.parametrize(
    ("count", "llm", "cause"),
    [(1, {"rerank": 21}, "2 to 20"), (1, {"seconds": 0}, "above 0"), (101, {}, "limit of 100")],
)
def test_a_limit_is_named(server, count, llm, cause):
    response = server.post("/expand", json={"concepts": ["brie"] * count, "llm": llm})
    assert response.status_code == 422
    assert cause in response.json()["detail"]


def test_expand_outlives_redis_and_the_llm(serving, data, llm, redis_server, eventually):
    with serving(data, **llm.settings, redis_url=redis_server.url) as client:
        client.engine.describe()
        ours = ends(expand(client))
        eventually(lambda: texts(expand(client, descriptions=True)))

        for fail in (redis_server.freeze, redis_server.stop):
            fail()
            result = expand(client, descriptions=True)
            assert (ends(result), texts(result)) == (ours, [])
            assert result["notes"] == ["No descriptions. The cache of descriptions is not answering."]
        redis_server.start()
        client.engine.describe()
        eventually(lambda: texts(expand(client, descriptions=True)))

        llm.stop()
        result = expand(client, rerank=3)
        assert ends(result) == ours
        assert "cannot be reached" in result["notes"][0]
        assert client.post("/taxonomy/draft-definition", json={"id": "P008"}).status_code == 503


def test_no_request_tries_a_hanging_redis_again(open_engine, redis_server, monkeypatch):
    monkeypatch.setattr("taxograft.llm.cache.PROBE_SECONDS", 600)
    engine = open_engine(redis_url=redis_server.url)
    engine.describe()
    redis_server.freeze()
    with pytest.raises(TaxograftError, match="not answering"):
        engine.assistant.descriptions_of("P008")
    # Redis would now answer, so a refusal shows that it was not asked.
    redis_server.thaw()
    with pytest.raises(TaxograftError, match="not answering"):
        engine.assistant.descriptions_of("P008")

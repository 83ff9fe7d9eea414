import pytest

from taxograft.review.limits import QUEUED_CANDIDATES


def seen(item):
    return {"id": item["id"], "version": item["version"]}


def states(client):
    return {item["name"]: item["state"] for item in client.get("/review").json()["items"]}


def commit(client, item, parents, revision=1, **more):
    choice = {"item": seen(item), "parents": parents, **more}
    return client.post("/review/commit", json={"choices": [choice], "seen_revision": revision})


def test_the_queue_and_its_decisions_survive_a_restart(serving, data, enqueue):
    with serving(data) as client:
        items = enqueue(client, "Feta", "Brie", "Limes", "Figs")
        client.post("/review/candidates", content=b"eggplants\n???")
        client.post("/review/decide", json={"item": seen(items["Brie"]), "decision": "skipped"})
        client.post("/review/decide", json={"item": seen(items["Limes"]), "decision": "rejected"})
        assert commit(client, items["Feta"], ["P007"]).status_code == 201
    with serving(data) as client:
        assert states(client) == {
            "Feta": "committed",
            "Brie": "skipped",
            "Limes": "rejected",
            "Figs": "new",
            "eggplants": "duplicate",
            "???": "rejected",
        }
        client.post("/taxonomy/undo", json={"revision": 2})
        assert states(client)["Feta"] == "new"


def test_what_cannot_be_queued_is_refused_whole_and_repeats_are_counted(server):
    def add(body, **query):
        return server.post("/review/candidates", params=query, content=body)

    too_many = "\n".join(f"fruit {number}" for number in range(QUEUED_CANDIDATES + 1))
    for body, cause in [(b"\n", "no candidates"), (too_many, "at most 2,000"), ("Feta\n" + "x" * 1001, "1,000")]:
        assert cause in add(body).json()["detail"]
    assert "UTF-8" in add("Comté".encode("cp1252")).json()["detail"]
    assert states(server) == {}
    assert add("Comté".encode("cp1252"), encoding="cp1252").status_code == 201
    assert add("name,definition\ncomté,\nComté,a region\n", name="more.csv").json()["repeated"] == 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda engine: engine.rename("P007", "Crackers"), "renamed 'Cheese' to 'Crackers'"),
        (lambda engine: engine.move("P007", ["P014"]), "moved 'Cheese'"),
        (lambda engine: engine.remove("P008"), "removed 'Cheddar'"),
        (lambda engine: engine.rename("P010", "FETA"), "renamed 'Milk' to 'FETA'"),
    ],
)
def test_a_change_that_bears_on_a_choice_is_a_conflict(server, enqueue, change, cause):
    feta = enqueue(server, "Feta")["Feta"]
    change(server.engine)
    refusal = commit(server, feta, ["P007"], children=["P008"])
    assert (refusal.status_code, states(server)) == (409, {"Feta": "new"})
    assert cause in refusal.json()["detail"]


def test_other_changes_are_no_conflict_but_another_decision_is(server, enqueue):
    items = enqueue(server, "Feta", "Brie")
    server.engine.rename("P015", "Coffees")
    assert commit(server, items["Brie"], ["P007"]).status_code == 201
    assert commit(server, items["Feta"], ["P007"]).status_code == 201
    assert commit(server, items["Feta"], ["P010"], revision=4).status_code == 409
    assert server.post("/review/decide", json={"item": seen(items["Feta"]), "decision": "rejected"}).status_code == 409
    assert server.post("/review/clear", json={"items": [seen(items["Feta"])]}).status_code == 409
    assert server.get("/taxonomy").json()["revision"] == 4


def test_a_refused_commit_leaves_the_item_as_it_was(server, enqueue):
    before = enqueue(server, "Feta")["Feta"]
    assert commit(server, before, ["P007"], children=["P006"]).status_code == 409
    assert server.get("/review").json()["items"] == [before]


def test_a_preview_changes_nothing_and_ranks_each_with_the_earlier_ones_in_place(server, enqueue):
    items = enqueue(server, "Ginger Kombucha", "Kombucha", "kombuchas", "Figs")
    server.post("/review/decide", json={"item": seen(items["Figs"]), "decision": "skipped"})
    preview = server.post("/review/preview", json={"above": 0}).json()
    general, specific = (accepted["graft"] for accepted in preview["accepted"])
    assert (general["concept"]["name"], preview["left"]) == ("Kombucha", 1)
    assert specific["parents"] == [{"id": general["id"], "name": "Kombucha"}]
    assert server.get("/taxonomy").json()["revision"] == 1
    assert server.post("/review/preview", json={"above": 1}).json()["accepted"] == []


def test_the_page_needs_no_key_but_the_queue_does(serving, data):
    with serving(data, api_key="write", read_only_key="read") as client:
        page = client.get("/")
        assert "default-src 'none'" in page.headers["content-security-policy"]
        assert client.get("/page/main.js").headers["content-type"].startswith("text/javascript")
        assert client.get("/page/..%2Fdemo.tsv").status_code == 404
        assert client.get("/review").status_code == 401
        client.headers["Authorization"] = "Bearer read"
        assert client.get("/review").status_code == 200
        assert client.post("/review/candidates", content=b"Feta").status_code == 403

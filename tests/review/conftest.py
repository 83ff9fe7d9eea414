import pytest


@pytest.fixture
def server(serving, data):
    with serving(data) as client:
        yield client


@pytest.fixture(scope="session")
def enqueue():
    """Queues lines as new items, whatever the screen makes of them, and returns all the items by name."""

    def add(client, *lines):
        body = "\n".join(lines).encode()
        ids = (
            client.post("/review/candidates", params={"name": "new.tsv"}, content=body).raise_for_status().json()["ids"]
        )
        for item in client.get("/review").json()["items"]:
            if item["id"] in ids and item["state"] != "new":
                seen = {"id": item["id"], "version": item["version"]}
                client.post("/review/decide", json={"item": seen, "decision": "rescued"}).raise_for_status()
        return {item["name"]: item for item in client.get("/review").json()["items"]}

    return add


@pytest.fixture(scope="session")
def parents():
    """The names of the parents of the one concept with that name, or None if there is none."""

    def of(engine, name):
        engine.workspace.catch_up()
        found = [concept for concept in engine.search(name).results if concept.name == name]
        assert len(found) <= 1
        return [parent.name for parent in engine.concept(found[0].id).parents] if found else None

    return of

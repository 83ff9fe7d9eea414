from importlib.resources import files

import pytest

from taxograft.formats import Source, read_taxonomy
from taxograft_models.bundle import Bundle
from taxograft_models.runtime import Runtime
from taxograft_models.taxonomy import Concept, Entry, Taxonomy


@pytest.fixture(scope="session")
def grocery_entries():
    return read_taxonomy(Source("demo.tsv", (files("taxograft") / "demo.tsv").read_bytes())).entries


@pytest.fixture(scope="session")
def vector_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("vectors")


@pytest.fixture(scope="session")
def groceries(grocery_entries, vector_cache):
    """The starter on the demo. Tests must not edit it."""
    taxonomy = Taxonomy(grocery_entries)
    return Runtime(Bundle.starter(taxonomy), taxonomy, cache=vector_cache)


@pytest.fixture
def graph():
    """graph(a="", b="a", c="a b") names each concept's parents."""
    return lambda **parents: Taxonomy(Entry(id, Concept(id), tuple(above.split())) for id, above in parents.items())

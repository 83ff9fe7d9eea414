from dataclasses import dataclass
from importlib.resources import files

import numpy as np
import pytest

from taxograft.formats import Source, read_taxonomy
from taxograft_models.encoder import Encoder
from taxograft_models.gantee.gate import Gate
from taxograft_models.gantee.training import train_discriminators
from taxograft_models.retrieval import VectorIndex
from taxograft_models.taxonomy import Concept, Taxonomy


@dataclass(frozen=True)
class Shop:
    """A taxonomy with the vectors that a runtime would keep for it."""

    taxonomy: Taxonomy
    encoder: Encoder
    index: VectorIndex

    @classmethod
    def of(cls, entries, encoder):
        taxonomy = Taxonomy(entries)
        return cls(taxonomy, encoder, VectorIndex(encoder.encode([concept.name for concept in taxonomy.concepts])))

    def train(self, steps, **options):
        return train_discriminators(self.taxonomy, self.encoder, self.index.vectors, self.index, steps=steps, **options)

    def gate(self, model):
        return Gate(model, self.taxonomy, self.encoder, self.index, "cpu")

    def screen(self, gate, names, threshold=None):
        return gate.screen([Concept(name) for name in names], threshold, self.encoder.encode)

    def write(self, gate, entries):
        touched = self.taxonomy.apply(entries)
        rows = np.array([self.taxonomy.rows[entry.id] for entry in entries])
        self.index.put(rows, self.encoder.encode([entry.concept.name for entry in entries]))
        gate.update(touched)


@pytest.fixture(scope="session")
def demo():
    return read_taxonomy(Source("demo.tsv", (files("taxograft") / "demo.tsv").read_bytes())).entries


@pytest.fixture(scope="session")
def english():
    return Encoder("sentence-transformers/all-MiniLM-L6-v2")


@pytest.fixture(scope="session")
def shop_of(english):
    return lambda entries, encoder=english: Shop.of(entries, encoder)


@pytest.fixture(scope="session")
def shop(shop_of, demo):
    """Tests must not edit it."""
    return shop_of(demo)


@pytest.fixture(scope="session")
def model(shop):
    return shop.train(60)


@pytest.fixture(scope="session")
def gate(shop, model):
    return shop.gate(model)

import os
import random
import subprocess
import sys

import numpy as np
import pytest

from taxograft_models.atlas import Atlas
from taxograft_models.bundle import Bundle
from taxograft_models.encoder import Encoder
from taxograft_models.evidence import gather
from taxograft_models.reading import Reader
from taxograft_models.runtime import Runtime
from taxograft_models.ssmono.cones import Hierarchy
from taxograft_models.taxonomy import Concept, Entry, Taxonomy


def ends(runtime, concept, k, **options):
    ids = dict(enumerate(runtime.taxonomy.ids))
    (ranking,) = runtime.place([Concept(concept) if isinstance(concept, str) else concept], k, **options)
    return [(ids.get(position.parent), ids.get(position.child)) for position in ranking]


@pytest.mark.parametrize(
    ("concept", "parent"),
    [
        ("Grapefruit Juice", "juice"),
        ("Jasmine Rice", "rice"),
        ("Vodka", "spirits"),
        (Concept("Manchego", "a hard cheese made from sheep's milk"), "hard-cheese"),
    ],
)
def test_the_starter_ranks_the_evident_parent_highly(groceries, concept, parent):
    assert (parent, None) in ends(groceries, concept, 3)


def test_leaf_inner_and_root_positions_are_all_ranked_and_valid(groceries):
    taxonomy = groceries.taxonomy
    (ranking,) = groceries.place([Concept("Leafy Herbs")], 1000)
    kinds = {(position.parent is None, position.child is None) for position in ranking}
    assert len(kinds) == 4
    assert all(p.parent in taxonomy.ancestors(p.child) for p in ranking if None not in (p.parent, p.child))
    probabilities = [position.probability for position in ranking]
    assert probabilities == sorted(probabilities, reverse=True)
    assert 0 <= probabilities[-1] < probabilities[0] <= 1


def test_every_parent_of_a_concept_can_be_split_from_it(groceries):
    assert {("fish", "fish-fingers"), ("frozen-food", "fish-fingers")} <= set(ends(groceries, "Frozen Fish", 1000))


def test_within_keeps_to_a_branch(groceries):
    taxonomy = groceries.taxonomy
    wine = taxonomy.rows["wine"]
    branch = {taxonomy.ids[row] for row in (wine, *taxonomy.descendants(wine))}
    assert {parent for parent, _ in ends(groceries, "Rye Crackers", 1000, within=wine)} == branch


def test_reasons_name_a_mention_and_the_nearest_siblings(groceries):
    (ranking,) = groceries.place([Concept("Grapefruit Juice")], 5, reasons=True)
    reasons = next(p.reasons for p in ranking if (p.parent, p.child) == (groceries.taxonomy.rows["juice"], None))
    found = {(reason.kind, groceries.taxonomy.ids[reason.row]) for reason in reasons}
    assert {("name", "juice"), ("sibling", "orange-juice")} <= found


def test_an_answer_depends_on_neither_its_batch_nor_letter_case(groceries):
    (alone,) = groceries.place([Concept("oat milk")], 10)
    others = [Concept(f"brand {n} of rather long-named shampoo") for n in range(20)]
    together = groceries.place([*others, Concept("OAT MILK")], 10)[-1]
    assert [(p.parent, p.child) for p in alone] == [(p.parent, p.child) for p in together]
    assert [p.probability for p in alone] == pytest.approx([p.probability for p in together], abs=1e-4)


@pytest.mark.parametrize("name", ["???", "x" * 5000, "a b c d e f g h i j k l m n", "🍎"])
def test_odd_names_get_finite_probabilities(groceries, name):
    (ranking,) = groceries.place([Concept(name)], 5)
    assert [0 <= position.probability <= 1 for position in ranking] == [True] * 5


def test_a_taxonomy_grows_from_nothing():
    taxonomy = Taxonomy()
    runtime = Runtime(Bundle.starter(taxonomy), taxonomy)
    assert ends(runtime, "Tea", 5) == [(None, None)]
    runtime.update(taxonomy.apply([Entry("tea", Concept("Tea")), Entry("cars", Concept("Cars"))]))
    assert ends(runtime, "Green Tea", 1) == [("tea", None)]
    runtime.update(taxonomy.apply([], ["tea"]))
    assert set(ends(runtime, "Green Tea", 10)) == {("cars", None), (None, "cars"), (None, None)}


@pytest.mark.parametrize("seed", range(3))
def test_an_edited_atlas_gives_the_evidence_of_a_rebuilt_one(groceries, grocery_entries, seed):
    chance, reader, taxonomy = random.Random(seed), groceries.reader, Taxonomy(grocery_entries)
    hierarchy = Hierarchy(reader.names.width)
    atlas = Atlas(taxonomy, reader.read_all(taxonomy.concepts), hierarchy)
    queries = reader.read_queries([Concept("Smoked Fish"), Concept("Rosé Wine", "a pink wine")])
    list(gather(atlas, queries))  # builds the indexes, so that the edits must reach them
    for step in range(40):
        one, other = chance.sample(list(taxonomy), 2)
        row = taxonomy.rows[one.id]
        added = Entry(f"new {step}", Concept(f"Smoked {one.concept.name}"), one.parents)
        edits = [
            ([Entry(one.id, other.concept, one.parents)], []),
            ([added, Entry(one.id, one.concept, (added.id,))], []),
        ]
        if not taxonomy.children[row]:
            edits += [([], [one.id]), ([Entry(one.id, one.concept, (other.id,))], [])]
        written, removed = chance.choice(edits)
        touched = taxonomy.apply(written, removed)
        atlas.rewrite(
            np.array([taxonomy.rows[e.id] for e in written], int), reader.read_added([e.concept for e in written])
        )
        atlas.relink(touched)
    rebuilt = Atlas(taxonomy, reader.read_all(taxonomy.concepts), hierarchy)
    for edited, fresh in zip(
        gather(atlas, queries, everything=True), gather(rebuilt, queries, everything=True), strict=True
    ):
        np.testing.assert_array_equal(edited.positions, fresh.positions)
        np.testing.assert_allclose(edited.features, fresh.features, atol=1e-3)
    for edited, fresh in zip(gather(atlas, queries), gather(rebuilt, queries), strict=True):
        assert len(set(edited.rows) ^ set(fresh.rows)) <= 4  # Ties between equal names may fall either way.


def test_a_restart_encodes_only_what_a_damaged_cache_lost(groceries, tmp_path, monkeypatch):
    concepts = [Concept("Tea"), Concept("Coffee")]
    reader = Reader(groceries.reader.names, {}, tmp_path)
    first = reader.read_all(concepts[:1])
    (file,) = tmp_path.rglob("*.safetensors")
    reader.read_added(concepts[1:])
    encoded, encode = [], Encoder.encode
    monkeypatch.setattr(Encoder, "encode", lambda self, texts, *rest: encoded.extend(texts) or encode(self, texts))
    reader.read_all(concepts)
    assert encoded == []
    file.write_bytes(file.read_bytes()[:-2] + b"\x00\x7c")
    np.testing.assert_array_equal(reader.read_all(concepts).names[:1], first.names)
    assert encoded == ["Tea"]


def test_onnx_runtime_loads_with_its_telemetry_off():
    script = "import taxograft_models.int8, os; print(os.environ['ORT_DISABLE_TELEMETRY'])"
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True) == "1\n"

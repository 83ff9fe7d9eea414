import copy
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from taxograft_models.bundle import Bundle
from taxograft_models.progress import silent
from taxograft_models.recipe import Recipe
from taxograft_models.runtime import Runtime
from taxograft_models.splits import draw
from taxograft_models.ssmono import fitting
from taxograft_models.ssmono.cones import BALL, Hierarchy, cone_excess
from taxograft_models.ssmono.scorer import Scorer
from taxograft_models.ssmono.tuning import fit_hierarchy
from taxograft_models.taxonomy import Concept, Taxonomy
from taxograft_models.training import Trainer, train, validate

BRIEF = Recipe(tuning_tokens=0, tuning_epochs=1, episodes=60, screen_steps=5)


@pytest.fixture(scope="module")
def trainer(groceries, vector_cache):
    return Trainer(groceries.taxonomy, BRIEF, vector_cache, "cpu", silent)


def reversed_scorer(bundle):
    scorer = copy.deepcopy(bundle.scorer)
    with torch.no_grad():
        scorer.match.weight.neg_()
        scorer.ends[1].weight[[64, -1]] *= -1
    return scorer


def test_a_scorer_learns_from_nothing_to_place_unseen_concepts(groceries, trainer):
    torch.manual_seed(0)
    view, scorer = trainer.view(groceries.bundle), Scorer()
    among = set(range(len(view.taxonomy))).difference(trainer.validation)
    folds = ([row for group in draw(view.taxonomy, among, 30, str(n)) for row in group] for n in range(6))
    episodes = [episode for fold in folds for episode in view.episodes(fold)]
    unseen = view.episodes(trainer.validation)
    fitting.standardise(scorer, episodes)
    before = validate(scorer, unseen)
    fitting.fit(scorer, episodes, 25, 4e-3, silent)
    assert validate(scorer, unseen) > max(before + 0.15, 0.3)


def test_children_end_up_nearer_their_parents_cones_than_the_reverse(groceries):
    torch.manual_seed(0)
    taxonomy, texts, hierarchy = groceries.taxonomy, groceries.atlas.texts.vectors, Hierarchy(384)
    fit_hierarchy(texts, taxonomy, hierarchy, 30, silent)
    points = BALL.expmap0(hierarchy.tangents(torch.from_numpy(texts)))
    parents, children = points[torch.tensor([(p, c) for c, ps in enumerate(taxonomy.parents) for p in ps]).T]
    assert (cone_excess(parents, children) < cone_excess(children, parents)).float().mean() > 0.85


def test_a_better_model_replaces_a_bad_one_and_survives_saving(groceries, vector_cache, tmp_path):
    bad = replace(groceries.bundle, scorer=reversed_scorer(groceries.bundle), width=384)
    training = train(groceries.taxonomy, BRIEF, current=bad, cache=vector_cache)
    assert training.better
    assert training.validation_mrr > 0.3 > training.current_mrr
    training.bundle.save(tmp_path)
    before, after = (
        Runtime(bundle, groceries.taxonomy, cache=vector_cache) for bundle in (training.bundle, Bundle.load(tmp_path))
    )
    queries = [Concept("Kefir"), Concept("please click here")]
    assert after.bundle.hierarchy is not None
    assert (after.place(queries, 5), after.screen(queries)) == (before.place(queries, 5), before.screen(queries))


def test_a_fine_tuned_encoder_is_served_from_its_bundle_and_outdates_older_caches(groceries, tmp_path):
    taxonomy, cache = groceries.taxonomy, tmp_path / "cache"
    trainer = Trainer(taxonomy, replace(BRIEF, tuning_tokens=2000), cache, "cpu", silent)
    replace(trainer.train_placement(groceries.bundle), width=384).save(tmp_path / "model")
    runtime = Runtime(Bundle.load(tmp_path / "model"), taxonomy, cache=cache)
    likeness = (runtime.atlas.texts.vectors * runtime.atlas.names.vectors).sum(1)
    assert 0.5 < np.median(likeness) < 0.99
    assert runtime.place([Concept("Grapefruit Juice")], 1)[0][0].parent == taxonomy.rows["juice"]
    (cache / "tuned/older").mkdir()
    runtime.reader.drop_other_tunings(cache)
    assert list((cache / "tuned").iterdir()) == [runtime.reader.text_cache.folder]


@pytest.mark.parametrize("trained", [True, False])
def test_a_worse_model_does_not_take_over_placement(groceries, vector_cache, monkeypatch, trained):
    monkeypatch.setattr(
        Trainer, "train_placement", lambda _, starter: replace(starter, scorer=reversed_scorer(starter))
    )
    current = replace(groceries.bundle, width=384) if trained else None
    training = train(groceries.taxonomy, BRIEF, current=current, cache=vector_cache)
    assert training.validation_mrr < training.current_mrr
    assert training.bundle.scorer.match.weight.equal(groceries.bundle.scorer.match.weight)
    assert training.better is not trained  # An untrained folder still gains a screen.


def test_a_tiny_taxonomy_keeps_the_starter_scorer(grocery_entries, vector_cache):
    training = train(Taxonomy(grocery_entries[:20]), BRIEF, cache=vector_cache)
    assert (training.validation_mrr, training.bundle.hierarchy, training.bundle.trained) == (None, None, True)


def test_the_gpu_check_fine_tunes_and_passes_on_a_cpu_without_faiss_or_the_service(tmp_path):
    blocked = "import sys; sys.modules.update(faiss=None, taxograft=None, fastapi=None)"
    script = f"{blocked}; from taxograft_models.gpu_check import main; main()"
    command = [sys.executable, "-c", script, tmp_path / "encoder", "--device", "cpu"]
    figures = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    assert figures["agreement"] >= 0.9
    assert figures["texts_per_s"] > 0

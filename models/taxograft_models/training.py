"""Self-supervised training of a whole bundle, from the taxonomy alone."""

from __future__ import annotations

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

import torch

from taxograft_models.bundle import Bundle
from taxograft_models.calibration import calibrate
from taxograft_models.encoder import Encoder
from taxograft_models.episodes import FOLD_SHARE, Episode, View
from taxograft_models.gantee.training import train_discriminators
from taxograft_models.progress import Progress, silent, tracked
from taxograft_models.reading import Reader
from taxograft_models.recipe import Recipe
from taxograft_models.retrieval import VectorIndex
from taxograft_models.splits import draw, hold_out
from taxograft_models.ssmono import fitting
from taxograft_models.ssmono.cones import Hierarchy
from taxograft_models.ssmono.scorer import Scorer
from taxograft_models.ssmono.tuning import fit_hierarchy, tune
from taxograft_models.taxonomy import Taxonomy
from taxograft_models.vector_cache import VectorCache

FEWEST_EDGES = 100  # with fewer, the starter scorer knows better than the taxonomy can teach
VALIDATION_SHARE, MOST_VALIDATION = 0.08, 500
UNSEEN_SHARE = 0.25
SCORER_EPOCHS, SCORER_RATE = 2, 7e-4


@dataclass(frozen=True, slots=True)
class Training:
    bundle: Bundle
    validation_mrr: float | None  # None where the taxonomy is too small to hold any out
    current_mrr: float | None
    better: bool  # whether `bundle` should replace the current one


def train(
    taxonomy: Taxonomy,
    recipe: Recipe,
    *,
    current: Bundle | None = None,
    encoder: str | None = None,
    cache: Path | None = None,
    device: str = "cpu",
    progress: Progress = silent,
) -> Training:
    torch.manual_seed(0)
    taxonomy = Taxonomy(taxonomy)  # without the rows of removed concepts
    starter = Bundle.starter(taxonomy, encoder)
    if cache and current:
        Reader(Encoder(current.encoder, device), current.tuned, cache).drop_other_tunings(cache)
    current = current or starter
    trainer = Trainer(taxonomy, recipe, cache, device, progress)
    if taxonomy.edge_count < FEWEST_EDGES:
        return Training(trainer.complete(starter), None, None, better=True)

    current_examples = trainer.validation_episodes(current)
    bundle = trainer.train_placement(starter)
    examples = trainer.validation_episodes(bundle)
    ours, theirs = validate(bundle.scorer, examples), validate(current.scorer, current_examples)
    if ours < theirs:
        if current.trained:
            return Training(current, ours, theirs, better=False)
        bundle, examples = starter, current_examples  # It keeps placing, and gains a calibration and a screen.
    recalibrate(bundle.scorer, examples)
    return Training(trainer.complete(bundle, validation_mrr=max(ours, theirs)), ours, theirs, better=True)


class Trainer:
    def __init__(self, taxonomy: Taxonomy, recipe: Recipe, cache: Path | None, device: str, progress: Progress) -> None:
        self.taxonomy = taxonomy
        self.recipe = recipe
        self.cache = cache
        self.device = device
        self.progress = progress
        # Chosen by id and never trained on, so that it is as new to an earlier model as to this one.
        count = min(round(VALIDATION_SHARE * len(taxonomy)), MOST_VALIDATION)
        self.validation = [row for group in draw(taxonomy, range(len(taxonomy)), count, "validation") for row in group]

    def view(self, bundle: Bundle) -> View:
        reader = Reader(Encoder(bundle.encoder, self.device), bundle.tuned, self.cache)
        profiles = reader.read_all(self.taxonomy.concepts, self.progress)
        return View(self.taxonomy, profiles, bundle.hierarchy, reader.texts.encode)

    def validation_episodes(self, bundle: Bundle) -> list[Episode]:
        return self.view(bundle).episodes(self.validation)

    def learn_hierarchy(self, starter: Bundle) -> tuple[Bundle, list[Episode]]:
        """Also gives the scorer's examples: concepts that the hierarchy has not seen, or it would be over-trusted."""
        taxonomy, recipe = self.taxonomy, self.recipe
        count = min(round(UNSEEN_SHARE * len(taxonomy)), recipe.episodes)
        unseen = draw(taxonomy, set(range(len(taxonomy))).difference(self.validation), count, "unseen")
        seen = hold_out(taxonomy, self.validation + [row for group in unseen for row in group])

        encoder = Encoder(starter.encoder, self.device)
        hierarchy, tuned = Hierarchy(encoder.width), {}
        if recipe.tuning_tokens:
            budget = {"tokens": recipe.tuning_tokens, "epochs": recipe.tuning_epochs}
            tuned = tune(encoder, seen.rest, hierarchy, **budget, progress=self.progress)
        else:
            texts = self.view(starter).profiles.texts[seen.kept]
            fit_hierarchy(texts, seen.rest, hierarchy, recipe.tuning_epochs, self.progress)
        bundle = replace(starter, hierarchy=hierarchy, tuned=tuned)

        view, parts = self.view(bundle), math.ceil(count / (FOLD_SHARE * len(taxonomy)))
        folds = [[row for group in unseen[part::parts] for row in group] for part in range(parts)]
        return bundle, [one for fold in tracked(folds, "Holding out", self.progress) for one in view.episodes(fold)]

    def train_placement(self, starter: Bundle) -> Bundle:
        bundle, episodes = self.learn_hierarchy(starter)
        scorer = copy.deepcopy(starter.scorer).to(self.device)
        steps = math.ceil(SCORER_EPOCHS * len(episodes) / fitting.BATCH)
        fitting.fit(scorer, episodes, steps, SCORER_RATE, self.progress)
        return replace(bundle, scorer=scorer.cpu())

    def complete(self, bundle: Bundle, **facts: float) -> Bundle:
        """Adds the screen."""
        encoder = Encoder(bundle.encoder, self.device)
        names = VectorCache(encoder, self.cache).encode([one.name for one in self.taxonomy.concepts])
        discriminators = train_discriminators(
            self.taxonomy,
            encoder,
            names,
            VectorIndex(names),
            steps=self.recipe.screen_steps,
            device=self.device,
            progress=self.progress,
        )
        facts["concepts"] = len(self.taxonomy)
        return replace(bundle, discriminators=discriminators, width=encoder.width, facts=facts)


def validate(scorer: Scorer, episodes: Sequence[Episode]) -> float:
    """The mean reciprocal rank of each concept's best true position.

    The literature's scaled MRR counts positions, so one concept with many children could decide the comparison.
    """
    scored = zip(episodes, scorer.logits([one.evidence for one in episodes]), strict=True)
    return fmean(1 / (logits >= logits[one.right].max()).sum() if one.right.any() else 0 for one, logits in scored)


def recalibrate(scorer: Scorer, episodes: Sequence[Episode]) -> None:
    scored = zip(episodes, scorer.logits([one.evidence for one in episodes]), strict=True)
    examples = [(logits, one.evidence.positions[:, 1] > 0, one.right) for one, logits in scored]
    scorer.calibration.copy_(torch.from_numpy(calibrate(examples, scorer.calibration.numpy())))

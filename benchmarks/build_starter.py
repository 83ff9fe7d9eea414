"""Trains the starter scorer that ships in the package.

    python benchmarks/build_starter.py FILE...

Each FILE is a taxonomy in any format that `taxograft import` reads. docs/models.md lists those in use.
"""

import argparse
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import torch

from taxograft.formats import Source, read_taxonomy
from taxograft_models.bundle import STARTER, Bundle
from taxograft_models.episodes import Episode, View
from taxograft_models.language import encoder_for
from taxograft_models.progress import silent
from taxograft_models.recipe import recipe_for
from taxograft_models.splits import shuffled
from taxograft_models.ssmono import fitting
from taxograft_models.ssmono.scorer import Scorer
from taxograft_models.taxonomy import Taxonomy
from taxograft_models.training import Trainer, recalibrate

TUNED_UP_TO = 4000  # concepts; larger sources keep the pretrained encoder, which bounds the time
PLAIN_EPISODES = 3000
BRANCHES, BRANCH_SIZES, BRANCH_EPISODES = 10, range(15, 150), 15
CALIBRATION_EVERY = 25
STEPS, RATE = 3000, 4e-3


def episodes_of(file: Path, cache: Path) -> list[Episode]:
    """With a hierarchy, as after training; without one, as before it; and in branches as small as a new taxonomy."""
    taxonomy = Taxonomy(read_taxonomy(Source(file.name, file.read_bytes())).entries)
    recipe = recipe_for("standard")
    if len(taxonomy) > TUNED_UP_TO:
        recipe = replace(recipe, tuning_tokens=0)
    trainer = Trainer(taxonomy, recipe, cache, "cpu", silent)
    blank = Bundle(encoder_for(taxonomy), Scorer())
    _, episodes = trainer.learn_hierarchy(blank)
    plain = trainer.view(blank)
    views = [(plain, min(len(taxonomy), PLAIN_EPISODES))]
    views += [(branch, BRANCH_EPISODES) for branch in islice(branches(plain), BRANCHES)]
    return episodes + [one for view, count in views for fold in view.folds(count) for one in view.episodes(fold)]


def branches(view: View) -> Iterator[View]:
    whole = view.taxonomy
    for head in shuffled(whole, whole.rows.values(), "branch"):
        if len(rows := list(islice(whole.descendants(head), BRANCH_SIZES.stop))) in BRANCH_SIZES:
            ids = {whole.ids[row] for row in rows}
            entries = (replace(e, parents=tuple(p for p in e.parents if p in ids)) for e in map(whole.entry, rows))
            yield replace(view, taxonomy=Taxonomy(entries), profiles=view.profiles.take(rows))


def train_starter(episodes: list[Episode]) -> Bundle:
    learned = [one for place, one in enumerate(episodes) if place % CALIBRATION_EVERY]
    scorer = Scorer()
    fitting.standardise(scorer, learned)
    fitting.fit(scorer, learned, STEPS, RATE, silent)
    recalibrate(scorer, episodes[::CALIBRATION_EVERY])
    return Bundle("", scorer, facts={"episodes": len(episodes)})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    torch.manual_seed(0)
    episodes = []
    with tempfile.TemporaryDirectory() as cache:
        for file in parser.parse_args().files:
            episodes += episodes_of(file, Path(cache))
            print(f"{file}: {len(episodes):,} examples so far", flush=True)
    train_starter(episodes).save(STARTER)


if __name__ == "__main__":
    main()

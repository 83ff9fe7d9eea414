import shutil

import pytest

from taxograft import Engine, TaxograftError
from taxograft.store.schema import model_files
from taxograft_models import training


@pytest.fixture
def outcome(monkeypatch, engine):
    """Stands in for the minutes of a training, to test what is done with its result."""
    ready = engine.workspace.shelf.load(engine.workspace.catch_up().model)

    def choose(better):
        def train(taxonomy, recipe, **options):
            return training.Training(ready, 0.5, 0.4 if better else 0.6, better)

        monkeypatch.setattr(training, "train", train)

    return choose


def test_only_a_better_model_takes_over_and_training_mends_a_damaged_one(engine, data, outcome):
    original = engine.workspace.catch_up().model
    outcome(better=True)
    assert engine.train().adopted
    first = engine.workspace.catch_up().model
    assert first != original
    outcome(better=False)
    assert not engine.train().adopted
    assert engine.workspace.catch_up().model == first
    with engine.workspace.database.writing() as log:
        log.connection.execute(model_files.update().values(data=b"damaged"))
    shutil.rmtree(data / "models" / first)
    with Engine(data) as reopened:
        with pytest.raises(TaxograftError, match=r"damaged.*taxograft train"):
            reopened.expand("brie")
        outcome(better=True)
        reopened.train()
        assert reopened.expand("brie")[0].positions
    with engine.workspace.database.reading() as log:
        kept = {row.model for row in log.connection.execute(model_files.select())}
    assert kept == {first, engine.workspace.catch_up().model} == {folder.name for folder in (data / "models").iterdir()}


def test_an_interrupted_training_says_so_and_switches_nothing(engine):
    def interrupt(stage, done, total):
        raise KeyboardInterrupt

    before = engine.workspace.catch_up()
    with pytest.raises(KeyboardInterrupt):
        engine.train("quick", progress=interrupt)
    assert engine.trainer.status().state == "failed"
    assert engine.workspace.catch_up() == before

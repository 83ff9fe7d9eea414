import pytest

from taxograft import Engine, TaxograftError
from taxograft_models import training
from taxograft_models.bundle import Bundle


@pytest.fixture
def outcome(monkeypatch):
    """Stands in for the minutes of a training, to test what is done with its result."""

    def choose(better):
        def train(taxonomy, recipe, **options):
            return training.Training(Bundle.starter(taxonomy), 0.5, 0.4 if better else 0.6, better)

        monkeypatch.setattr(training, "train", train)

    return choose


def test_only_a_better_model_takes_over_and_training_mends_a_damaged_one(engine, data, outcome):
    outcome(better=True)
    assert engine.train().adopted
    first = engine.workspace.catch_up().model
    outcome(better=False)
    assert not engine.train().adopted
    assert engine.workspace.catch_up().model == first
    (data / "models" / first / "weights.safetensors").write_bytes(b"damaged")
    with Engine(data) as reopened:
        with pytest.raises(TaxograftError, match=r"damaged.*taxograft train"):
            reopened.expand("brie")
        outcome(better=True)
        reopened.train()
        assert reopened.expand("brie")[0].positions


def test_an_interrupted_training_says_so_and_switches_nothing(engine):
    def interrupt(stage, done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        engine.train("quick", progress=interrupt)
    assert engine.trainer.status().state == "failed"
    assert engine.workspace.catch_up().model is None

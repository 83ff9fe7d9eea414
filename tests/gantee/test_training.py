import numpy as np
import pytest
import torch

from taxograft_models.gantee import samples
from taxograft_models.gantee.calibration import calibrate
from taxograft_models.gantee.discriminators import Discriminators, Kind
from taxograft_models.gantee.phrasebook import nearest_phrasebook
from taxograft_models.taxonomy import Concept, Entry


@pytest.fixture(scope="module")
def sampler(shop):
    return samples.Sampler(shop.taxonomy, shop.encoder, shop.index.vectors, shop.index)


def test_no_name_of_the_taxonomy_is_a_negative(sampler):
    negatives = sampler.noise(3000) + sampler.foreign(1000)
    assert len(set(negatives.texts)) > 3000
    assert not set(negatives.texts) & set(sampler.names.texts)


def test_fields_near_the_taxonomy_are_not_foreign(sampler):
    foreign = set(sampler.foreign(20_000).texts)
    assert {"habeas corpus", "dark matter"} <= foreign
    assert not {"maple syrup", "oat milk"} & foreign


@pytest.mark.parametrize("exact_up_to", [0, 1000])
def test_a_name_finds_no_neighbour_in_its_own_fold(sampler, exact_up_to, monkeypatch):
    monkeypatch.setattr(samples, "EXACT_UP_TO", exact_up_to)
    names = sampler.names
    folds = names.folds[names.rows.argsort()]
    assert (folds[sampler.neighbours(names, 8)] != names.folds[:, None]).all()


@pytest.mark.parametrize(
    ("language", "names"),
    [
        ("en", "washing machines, kitchen knives, writing desks, wheelbarrows, light switches"),
        ("de", "waschmaschinen, küchenmesser, schreibtische, schubkarren, lichtschalter"),
        ("ru", "стиральные машины, кухонные ножи"),
        ("zh", "洗衣机,菜刀,书桌,手推车,电灯开关"),
    ],
)
def test_noise_is_in_the_language_of_the_taxonomy(language, names):
    assert nearest_phrasebook(names.split(",")).language == language


def test_calibration_recovers_the_true_odds_and_favours_recall():
    torch.manual_seed(0)
    kinds = torch.tensor([Kind.OURS, Kind.NOT_A_CONCEPT, Kind.OTHER_FIELD]).repeat(5000)
    # Unit Gaussians at -1 and 1 have the log-odds 2x, and one real concept to three moves them by -log 3.
    scores = torch.randn(len(kinds)) + torch.where(kinds == Kind.OURS, 1, -1)
    logits = torch.stack([scores, torch.zeros_like(scores), torch.full_like(scores, -50)], 1)
    model = Discriminators(8)
    calibrate(model, logits, torch.zeros(len(kinds), 3), kinds)
    assert (model.early.weight.item(), model.early.bias.item()) == pytest.approx((2, -np.log(3)), abs=0.1)
    assert 0 < model.doubt[0] < model.threshold < 0.5 < model.doubt[1] < 1


def test_training_repeats_exactly_and_leaves_the_random_state_alone(shop):
    state = torch.get_rng_state()
    first, second = (shop.train(4).state_dict() for _ in range(2))
    assert all(torch.equal(first[key], second[key]) for key in first)
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize("name", ["{}", "item {} \0 {{}}", "same", "x{}"])
def test_trains_on_flat_lists_of_odd_names(shop_of, name):
    shop = shop_of([Entry(str(number), Concept(name.format(number))) for number in range(16)])
    (result,) = shop.screen(shop.gate(shop.train(4)), ["anything"])
    assert 0 <= result.probability <= 1

import subprocess
import sys
from dataclasses import replace

import pytest
import torch
import transformers
from tokenizers import ByteLevelBPETokenizer

from taxograft_models.errors import ModelError
from taxograft_models.gantee.adversary import Adversary, Policy
from taxograft_models.gantee.discriminators import Kind
from taxograft_models.gantee.generator import Generator, Prompt
from taxograft_models.gantee.samples import Sampler
from taxograft_models.gantee.trainer import Trainer
from taxograft_models.progress import silent
from taxograft_models.taxonomy import Entry


@pytest.fixture(scope="module")
def adversary(demo, tmp_path_factory):
    """With a tiny, untrained GPT-2."""
    folder = tmp_path_factory.mktemp("gpt2")
    pieces = ByteLevelBPETokenizer()
    pieces.train_from_iterator(
        [f" {entry.concept.name.lower()}" for entry in demo], vocab_size=600, show_progress=False
    )
    pieces.save(str(folder / "tokenizer.json"))
    transformers.PreTrainedTokenizerFast(tokenizer_file=str(folder / "tokenizer.json")).save_pretrained(folder)
    torch.manual_seed(0)
    config = transformers.GPT2Config(
        vocab_size=pieces.get_vocab_size(), n_embd=32, n_layer=2, n_head=2, bos_token_id=0, eos_token_id=0
    )
    transformers.GPT2LMHeadModel(config).save_pretrained(folder)
    return Adversary(
        str(folder), pretraining_steps=3, rounds=2, policy_steps=1, rollouts=1, samples=16, discriminator_steps=2
    )


@pytest.fixture
def policy(shop, adversary):
    sampler = Sampler(shop.taxonomy, shop.encoder, shop.index.vectors, shop.index)
    trainer = Trainer(shop.taxonomy, shop.encoder, sampler, 4, "cpu", silent)
    edges = [("oranges", shop.taxonomy.rows["citrus-fruit"])]
    torch.manual_seed(0)
    return Policy(
        trainer, edges, replace(adversary, pretraining_steps=20, policy_steps=10, rollout_reward=False), "cpu"
    )


def test_padding_does_not_change_a_likelihood(adversary):
    generator = Generator(adversary.generator)
    short, query = Prompt(True, "tea"), generator.spell("green tea")
    together = generator.log_probabilities([short, Prompt(False, "sauces and condiments")], [query, [5]])
    assert torch.allclose(together[:-1], generator.log_probabilities([short], [query]), atol=1e-5)


def test_a_rollout_keeps_its_start(adversary):
    generator = Generator(adversary.generator)
    open_, finished = generator.complete([Prompt(True, "tea")] * 2, [[7, 8], [9, generator.end]])
    assert open_[:2] == [7, 8] and len(open_) > 2
    assert finished == [9, generator.end]


def test_pretraining_makes_a_child_likelier(policy):
    edge = [Prompt(True, "citrus fruit")], [policy.generator.spell("oranges")]
    before = policy.generator.log_probabilities(*edge).sum()
    policy.pretrain(silent)
    assert policy.generator.log_probabilities(*edge).sum() > before


def test_policy_gradient_moves_towards_what_is_rewarded(policy, monkeypatch):
    prompts, queries = [Prompt(True, "citrus fruit")] * 8, [[10, 20 + number] for number in range(8)]
    monkeypatch.setattr(policy.generator, "complete", lambda prompts: queries)
    monkeypatch.setattr(policy, "hyper_rewards", lambda *_: torch.eye(8)[0])
    before = policy.generator.log_probabilities(prompts, queries)[1::2]
    for _ in range(5):
        policy.reinforce()
    assert (policy.generator.log_probabilities(prompts, queries)[1::2] - before).argmax() == 0


def test_generated_positives_are_negatives_in_the_first_round_only(policy):
    assert set(policy.sample(first_round=True).kinds) == {Kind.NOT_A_CONCEPT, Kind.OTHER_FIELD}
    assert set(policy.sample(first_round=False).kinds) == {Kind.OURS, Kind.OTHER_FIELD}


def test_the_stage_changes_both_discriminators_and_stops_when_the_loss_is_flat(shop, adversary, monkeypatch):
    rounds = []
    refit = Trainer.refit
    monkeypatch.setattr(Trainer, "refit", lambda *arguments: rounds.append(refit(*arguments)) or 1.0)
    plain, contested = shop.train(4), shop.train(4, adversary=replace(adversary, rounds=9))
    assert len(rounds) == 2
    assert not torch.equal(plain.rollout.project.weight, contested.rollout.project.weight)
    assert not torch.equal(plain.hyper.closeness.weight, contested.hyper.closeness.weight)


def test_a_taxonomy_without_edges_skips_the_stage(shop_of, demo, caplog):
    shop = shop_of([Entry(entry.id, entry.concept) for entry in demo[:20]])
    assert shop.train(4, adversary=Adversary("never/loaded")).calibrated
    assert "Skipped the adversarial stage" in caplog.text


def test_a_folder_without_a_generator_is_named(tmp_path):
    with pytest.raises(ModelError, match=tmp_path.name):
        Generator(str(tmp_path))


def test_serving_never_imports_the_generator():
    code = "import sys, taxograft_models.gantee.gate; sys.exit('taxograft_models.gantee.generator' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], timeout=120).returncode == 0

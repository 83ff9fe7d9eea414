"""GANTEE's adversarial stage: generator and discriminators train by turns (Eq. 9-13). Serving never needs it."""

from __future__ import annotations

import logging
import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from taxograft_models.gantee.descent import Descent
from taxograft_models.gantee.discriminators import ANCHORS, Kind
from taxograft_models.gantee.generator import Generator, Prompt, Tokens
from taxograft_models.gantee.samples import Samples
from taxograft_models.progress import Progress, tracked

if TYPE_CHECKING:
    from taxograft_models.gantee.trainer import Trainer
    from taxograft_models.taxonomy import Taxonomy

LANGUAGE = "en"
PRETRAINING_BATCH, POLICY_BATCH, SAMPLING_BATCH = 16, 8, 64
PRETRAINING_RATE, POLICY_RATE = 5e-4, 1e-4
FLAT = 0.02
"""A round that lowers the discriminators' loss by less than this share is the last."""

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Adversary:
    """The paper's Table 3 is `hyper_reward=False`, `rollout_reward=False`, and both (no adversarial process)."""

    generator: str = "distilbert/distilgpt2"
    pretraining_steps: int = 40
    rounds: int = 3
    policy_steps: int = 3
    rollouts: int = 2
    samples: int = 128
    discriminator_steps: int = 40
    hyper_reward: bool = True
    rollout_reward: bool = True


def contest(trainer: Trainer, taxonomy: Taxonomy, adversary: Adversary, device: str, progress: Progress) -> None:
    """Trains the fitted discriminators of `trainer` further, where the generator can write the taxonomy's language."""
    names = trainer.sampler.names.seen()
    edges = [
        (name, parent) for name, row in zip(names.texts, names.rows, strict=True) for parent in taxonomy.parents[row]
    ]
    if trainer.sampler.book.language != LANGUAGE or not edges:
        log.warning("Skipped the adversarial stage: its generator learns only from English names that have parents.")
        return
    policy = Policy(trainer, edges, adversary, device)
    policy.pretrain(progress)
    last = math.inf
    for number in tracked(range(adversary.rounds), "Adversarial training", progress):
        if adversary.hyper_reward or adversary.rollout_reward:
            for _ in range(adversary.policy_steps):
                policy.reinforce()
        loss = trainer.refit(policy.sample(first_round=number == 0), adversary.discriminator_steps)
        if loss > (1 - FLAT) * last:
            progress("Adversarial training", adversary.rounds, adversary.rounds)
            break
        last = loss


class Policy:
    """The generator under training. `edges` pairs a name with its parent's row."""

    def __init__(self, trainer: Trainer, edges: Sequence[tuple[str, int]], adversary: Adversary, device: str) -> None:
        self.generator = Generator(adversary.generator).to(device)
        self._trainer = trainer
        self._edges = edges
        self._settings = adversary
        self._rng = random.Random(0)
        names = trainer.sampler.names
        self._names = dict(zip(names.rows.tolist(), names.texts, strict=True))
        self._descent = Descent(self.generator, POLICY_RATE, adversary.rounds * adversary.policy_steps)

    def pretrain(self, progress: Progress) -> None:
        """By likelihood: a child after a positive label, and a concept of another field after a negative one."""
        steps = self._settings.pretraining_steps
        descent = Descent(self.generator, PRETRAINING_RATE, steps)
        negatives = self._trainer.foreign.seen().texts or self._trainer.noise.seen().texts
        for _ in tracked(range(steps), "Pre-training the generator", progress):
            edges = self._rng.choices(self._edges, k=PRETRAINING_BATCH)
            prompts = self._prompts([parent for _, parent in edges])
            queries = [
                self.generator.spell(child if prompt.positive else self._rng.choice(negatives))
                for prompt, (child, _) in zip(prompts, edges, strict=True)
            ]
            descent.step(-self.generator.log_probabilities(prompts, queries).mean())

    def reinforce(self) -> None:
        """One step of policy gradient (Eq. 9), with the mean of each reward as its baseline."""
        anchors = self._anchors(POLICY_BATCH)
        prompts = self._prompts(anchors)
        queries = self.generator.complete(prompts)
        final = torch.tensor([place == len(query) - 1 for query in queries for place in range(len(query))])
        advantages = torch.zeros(len(final))
        if self._settings.rollout_reward and not final.all():
            rewards = self.rollout_rewards(prompts, queries)
            advantages[~final] = rewards - rewards.mean()
        if self._settings.hyper_reward:
            rewards = self.hyper_rewards(prompts, anchors, queries)
            advantages[final] = rewards - rewards.mean()
        log_probabilities = self.generator.log_probabilities(prompts, queries)
        self._descent.step(-(advantages.to(log_probabilities) * log_probabilities).sum() / len(queries))

    @torch.no_grad()
    def rollout_rewards(self, prompts: Sequence[Prompt], queries: Sequence[Tokens]) -> Tensor:
        """For each token but a query's last: D_R's mean belief that its rollouts are concepts (Eq. 11-12, t < T)."""
        states = [
            (prompt, query[:stop])
            for prompt, query in zip(prompts, queries, strict=True)
            for stop in range(1, len(query))
        ]
        states *= self._settings.rollouts
        rollouts = self._unlabelled(
            self.generator.complete([prompt for prompt, _ in states], [start for _, start in states])
        )
        beliefs = 1 - self._trainer.read(rollouts).softmax(1)[:, Kind.NOT_A_CONCEPT]
        return beliefs.view(self._settings.rollouts, -1).mean(0).cpu()

    @torch.no_grad()
    def hyper_rewards(self, prompts: Sequence[Prompt], anchors: list[int], queries: Sequence[Tokens]) -> Tensor:
        """For each query: D_H's belief in its label, judged by the anchor and its neighbours (Eq. 12, t = T)."""
        trainer, rows = self._trainer, np.array(anchors)
        around = trainer.sampler.neighbours(Samples.of([self._names[row] for row in anchors], rows), ANCHORS - 1)
        relations = trainer.relate(self._unlabelled(queries), np.column_stack([rows, around]))
        ours = trainer.model.hyper(relations).softmax(1)[:, Kind.OURS].cpu()
        return torch.where(torch.tensor([prompt.positive for prompt in prompts]), ours, 1 - ours)

    def sample(self, *, first_round: bool) -> Samples:
        """By the paper's rule, what is generated as positive counts as negative in the first round only."""
        prompts = self._prompts(self._anchors(self._settings.samples))
        texts = [
            self.generator.text(query)
            for part in batched(prompts, SAMPLING_BATCH)
            for query in self.generator.complete(part)
        ]
        positive, negative = (
            [text for text, prompt in zip(texts, prompts, strict=True) if text and prompt.positive is wanted]
            for wanted in (True, False)
        )
        label = self._trainer.sampler.label
        return label(positive, Kind.NOT_A_CONCEPT if first_round else Kind.OURS) + label(negative, Kind.OTHER_FIELD)

    def _anchors(self, count: int) -> list[int]:
        return [parent for _, parent in self._rng.choices(self._edges, k=count)]

    def _prompts(self, anchors: Sequence[int]) -> list[Prompt]:
        return [Prompt(number % 2 == 0, self._names[row]) for number, row in enumerate(anchors)]

    def _unlabelled(self, queries: Sequence[Tokens]) -> Samples:
        return Samples.of([self.generator.text(query).lower() for query in queries], np.full(len(queries), -1))

"""GANTEE's generator: a GPT-2 that continues a label and an anchor with a query concept (Eq. 4)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import torch
import transformers
from torch import Tensor, nn

from taxograft_models.errors import ModelError

MAX_TOKENS = 8
MAX_ANCHOR_TOKENS = 12
TUNED_BLOCKS = 2
"""The lower blocks stay as pretrained, which spares most of the backward pass."""

type Tokens = Sequence[int]


@dataclass(frozen=True, slots=True)
class Prompt:
    """A positive prompt asks for a child of the anchor, and a negative one for a concept that does not belong."""

    positive: bool
    anchor: str


class Generator(nn.Module):
    def __init__(self, name: str) -> None:
        super().__init__()
        transformers.logging.disable_progress_bar()
        try:
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(name)
            self.network = transformers.GPT2LMHeadModel.from_pretrained(name, dtype=torch.float32)
        except (OSError, ValueError) as error:
            raise ModelError(
                f"Cannot get the generator {name!r}: {error}\nCheck the network, or name a folder."
            ) from error
        self.network.eval().requires_grad_(False)
        self.network.transformer.h[-TUNED_BLOCKS:].requires_grad_(True)
        self.end: int = self._tokenizer.encode("\n")[-1]

    def spell(self, name: str) -> list[int]:
        """The tokens by which the generator would write `name`."""
        return [*self._tokenizer.encode(f" {name}"), self.end][:MAX_TOKENS]

    def text(self, tokens: Tokens) -> str:
        return str(self._tokenizer.decode(list(tokens), skip_special_tokens=True)).strip()

    def log_probabilities(self, prompts: Sequence[Prompt], queries: Sequence[Tokens]) -> Tensor:
        """Of each token of each query, end to end."""
        inputs = self._inputs(prompts, queries)
        tokens = inputs["input_ids"]
        lengths = torch.tensor([len(query) for query in queries], device=tokens.device)
        written = torch.arange(tokens.shape[1] - 1, 0, -1, device=tokens.device) <= lengths[:, None]
        states = self.network.transformer(**inputs, use_cache=False).last_hidden_state[:, :-1][written]
        return -nn.functional.cross_entropy(self.network.lm_head(states), tokens[:, 1:][written], reduction="none")

    @torch.no_grad()
    def complete(self, prompts: Sequence[Prompt], starts: Sequence[Tokens] | None = None) -> list[list[int]]:
        """Samples a query for each prompt, going on from `starts` (Eq. 11). A query ends with `end` or at the limit."""
        queries = [list(start) for start in starts or [()] * len(prompts)]
        inputs, cache = self._inputs(prompts, queries), transformers.DynamicCache(config=self.network.config)
        while open_ := [row for row, query in enumerate(queries) if len(query) < MAX_TOKENS and self.end not in query]:
            output = self.network.transformer(**inputs, cache=cache, use_cache=True)
            mask = inputs["attention_mask"]
            cumulative = self.network.lm_head(output.last_hidden_state[open_, -1]).softmax(1).cumsum(1)
            # One draw a row, where torch.multinomial makes one for every word of the vocabulary.
            draws = torch.rand(len(open_), 1, device=mask.device) * cumulative[:, -1:]
            chosen = mask.new_full((len(queries), 1), self.end)
            chosen[open_] = torch.searchsorted(cumulative, draws)
            for row in open_:
                queries[row].append(int(chosen[row]))
            inputs = {
                "input_ids": chosen,
                "attention_mask": nn.functional.pad(mask, (0, 1), value=1),
                "position_ids": mask.sum(1, keepdim=True),
            }
        return queries

    def _inputs(self, prompts: Sequence[Prompt], queries: Sequence[Tokens]) -> dict[str, Tensor]:
        """Padded on the left, so that all rows end together."""
        encode = self._tokenizer.encode
        rows = []
        for prompt, query in zip(prompts, queries, strict=True):
            label = encode("Kind of" if prompt.positive else "Unlike")
            rows.append([*label, *encode(f" {prompt.anchor}")[:MAX_ANCHOR_TOKENS], *encode(":"), *query])
        width = max(map(len, rows))
        device = self.network.device
        mask = torch.tensor([[0] * (width - len(row)) + [1] * len(row) for row in rows], device=device)
        return {
            "input_ids": torch.tensor([[self.end] * (width - len(row)) + row for row in rows], device=device),
            "attention_mask": mask,
            "position_ids": (mask.cumsum(1) - 1).clamp(min=0),
        }

"""The context-dominated encoder: SS-Mono's ancestor, descendant and sibling encodings (Eq. 5, 6 and 8)."""

from __future__ import annotations

import torch
from torch import Tensor, nn

CONTEXTS = ("ancestors", "descendants", "siblings", "shortlist")
HOPS = 3  # how far up or down an encoding looks, as in the paper


def context_masks(hops: Tensor, filled: Tensor) -> Tensor:
    """Whom each slot attends to: [queries, CONTEXTS, slots, slots]. Every context holds slot 0, the query.

    A concept's siblings context is its children: the siblings that the query would have under it.
    """
    near = (hops > 0) & (hops <= HOPS)
    masks = torch.stack([near.mT, near, hops == 1, filled[:, None].expand_as(near)], 1)
    masks[..., 0] = True
    masks[:, :3, 0, 1:] = False
    return torch.zeros(masks.shape, device=masks.device).masked_fill_(~masks, -torch.inf)


class ContextEncoder(nn.Module):
    """One self-attention head per context, run once for each shortlisted concept and not for each position.

    The concept's own state takes the place of the paper's random placeholder `e`. The fourth head is ours: it
    lets a concept see its rivals.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.attention_inputs = nn.Linear(width, 3 * width)
        self.mix = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, width))

    def forward(self, states: Tensor, masks: Tensor) -> Tensor:
        """[queries, slots, width] to the same."""
        normed = self.norm(states)
        probes, keys, values = (
            self.attention_inputs(normed).unflatten(-1, (3, len(CONTEXTS), -1)).permute(2, 0, 3, 1, 4)
        )
        encodings = nn.functional.scaled_dot_product_attention(probes, keys, values, masks)
        return states + self.mix(torch.cat([normed, encodings.transpose(1, 2).flatten(2)], -1))

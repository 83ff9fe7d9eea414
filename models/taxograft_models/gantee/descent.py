"""Gradient descent for the discriminators and the generator."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

WARM_UP = 10
WEIGHT_DECAY = 0.05


class Descent:
    """AdamW at a rate that falls to nothing over `steps`.

    It calls torch's functional form, because the optimiser classes import torch's compiler. That takes seconds,
    and a service with no trained model trains its screen as it starts.
    """

    def __init__(self, network: nn.Module, rate: float, steps: int) -> None:
        self._weights: list[Tensor] = [weight for weight in network.parameters() if weight.requires_grad]
        self._means, self._squares = ([torch.zeros_like(weight) for weight in self._weights] for _ in range(2))
        self._counts = [torch.zeros((), device=weight.device) for weight in self._weights]
        self._rates = (rate * min((step + 1) / WARM_UP, 1 - step / steps) for step in range(steps))

    def step(self, loss: Tensor) -> None:
        gradients = [gradient.contiguous() for gradient in torch.autograd.grad(loss, self._weights)]
        with torch.no_grad():
            adamw(
                self._weights,
                gradients,
                self._means,
                self._squares,
                [],
                self._counts,
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.98,
                lr=next(self._rates),
                weight_decay=WEIGHT_DECAY,
                eps=1e-8,
                maximize=False,
            )

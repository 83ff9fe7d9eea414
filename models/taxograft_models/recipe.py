"""How much work a training does. It is bounded by the effort, not by the taxonomy's size."""

from __future__ import annotations

from dataclasses import dataclass

from taxograft_models.errors import ModelError


@dataclass(frozen=True, slots=True)
class Recipe:
    tuning_tokens: int  # 0 leaves the encoder as it was pretrained
    tuning_epochs: int
    episodes: int  # concepts held out for the scorer to learn from
    screen_steps: int


RECIPES = {
    "quick": Recipe(tuning_tokens=0, tuning_epochs=3, episodes=1500, screen_steps=150),
    "standard": Recipe(tuning_tokens=900_000, tuning_epochs=3, episodes=3000, screen_steps=600),
    "thorough": Recipe(tuning_tokens=4_000_000, tuning_epochs=5, episodes=8000, screen_steps=1000),
}
EFFORTS = tuple(RECIPES)


def recipe_for(effort: str = "standard") -> Recipe:
    if effort not in RECIPES:
        raise ModelError(f"Unknown effort {effort!r}. Use one of {', '.join(EFFORTS)}.")
    return RECIPES[effort]

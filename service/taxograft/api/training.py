"""Starting a training, and watching it."""

from typing import Literal

from fastapi import Response

from taxograft.api.bodies import Body, example
from taxograft.api.routing import TheEngine, new_router, reply
from taxograft.results import TrainingStatus
from taxograft_models.recipe import EFFORTS

router = new_router("training")


class TrainRequest(Body):
    model_config = example(effort="quick")

    effort: Literal[*EFFORTS] = "standard"  # type: ignore[valid-type]


@router.post("/training", status_code=202, response_model=TrainingStatus)
def start_training(engine: TheEngine, body: TrainRequest | None = None) -> Response:
    """Trains in the background. The service goes on answering, and takes the new model unless it is worse."""
    return reply(engine.trainer.start((body or TrainRequest()).effort), 202)


@router.get("/training", response_model=TrainingStatus)
def training_status(engine: TheEngine) -> Response:
    """The latest training on this data folder, whether it was started here or by `taxograft train`."""
    return reply(engine.trainer.status())

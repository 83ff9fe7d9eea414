"""The review queue, which every curator of a taxonomy shares."""

import asyncio
import io
from typing import Annotated, Literal

from fastapi import Depends, Query, Request, Response
from pydantic import Field

from taxograft import limits
from taxograft.api.batching import require_models
from taxograft.api.bodies import Body, Definition, Id, Ids, Name, example
from taxograft.api.files import BINARY
from taxograft.api.routing import TheEngine, new_router, read_body, reply
from taxograft.formats import read_candidates
from taxograft.results import Commit
from taxograft.review.desk import Arrival, Choice, Desk, Preview, Queue, Seen
from taxograft.review.limits import QUEUED_CANDIDATES
from taxograft_models.taxonomy import Concept

router = new_router("review")

ITEM = {"id": "5f0c2a9e41d7b386", "version": 0}


async def _desk(engine: TheEngine) -> Desk:
    return Desk(engine.workspace)


TheDesk = Annotated[Desk, Depends(_desk)]


class Item(Body):
    """An item of the queue, at the version that you saw. If it has changed since, the answer is 409."""

    id: str = Field(pattern="^[0-9a-f]{16}$")
    version: int

    def seen(self) -> Seen:
        return Seen(self.id, self.version)


class DecideRequest(Body):
    model_config = example(item=ITEM, decision="skipped")

    item: Item
    decision: Literal["rescued", "skipped", "rejected"] | None = Field(description="Null takes a decision back.")


class RewordRequest(Body):
    model_config = example(item=ITEM, name="Oat Milk")

    item: Item
    name: Name
    definition: Definition = ""


class ClearRequest(Body):
    model_config = example(items=[ITEM])

    items: list[Item] = Field(max_length=QUEUED_CANDIDATES)


class Chosen(Body):
    item: Item
    parents: Ids
    children: Ids = Field([])
    id: Id | None = Field(None, description="The new concept's id, which later choices may name.")


class CommitRequest(Body):
    model_config = example(choices=[{"item": ITEM, "parents": ["plant-milk"]}], seen_revision=1)

    choices: list[Chosen] = Field(min_length=1, max_length=QUEUED_CANDIDATES)
    seen_revision: int = Field(description="The revision at which the positions were ranked.")


class PreviewRequest(Body):
    model_config = example(above=0.9)

    above: float = Field(ge=0, le=1)


@router.get("/review", response_model=Queue)
def review_queue(desk: TheDesk) -> Response:
    """Every item and its state. Those that wait come general first."""
    return reply(desk.queue())


@router.post(
    "/review/candidates",
    status_code=201,
    response_model=Arrival,
    openapi_extra={"requestBody": {"required": True, "content": BINARY}},
)
async def add_candidates(
    request: Request,
    engine: TheEngine,
    desk: TheDesk,
    name: Annotated[Name, Query(description="The file's name, whose suffix helps to tell its format.")] = "candidates",
    encoding: Annotated[Name | None, Query(description="Of a file that is not Unicode, such as cp1252.")] = None,
) -> Response:
    """Screens and queues the candidates in the body: lines, a table, a workbook or JSON."""
    require_models(engine.workspace)
    stream = io.BytesIO(await read_body(request, limits.BODY_BYTES))
    return reply(await asyncio.to_thread(desk.add, read_candidates(stream, name, encoding)), 201)


@router.post("/review/decide", response_model=Queue)
def decide(body: DecideRequest, desk: TheDesk) -> Response:
    """Skips, rejects or rescues an item."""
    desk.decide(body.item.seen(), body.decision)
    return reply(desk.queue())


@router.post("/review/reword", response_model=Queue)
def reword(body: RewordRequest, desk: TheDesk) -> Response:
    """Sets an item's name and definition."""
    desk.reword(body.item.seen(), Concept(body.name, body.definition))
    return reply(desk.queue())


@router.post("/review/clear", response_model=Queue)
def clear(body: ClearRequest, desk: TheDesk) -> Response:
    """Takes items out of the queue. The taxonomy does not change."""
    desk.clear([item.seen() for item in body.items])
    return reply(desk.queue())


@router.post("/review/preview", response_model=Preview)
def preview(body: PreviewRequest, engine: TheEngine, desk: TheDesk) -> Response:
    """What accepting every new item from that probability would commit. Changes nothing."""
    require_models(engine.workspace)
    return reply(desk.preview(body.above))


@router.post("/review/commit", status_code=201, response_model=Commit)
def commit_choices(body: CommitRequest, desk: TheDesk) -> Response:
    """Commits items as one revision. 409 if a change after `seen_revision` bears on their names or places."""
    choices = [Choice(choice.item.seen(), choice.parents, choice.children, choice.id) for choice in body.choices]
    return reply(desk.commit(choices, body.seen_revision), 201)

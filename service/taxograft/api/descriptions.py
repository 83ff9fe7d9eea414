"""What the LLM has said, or will draft, about a concept that the taxonomy has."""

import asyncio
from dataclasses import dataclass
from typing import Annotated

from fastapi import Query, Response

from taxograft.api.bodies import Body, Id
from taxograft.api.routing import TheEngine, new_router, reply
from taxograft.results import Description, DraftedDefinition

router = new_router("descriptions")


@dataclass(frozen=True)
class Descriptions:
    descriptions: list[Description]


class DraftRequest(Body):
    id: Id


@router.get("/taxonomy/descriptions", response_model=Descriptions)
def descriptions(engine: TheEngine, id: Annotated[Id, Query()]) -> Response:
    """The cached descriptions of the edges from the concept's parents. Never asks the LLM."""
    return reply(Descriptions(engine.assistant.descriptions_of(id)))


@router.post("/taxonomy/draft-definition", response_model=DraftedDefinition)
async def draft_definition(engine: TheEngine, body: DraftRequest) -> Response:
    """Has the LLM draft a definition. Stores nothing: to keep it, send it to /taxonomy/rename."""
    # A thread waits for the workspace's lock, but not for the LLM: slow drafts would use up those that edits need.
    draft = await asyncio.to_thread(engine.assistant.draft_definition, body.id)
    return reply(await asyncio.wrap_future(draft))

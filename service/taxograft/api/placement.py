"""POST /enter and /expand."""

import asyncio
from typing import Annotated

from fastapi import Request, Response
from pydantic import Field

from taxograft import limits
from taxograft.api.bodies import Body, Candidates, Id, example
from taxograft.api.routing import new_router, reply
from taxograft.errors import InputError
from taxograft.placement import Assistance, Enter, Expand
from taxograft.results import AssistedPlacement, Placement, Results, Verdict

router = new_router("placement")

Threshold = Annotated[float | None, Field(ge=0, le=1, description="Accept from this probability, not the model's.")]


class EnterRequest(Body):
    model_config = example(concepts=["kefir", "cheddar", "click here to subscribe"])

    concepts: Candidates
    threshold: Threshold = None


class LlmRequest(Body):
    descriptions: bool = Field(False, description="Give the cached descriptions of the edges at each position.")
    rerank: int = Field(0, description=f"Let the LLM reorder this many first positions, up to {Assistance.POSITIONS}.")
    define: bool = Field(False, description="Draft a definition for each concept that has none. It is not stored.")
    seconds: float = Field(Assistance.seconds, description="Do without what the LLM has not given by then.")


class ExpandRequest(Body):
    model_config = example(concepts=["gorgonzola", {"name": "yuzu", "definition": "a sour citrus fruit"}], k=3)

    concepts: Candidates
    k: int = Field(limits.DEFAULT_K, ge=1, le=limits.MAX_K, description="Positions for each concept.")
    within: Id | None = Field(None, description="Place only at or below this concept.")
    screen: bool = Field(False, description="Screen first, and place only the accepted concepts.")
    threshold: Threshold = None
    reasons: bool = Field(False, description="Give the evidence for each position.")
    llm: LlmRequest | None = Field(None, description="Needs TAXOGRAFT_LLM_URL on the server.")


@router.post("/expand", response_model=Results[Placement] | Results[AssistedPlacement])
async def expand(body: ExpandRequest, request: Request) -> Response:
    """Ranks the positions where each concept belongs. Changes nothing."""
    if len(body.concepts) * body.k > limits.POSITIONS_PER_REQUEST:
        raise InputError(
            f"{len(body.concepts):,} concepts with k={body.k} is more than the limit of "
            f"{limits.POSITIONS_PER_REQUEST:,} positions. Send fewer concepts at a time."
        )
    job = Expand(body.k, body.within, Enter(body.threshold) if body.screen else None, body.reasons)
    concepts = [c.concept() for c in body.concepts]
    if body.llm is None:
        return reply(await request.state.batcher.submit(job, concepts, request.receive))
    assistant, wanted = request.state.engine.assistant, Assistance(**body.llm.model_dump())
    wanted.admit(len(concepts))
    cases = await request.state.batcher.submit(assistant.gathering(job), concepts, request.receive)
    return reply(Results(cases.revision, await asyncio.wrap_future(assistant.advise(cases.results, wanted))))


@router.post("/enter", response_model=Results[Verdict])
async def enter(body: EnterRequest, request: Request) -> Response:
    """Says of each concept whether it is new and belongs here, is noise, or is there already. Changes nothing."""
    job = Enter(body.threshold)
    return reply(await request.state.batcher.submit(job, [c.concept() for c in body.concepts], request.receive))

"""What the LLM adds to finished rankings. Whatever fails is left out, with a note that says why."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from taxograft.llm import prompts, replies
from taxograft.llm.cache import Cache
from taxograft.llm.client import Client
from taxograft.llm.errors import CacheError, LlmError
from taxograft.placement import Assistance, Expand
from taxograft.replica import Replica
from taxograft.results import (
    AssistedPlacement,
    DescribedPosition,
    Description,
    DraftedDefinition,
    Edge,
    Placement,
    Position,
    Ref,
)
from taxograft_models.taxonomy import Concept

if TYPE_CHECKING:
    from taxograft_models.runtime import Runtime


@dataclass(frozen=True)
class Link:
    """An edge of the taxonomy, with the ids that its text alone does not have."""

    parent: Ref
    child: Ref
    edge: Edge


@dataclass(frozen=True)
class Case:
    """A ranking with all that the LLM needs of the taxonomy, so that no lock is held while it is asked.

    `slots` and `links` run parallel to the first positions.
    """

    concept: Concept
    placement: Placement
    slots: list[prompts.Slot]
    links: list[list[Link]]


@dataclass(frozen=True)
class Gather:
    """The job that ranks, and copies out its cases at the same revision."""

    expand: Expand

    def __call__(self, replica: Replica, runtime: Runtime, concepts: Sequence[Concept]) -> list[Case]:
        def text(ref: Ref | None) -> Concept | None:
            return replica.taxonomy.concepts[replica.row(ref.id)] if ref else None

        cases = []
        for concept, placement in zip(concepts, self.expand(replica, runtime, concepts), strict=True):
            first = placement.positions[: Assistance.POSITIONS]
            slots = [prompts.Slot(text(position.parent), text(position.child), position.path) for position in first]
            cases.append(Case(concept, placement, slots, [_links(replica, position) for position in first]))
        return cases


def link(replica: Replica, parent: int, child: int) -> Link:
    concepts = replica.taxonomy.concepts
    return Link(replica.ref(parent), replica.ref(child), Edge(concepts[parent], concepts[child]))


def _links(replica: Replica, position: Position) -> list[Link]:
    """The last edge of the position's path, and the edge that an insertion there would split."""
    if not position.parent:
        return []
    parents, parent = replica.taxonomy.parents, replica.row(position.parent.id)
    links = [link(replica, above, parent) for above in parents[parent][:1]]
    if position.child and parent in parents[child := replica.row(position.child.id)]:
        links.append(link(replica, parent, child))
    return links


async def cached(cache: Cache, model: str, links: Sequence[Link]) -> dict[Link, Description]:
    texts = await cache.peek([each.edge for each in links])
    return {
        each: Description(each.parent, each.child, text, model)
        for each, text in zip(links, texts, strict=True)
        if text is not None
    }


async def draft(client: Client, concept: Concept, path: Sequence[str], seconds: float) -> DraftedDefinition:
    text = await client.ask(
        prompts.definition(concept, path), lambda reply: replies.text_about(reply, concept), seconds
    )
    return DraftedDefinition(text, client.model)


@dataclass(frozen=True)
class Advice:
    """One request's worth. All its calls start together, so they share one deadline."""

    client: Client
    cache: Cache
    wanted: Assistance

    async def on(self, cases: Sequence[Case]) -> list[AssistedPlacement]:
        descriptions: Mapping[Link, Description] = {}
        notes = []
        if self.wanted.descriptions:
            links = list({each for case in cases for links in case.links for each in links})
            try:
                descriptions = await cached(self.cache, self.client.model, links)
            except CacheError as error:
                notes.append(f"No descriptions. {error}")
        return await asyncio.gather(*(self._assisted(case, descriptions, list(notes)) for case in cases))

    async def _assisted(
        self, case: Case, descriptions: Mapping[Link, Description], notes: list[str]
    ) -> AssistedPlacement:
        order, definition = await asyncio.gather(self._order(case, notes), self._definition(case, notes))
        placement = case.placement
        found = [[descriptions[each] for each in links if each in descriptions] for links in case.links]
        positions = [
            DescribedPosition(**vars(position), descriptions=found[at] if at < len(found) else [])
            for at, position in enumerate(placement.positions)
        ]
        positions[: len(order)] = [positions[at] for at in order]
        return AssistedPlacement(placement.name, positions, placement.screening, bool(order), definition, notes)

    async def _order(self, case: Case, notes: list[str]) -> list[int]:
        if len(slots := case.slots[: self.wanted.rerank]) < 2:
            return []
        prompt = prompts.reranking(case.concept, slots)
        try:
            return await self.client.ask(prompt, lambda reply: replies.order(reply, len(slots)), self.wanted.seconds)
        except LlmError as error:
            notes.append(f"Not reranked. {error}")
            return []

    async def _definition(self, case: Case, notes: list[str]) -> DraftedDefinition | None:
        if not (self.wanted.define and case.slots) or case.concept.definition.strip():
            return None
        try:
            # The root gives the field. Shown the rest of a wrong guess, a model writes a definition that confirms it.
            return await draft(self.client, case.concept, case.slots[0].path[:1], self.wanted.seconds)
        except LlmError as error:
            notes.append(f"No definition. {error}")
            return None

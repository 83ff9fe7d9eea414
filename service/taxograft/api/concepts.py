"""Reading and editing the taxonomy. Ids travel in queries and bodies, never in paths, since they may be IRIs."""

from typing import Annotated

from fastapi import Header, Query, Response
from pydantic import BeforeValidator, Field

from taxograft import limits
from taxograft.api.bodies import Body, Definition, Id, Ids, Name, Synonyms, Write, example, named
from taxograft.api.routing import TheEngine, new_router, reply
from taxograft.drafts import Insertion
from taxograft.results import Commit, ConceptDetails, History, Listed, Overview, Page, Results
from taxograft_models.taxonomy import Concept

router = new_router("taxonomy")

Limit = Annotated[int, Query(ge=1, le=limits.MAX_PAGE)]


class NewConcept(Body):
    name: Name
    definition: Definition | None = None
    synonyms: Synonyms = Field([])
    id: Id | None = Field(None, description="Leave it out for one that follows the taxonomy's pattern.")


class NewEdges(Body):
    concept: Annotated[NewConcept, BeforeValidator(named, json_schema_input_type=Name | NewConcept)]
    parents: Ids = Field(description="An empty list makes a root. The ids of earlier insertions may be named.")
    children: Ids = Field([], description="A direct child of one of the parents moves down, under the new concept.")

    def insertion(self) -> Insertion:
        new = self.concept
        return Insertion(
            Concept(new.name, new.definition or "", tuple(new.synonyms)), self.parents, self.children, new.id
        )


class InsertRequest(Write):
    model_config = example(insertions=[{"concept": {"name": "Gorgonzola"}, "parents": ["blue-cheese"]}])

    insertions: list[NewEdges] = Field(min_length=1, max_length=limits.CONCEPTS_PER_REQUEST)


class RenameRequest(Write):
    model_config = example(id="skimmed-milk", name="Skim Milk", synonyms=["Skimmed Milk"])

    id: Id
    name: Name | None = None
    definition: Definition | None = None
    synonyms: Synonyms | None = None


class MoveRequest(Write):
    model_config = example(id="ricotta", parents=["cheese"])

    id: Id
    parents: Ids


class AddParentRequest(Write):
    model_config = example(id="plant-milk", parent="milk")

    id: Id
    parent: Id


class RemoveRequest(Write):
    model_config = example(id="buttermilk")

    id: Id


class UndoRequest(Write):
    model_config = example(revision=2)

    revision: int


@router.post("/taxonomy/edges", status_code=201, response_model=Commit)
def insert(body: InsertRequest, engine: TheEngine, idempotency_key: Annotated[str | None, Header()] = None) -> Response:
    """Commits new concepts, all or none, durably. A repeat with the same Idempotency-Key gets the first answer."""
    insertions = [edges.insertion() for edges in body.insertions]
    return reply(engine.insert(insertions, base_revision=body.base_revision, idempotency_key=idempotency_key), 201)


@router.get("/taxonomy", response_model=Overview)
def overview(engine: TheEngine) -> Response:
    return reply(engine.overview())


@router.get("/taxonomy/concepts", response_model=ConceptDetails)
def concept(id: Annotated[str, Query(examples=["cheese"])], engine: TheEngine) -> Response:
    return reply(engine.concept(id))


@router.get("/taxonomy/children", response_model=Page)
def children(
    engine: TheEngine,
    id: str | None = None,
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Limit = limits.DEFAULT_PAGE,
) -> Response:
    """One page, by name, of a concept's children. With no id, of the roots."""
    return reply(engine.children(id, offset=offset, limit=limit))


@router.get("/taxonomy/search", response_model=Results[Listed])
def search(
    q: Annotated[str, Query(max_length=limits.ID_CHARACTERS, examples=["milk"])],
    engine: TheEngine,
    limit: Limit = limits.DEFAULT_PAGE,
) -> Response:
    """Best first, by id, name or synonym, whatever the letter case and accents."""
    return reply(engine.search(q, limit=limit))


@router.get("/taxonomy/history", response_model=History)
def history(
    engine: TheEngine, before: Annotated[int | None, Query(ge=1)] = None, limit: Limit = limits.DEFAULT_PAGE
) -> Response:
    """The latest changes, or those that came before the revision `before`."""
    return reply(engine.history(before=before, limit=limit))


@router.post("/taxonomy/rename", response_model=Commit)
def rename(body: RenameRequest, engine: TheEngine) -> Response:
    """Sets a concept's name, definition or synonyms. What is not given stays."""
    return reply(engine.rename(**dict(body)))


@router.post("/taxonomy/move", response_model=Commit)
def move(body: MoveRequest, engine: TheEngine) -> Response:
    """Replaces all of a concept's parents. Its descendants go with it."""
    return reply(engine.move(**dict(body)))


@router.post("/taxonomy/add-parent", response_model=Commit)
def add_parent(body: AddParentRequest, engine: TheEngine) -> Response:
    return reply(engine.add_parent(**dict(body)))


@router.post("/taxonomy/remove", response_model=Commit)
def remove(body: RemoveRequest, engine: TheEngine) -> Response:
    """Removes a concept and retires its id. Its children take its parents."""
    return reply(engine.remove(**dict(body)))


@router.post("/taxonomy/undo", response_model=Commit)
def undo(body: UndoRequest, engine: TheEngine) -> Response:
    """Reverses one revision as a new one. Refused where a later change builds on it."""
    return reply(engine.undo(**dict(body)))

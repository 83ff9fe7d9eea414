"""The parts that request bodies share."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

from taxograft import limits
from taxograft_models.taxonomy import Concept

Id = Annotated[str, Field(min_length=1, max_length=limits.ID_CHARACTERS)]
Ids = Annotated[list[Id], Field(max_length=limits.CONCEPTS_PER_REQUEST)]
Name = Annotated[str, StringConstraints(min_length=1, max_length=limits.NAME_CHARACTERS)]
Definition = Annotated[str, Field(max_length=limits.DEFINITION_CHARACTERS)]
Synonyms = Annotated[list[Name], Field(max_length=limits.SYNONYMS_PER_CONCEPT)]


class Body(BaseModel):
    """An unknown field is refused, since it is most likely a misspelt one."""

    model_config = ConfigDict(extra="forbid", strict=True)


class Write(Body):
    base_revision: int | None = Field(None, ge=0, description="Refuse the change unless this is the latest revision.")


class Candidate(BaseModel):
    """Other fields are ignored, so records can be sent as they are."""

    name: Name
    definition: Definition | None = None

    def concept(self) -> Concept:
        return Concept(self.name, self.definition or "")


def named(value: Any) -> Any:
    return {"name": value} if isinstance(value, str) else value


# Not a union, whose every error would be reported once for each of its members.
Candidates = Annotated[
    list[Annotated[Candidate, BeforeValidator(named, json_schema_input_type=Name | Candidate)]],
    Field(max_length=limits.CONCEPTS_PER_REQUEST),
]


def example(**fields: Any) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [fields]})

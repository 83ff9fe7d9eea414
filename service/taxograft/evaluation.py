"""How well concepts are placed in the user's own taxonomy."""

from codecs import BOM_UTF8
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import BaseModel, Field, ValidationError

from taxograft.errors import InputError
from taxograft.formats import ReadOptions
from taxograft.importing import read_source
from taxograft.workspace import Workspace
from taxograft_models.progress import Progress
from taxograft_models.recipe import recipe_for
from taxograft_models.taxonomy import Concept, Taxonomy

if TYPE_CHECKING:
    from taxograft_models.evaluation import Case

type Figures = dict[str, dict[str, dict[str, float]]]
"""By method, then by kind of concept, then by metric."""


class _CaseLine(BaseModel, coerce_numbers_to_str=True):
    name: str = Field(min_length=1)
    definition: str | None = None
    positions: list[tuple[str | None, str | None]] = Field(min_length=1)


def evaluate(workspace: Workspace, cases_file: Path | None, effort: str | None, progress: Progress) -> Figures:
    model, taxonomy = workspace.catch_up().model, workspace.snapshot().taxonomy
    workspace.require_taxonomy()
    if cases_file and effort:
        raise InputError("A file of cases tests the model in use, so an effort does not apply. Leave one of them out.")
    recipe = recipe_for(effort or "standard")
    cases = _read_cases(cases_file, taxonomy) if cases_file else None

    from taxograft_models import evaluation, training

    if cases:
        bundle = workspace.bundle(model, taxonomy)
    else:
        taxonomy, cases = evaluation.hold_out(taxonomy)
        # The trained model has seen the held-out concepts, so its like is trained without them.
        if model or effort:
            bundle = training.train(
                taxonomy,
                recipe,
                encoder=workspace.settings.encoder,
                cache=workspace.cache,
                device=workspace.device,
                progress=progress,
            ).bundle
        else:
            bundle = workspace.bundle(None, taxonomy)
    return evaluation.evaluate(workspace.runtime(bundle, taxonomy, progress), cases, progress)


def _read_cases(path: Path, taxonomy: Taxonomy) -> list[Case]:
    from taxograft_models.evaluation import Case

    cases = []
    for number, line in enumerate(read_source(path, ReadOptions()).data.removeprefix(BOM_UTF8).splitlines(), 1):
        if not line.strip():
            continue
        try:
            case = _CaseLine.model_validate_json(line)
        except ValidationError as error:
            raise InputError(
                f"{path}, line {number}: {error.errors()[0]['msg']}. Each line must be UTF-8 JSON such as "
                '{"name": "oat milk", "positions": [["PARENT_ID", null]]}.'
            ) from None
        for id in (id for position in case.positions for id in position):
            if id is not None and id not in taxonomy.rows:
                raise InputError(f"{path}, line {number}: no concept has the id {id!r}.")
        cases.append(Case(Concept(case.name, case.definition or ""), tuple(case.positions)))
    if not cases:
        raise InputError(f"{path} holds no cases.")
    return cases

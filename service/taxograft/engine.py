"""The Python API, which the HTTP routes and the commands also call."""

import threading
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Self

from taxograft import DEFAULT_DATA, browsing, editing, evaluation, exporting, importing, limits, placement
from taxograft.drafts import Insertion, as_concept
from taxograft.errors import InputError
from taxograft.following import following
from taxograft.formats import ReadOptions, Source
from taxograft.results import (
    AssistedPlacement,
    Commit,
    ConceptDetails,
    DescriptionReport,
    DraftedDefinition,
    Edge,
    Export,
    History,
    ImportReport,
    Listed,
    Overview,
    Page,
    Placement,
    Results,
    TrainingReport,
    Verdict,
)
from taxograft.settings import Settings, read_settings
from taxograft.training import Trainer
from taxograft.workspace import Workspace
from taxograft_models.progress import Progress, silent
from taxograft_models.taxonomy import Concept

if TYPE_CHECKING:
    from taxograft.llm.assistant import Assistant

type Candidates = Iterable[Concept | str] | Concept | str


class Engine:
    """One data folder. Safe to share between threads, and beside other processes that have the same folder open.

    Models load on first use. An edit is durable when it returns; given `base_revision`, it is refused unless the
    taxonomy is still at that revision.
    """

    def __init__(self, data: str | PathLike[str] = DEFAULT_DATA, settings: Settings | None = None) -> None:
        self.workspace = Workspace(Path(data), settings or read_settings())
        self.trainer = Trainer(self.workspace)
        self._assistant: Assistant | None = None
        self._assistant_lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.trainer.stop()
        with self._assistant_lock:
            if self._assistant:
                self._assistant.close()
            self._assistant = None
        self.workspace.database.close()

    @property
    def has_llm(self) -> bool:
        return self.workspace.settings.llm_url is not None

    @property
    def assistant(self) -> Assistant:
        if not self.has_llm:
            raise InputError("This needs an LLM. Set TAXOGRAFT_LLM_URL and TAXOGRAFT_LLM_MODEL.")
        from taxograft.llm.assistant import Assistant

        with self._assistant_lock:
            self._assistant = self._assistant or Assistant(self.workspace)
            return self._assistant

    def refresh(self, progress: Progress = silent) -> None:
        """Takes in what other processes have committed, and loads the current model."""
        self.workspace.load_models(progress)

    def following(self) -> AbstractContextManager[None]:
        """Refreshes in the background for the length of a `with` block."""
        return following(self.workspace)

    def import_file(
        self,
        file: str | PathLike[str] | Source,
        *,
        options: ReadOptions | None = None,
        mode: importing.Mode = "auto",
        progress: Progress = silent,
    ) -> ImportReport:
        """A later version of the imported file is merged with what was committed since. An unrelated one is refused.

        `mode` settles which it is. Whatever "replace" displaces stays in the log, and `undo` brings it back.
        """
        source = file if isinstance(file, Source) else importing.read_source(Path(file), options or ReadOptions())
        return importing.import_source(self.workspace, source, mode, progress)

    def export(self, format: str | None = None, *, since: int | None = None, name: str = "") -> Export:
        """The imported file with the commits in it, unless `format`, or the suffix of `name`, asks for another.

        With `since`, only the changes after that revision.
        """
        return exporting.export(self.workspace, format, since, name)

    def train(self, effort: str = "standard", *, force: bool = False, progress: Progress = silent) -> TrainingReport:
        """The new model takes over unless it validates worse than the current one, which `force` disregards."""
        report = self.trainer.train(effort, force, progress)
        if self.workspace.is_ready:
            self.refresh(progress)
        return report

    def evaluate(
        self, cases: str | PathLike[str] | None = None, *, effort: str | None = None, progress: Progress = silent
    ) -> evaluation.Figures:
        """Scores the model in use on a JSON Lines file of cases, or else its like on held-out concepts."""
        return evaluation.evaluate(self.workspace, None if cases is None else Path(cases), effort, progress)

    def enter(self, concepts: Candidates, *, threshold: float | None = None) -> list[Verdict]:
        """Says of each concept whether it is new and belongs here, is noise, or is there already."""
        return placement.run(self.workspace, placement.Enter(threshold), _listed(concepts)).results

    def expand(
        self,
        concepts: Candidates,
        *,
        k: int = limits.DEFAULT_K,
        within: str | None = None,
        screen: bool = False,
        threshold: float | None = None,
        reasons: bool = False,
    ) -> list[Placement]:
        """Ranks the `k` best positions for each concept, under the concept `within` if one is given."""
        job = placement.Expand(k, within, placement.Enter(threshold) if screen else None, reasons)
        return placement.run(self.workspace, job, _listed(concepts)).results

    def expand_with_llm(
        self,
        concepts: Candidates,
        assistance: placement.Assistance,
        *,
        k: int = limits.DEFAULT_K,
        within: str | None = None,
        screen: bool = False,
        threshold: float | None = None,
        reasons: bool = False,
    ) -> list[AssistedPlacement]:
        """`expand`, and then whatever of `assistance` the LLM gives in time."""
        assistant, listed = self.assistant, _listed(concepts)
        assistance.admit(len(listed))
        job = assistant.gathering(placement.Expand(k, within, placement.Enter(threshold) if screen else None, reasons))
        return assistant.advise(placement.run(self.workspace, job, listed).results, assistance).result()

    def describe(self, progress: Progress = silent) -> DescriptionReport:
        """Has the LLM describe each edge that the cache lacks. Stops early, and says so, if either keeps failing."""
        return self.assistant.describe(progress)

    def describing(self) -> AbstractContextManager[None]:
        """Describes committed edges in the background for the length of a `with` block, if there is an LLM."""
        return self.assistant.describing() if self.has_llm else nullcontext()

    def descriptions(self, edges: Sequence[Edge]) -> list[str | None]:
        """Each edge's cached description, or None. Never asks the LLM, and takes none of the workspace's locks."""
        return self.assistant.cached(edges) if self.has_llm else [None] * len(edges)

    def draft_definition(self, id: str) -> DraftedDefinition:
        """Stores nothing: to keep it, pass its text to `rename`."""
        return self.assistant.draft_definition(id).result()

    def insert(
        self, insertions: Sequence[Insertion], *, base_revision: int | None = None, idempotency_key: str | None = None
    ) -> Commit:
        """Commits all of them or none. A repeat with the same key returns the first answer and adds nothing."""
        return editing.insert(self.workspace, insertions, base_revision, idempotency_key)

    def rename(
        self,
        id: str,
        name: str | None = None,
        *,
        definition: str | None = None,
        synonyms: Sequence[str] | None = None,
        base_revision: int | None = None,
    ) -> Commit:
        """What is not given stays as it is."""
        return editing.edit(
            self.workspace, "rename", id, lambda draft: draft.rename(id, name, definition, synonyms), base_revision
        )

    def move(self, id: str, parents: Sequence[str], *, base_revision: int | None = None) -> Commit:
        """Replaces all the concept's parents. Its descendants go with it."""
        return editing.edit(self.workspace, "move", id, lambda draft: draft.move(id, parents), base_revision)

    def add_parent(self, id: str, parent: str, *, base_revision: int | None = None) -> Commit:
        return editing.edit(self.workspace, "add_parent", id, lambda draft: draft.add_parent(id, parent), base_revision)

    def remove(self, id: str, *, base_revision: int | None = None) -> Commit:
        """Its children take its parents, and its id is retired."""
        return editing.edit(self.workspace, "remove", id, lambda draft: draft.remove(id), base_revision)

    def undo(self, revision: int, *, base_revision: int | None = None) -> Commit:
        """Reverses one revision as a new one. Refused where a later change builds on it."""
        return editing.undo(self.workspace, revision, base_revision)

    def overview(self) -> Overview:
        with self.workspace.reading() as replica:
            return browsing.overview(replica)

    def concept(self, id: str) -> ConceptDetails:
        with self.workspace.reading() as replica:
            return browsing.details(replica, id)

    def children(self, id: str | None = None, *, offset: int = 0, limit: int = limits.DEFAULT_PAGE) -> Page:
        """One page, by name, of a concept's children, or of the roots."""
        with self.workspace.reading() as replica:
            return browsing.children(replica, id, offset, limit)

    def search(self, query: str, *, limit: int = limits.DEFAULT_PAGE) -> Results[Listed]:
        """Best first, by id, name or synonym, whatever the letter case and accents."""
        with self.workspace.reading() as replica:
            return browsing.search(replica, query, limit)

    def history(self, *, before: int | None = None, limit: int = limits.DEFAULT_PAGE) -> History:
        """The latest changes, or those that came before the revision `before`."""
        return browsing.history(self.workspace, before, limit)


def _listed(concepts: Candidates) -> list[Concept]:
    return [as_concept(concept) for concept in ([concepts] if isinstance(concepts, str | Concept) else concepts)]

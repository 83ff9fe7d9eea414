"""What the engine returns. The HTTP replies are these same objects, as JSON."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from taxograft.changes import Kind
from taxograft.formats import Edit, Note
from taxograft_models.taxonomy import Concept


@dataclass(frozen=True)
class Ref:
    id: str
    name: str


@dataclass(frozen=True)
class Verdict:
    """`probability` is the chance that the concept belongs in the taxonomy. `existing` is what a duplicate repeats."""

    name: str
    verdict: Literal["accept", "reject", "duplicate"]
    probability: float
    reason: str
    existing: Ref | None


@dataclass(frozen=True)
class Evidence:
    """A `sibling` is a similar child of the parent. Otherwise the new `name` or `definition` mentions `concept`."""

    kind: Literal["sibling", "name", "definition"]
    concept: Ref
    strength: float


@dataclass(frozen=True)
class Position:
    """No parent is a new root, and no child a new leaf. `path` runs from a root down to the parent."""

    parent: Ref | None
    child: Ref | None
    probability: float
    path: list[str]
    reasons: list[Evidence] | None


@dataclass(frozen=True)
class Placement:
    """Positions, best first. A concept that was screened has them only if it was accepted."""

    name: str
    positions: list[Position]
    screening: Verdict | None


@dataclass(frozen=True)
class Edge:
    """Two concepts, by their text alone."""

    parent: Concept
    child: Concept


@dataclass(frozen=True)
class Description:
    """Why an edge exists, in the words of the LLM `model`."""

    parent: Ref
    child: Ref
    text: str
    model: str


@dataclass(frozen=True)
class DraftedDefinition:
    """Written by the LLM `model`, and stored nowhere."""

    text: str
    model: str
    model_written: bool = True


@dataclass(frozen=True)
class DescribedPosition(Position):
    """Those that are cached, of the last edge of `path` and of the edge that an insertion here would split."""

    descriptions: list[Description]


@dataclass(frozen=True)
class AssistedPlacement:
    """`reranked` says whether the order is the LLM's. `notes` says why anything that was asked of it is missing."""

    name: str
    positions: list[DescribedPosition]
    screening: Verdict | None
    reranked: bool
    drafted_definition: DraftedDefinition | None
    notes: list[str]


@dataclass(frozen=True)
class DescriptionReport:
    """`rejected` counts failed replies by their fault. `left` edges got no reply, and `error` is the latest cause."""

    edges: int
    cached: int
    described: int
    rejected: dict[str, int]
    left: int
    error: str | None


@dataclass(frozen=True)
class Results[T]:
    """One result for each concept, in the order given."""

    revision: int
    results: list[T]


@dataclass(frozen=True)
class Commit:
    """The revision that a change made, and the concepts that it is about."""

    revision: int
    concepts: list[Ref]


@dataclass(frozen=True)
class Overview:
    """`model` describes the model in use, and is null until one is loaded."""

    revision: int
    concepts: int
    edges: int
    demo: bool
    model: dict[str, Any] | None


@dataclass(frozen=True)
class ConceptDetails:
    """`path` runs from a root down to the first parent."""

    revision: int
    id: str
    name: str
    definition: str
    synonyms: list[str]
    parents: list[Ref]
    children: list[Ref]
    path: list[str]


@dataclass(frozen=True)
class Listed:
    """A concept in a list. `path` runs from a root down to its first parent."""

    id: str
    name: str
    child_count: int
    path: list[str]


@dataclass(frozen=True)
class Page:
    """`total` counts the concepts on all pages."""

    revision: int
    total: int
    concepts: list[Listed]


@dataclass(frozen=True)
class HistoryItem:
    """`edits` holds the first few of `edit_count`."""

    revision: int
    kind: Kind
    summary: str
    time: datetime
    edit_count: int
    edits: list[Edit]


@dataclass(frozen=True)
class History:
    """Newest first."""

    revision: int
    changes: list[HistoryItem]


@dataclass(frozen=True)
class ImportReport:
    """`concepts` and `edges` count the taxonomy after the import. `notes` says what was repaired or decided."""

    concepts: int
    edges: int
    revision: int
    format: str
    outcome: Literal["created", "unchanged", "merged", "replaced"]
    added: int
    changed: int
    removed: int
    notes: list[Note]


@dataclass(frozen=True)
class Export:
    """A file, with a name to save it under."""

    name: str
    data: bytes


@dataclass(frozen=True)
class TrainingReport:
    """`adopted` says whether the new model took over. A figure is null where too few concepts could be held out."""

    adopted: bool
    validation_mrr: float | None
    current_mrr: float | None


@dataclass(frozen=True)
class TrainingStatus:
    """The latest training. `done` and `total` count the steps of the present stage."""

    state: Literal["idle", "running", "finished", "failed"] = "idle"
    stage: str = ""
    done: int = 0
    total: int = 0
    report: TrainingReport | None = None
    error: str | None = None

"""Screen candidate concepts, rank where they belong in a taxonomy, and commit them."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from taxograft.drafts import Insertion as Insertion
    from taxograft.engine import Engine as Engine
    from taxograft.errors import ConflictError as ConflictError
    from taxograft.errors import InputError as InputError
    from taxograft.errors import NotFoundError as NotFoundError
    from taxograft.formats import ReadOptions as ReadOptions
    from taxograft.placement import Assistance as Assistance
    from taxograft.results import Edge as Edge
    from taxograft.results import Placement as Placement
    from taxograft.results import Position as Position
    from taxograft.results import Verdict as Verdict
    from taxograft.settings import Settings as Settings
    from taxograft_models.errors import TaxograftError as TaxograftError
    from taxograft_models.taxonomy import Concept as Concept

DEFAULT_DATA = "taxograft-data"

# Imported on first use, so that `taxograft --help` does not wait for SQLAlchemy.
_HOMES = {
    "Assistance": "taxograft.placement",
    "Concept": "taxograft_models.taxonomy",
    "ConflictError": "taxograft.errors",
    "Edge": "taxograft.results",
    "Engine": "taxograft.engine",
    "InputError": "taxograft.errors",
    "Insertion": "taxograft.drafts",
    "NotFoundError": "taxograft.errors",
    "Placement": "taxograft.results",
    "Position": "taxograft.results",
    "ReadOptions": "taxograft.formats",
    "Settings": "taxograft.settings",
    "TaxograftError": "taxograft_models.errors",
    "Verdict": "taxograft.results",
}

if not TYPE_CHECKING:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)

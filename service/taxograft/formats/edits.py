"""Net changes to concepts."""

from dataclasses import dataclass

from taxograft_models.taxonomy import Entry


@dataclass(frozen=True)
class Edit:
    """`before` is None for a new concept, and `after` is None for a removed one."""

    before: Entry | None
    after: Entry | None

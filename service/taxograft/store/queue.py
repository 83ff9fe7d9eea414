"""The review queue. Unlike the log's, its rows change."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import orjson
from pydantic import TypeAdapter
from sqlalchemy import Column, Connection, Integer, LargeBinary, Table, Text, delete, func, insert, select, update

from taxograft.results import Ref, Verdict
from taxograft.store.schema import metadata

type Decision = Literal["rescued", "skipped", "rejected"]

queue = Table(
    "taxograft_queue",
    metadata,
    Column("id", Text, primary_key=True),
    Column("lineage", Integer, nullable=False),
    Column("number", Integer, nullable=False, comment="the order of arrival"),
    Column("candidate", LargeBinary, nullable=False),
)


@dataclass(frozen=True)
class Queued:
    """`version` counts its changes. `concept` is what it was last committed as, which may since have been undone."""

    id: str
    name: str
    definition: str
    screening: Verdict
    version: int = 0
    decision: Decision | None = None
    concept: Ref | None = None


_QUEUED = TypeAdapter(Queued)


class QueueTable:
    """One taxonomy's queue, as one connection sees it. Write only inside `Database.writing`."""

    def __init__(self, connection: Connection, lineage: int) -> None:
        self._connection = connection
        self._lineage = lineage

    def read(self, ids: Collection[str] | None = None) -> list[Queued]:
        """In the order of arrival."""
        query = select(queue.c.candidate).where(queue.c.lineage == self._lineage).order_by(queue.c.number)
        if ids is not None:
            query = query.where(queue.c.id.in_(ids))
        return [_QUEUED.validate_json(data) for data in self._connection.scalars(query)]

    def add(self, candidates: Sequence[Queued]) -> None:
        last = self._connection.scalar(select(func.max(queue.c.number))) or 0
        rows = [
            {"id": candidate.id, "lineage": self._lineage, "number": number, "candidate": orjson.dumps(candidate)}
            for number, candidate in enumerate(candidates, last + 1)
        ]
        if rows:
            self._connection.execute(insert(queue), rows)

    def rewrite(self, candidates: Iterable[Queued]) -> None:
        """Each becomes its next version."""
        for candidate in candidates:
            data = orjson.dumps(replace(candidate, version=candidate.version + 1))
            self._connection.execute(update(queue).where(queue.c.id == candidate.id).values(candidate=data))

    def remove(self, ids: Collection[str]) -> None:
        self._connection.execute(delete(queue).where(queue.c.id.in_(ids)))

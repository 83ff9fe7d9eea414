"""The append-only change log, from which everything else derives."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC
from itertools import batched
from typing import Any

import orjson
from sqlalchemy import Connection, insert, select

from taxograft.changes import Change, Receipt
from taxograft.errors import InputError
from taxograft.formats import Edit, ReadOptions, Source
from taxograft.limits import MAX_REVISION
from taxograft.store.schema import changes, edits, models, sources
from taxograft_models.taxonomy import Concept, Entry

ROWS_PER_INSERT = 10_000

_MODEL = select(models.c.name).where(models.c.lineage == changes.c.lineage).order_by(models.c.number.desc()).limit(1)
_HEAD = (
    select(changes.c.revision, changes.c.lineage, _MODEL.scalar_subquery()).order_by(changes.c.revision.desc()).limit(1)
)


@dataclass(frozen=True)
class Head:
    """Where the log ends. `model` is None until one has been trained."""

    revision: int = 0
    lineage: int = 0
    model: str | None = None


class ChangeLog:
    """The log as one connection sees it."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def head(self) -> Head:
        row = self.connection.execute(_HEAD).first()
        return Head(*row) if row else Head()

    def changes(self, after: int, until: int = MAX_REVISION, most_edits: int | None = None) -> list[Change]:
        """Oldest first, each cut to its first `most_edits` edits."""
        wanted = select(changes).where(changes.c.revision > after, changes.c.revision <= until)
        rows = self.connection.execute(wanted.order_by(changes.c.revision)).all()
        if not rows:
            return []
        query = select(edits.c.revision, edits.c.entries).where(edits.c.revision.between(after + 1, rows[-1].revision))
        if most_edits is not None:
            query = query.where(edits.c.position < most_edits)
        found = defaultdict(list)
        for revision, entries in self.connection.execute(query.order_by(edits.c.revision, edits.c.position)):
            before, written = orjson.loads(entries)
            found[revision].append(Edit(_unpacked(before), _unpacked(written)))
        return [
            Change(
                revision=row.revision,
                lineage=row.lineage,
                kind=row.kind,
                summary=orjson.loads(row.summary),
                time=row.time.replace(tzinfo=UTC),
                edit_count=row.edit_count,
                edits=found[row.revision],
                retired=frozenset(orjson.loads(row.retired)),
            )
            for row in rows
        ]

    def change(self, revision: int, most_edits: int | None = None) -> Change:
        (change,) = self.changes(revision - 1, revision, most_edits)
        return change

    def answered(self, receipt: Receipt) -> Change | None:
        """The change that an earlier request with this key made."""
        query = select(changes.c.revision, changes.c.request_digest).where(changes.c.idempotency_key == receipt.key)
        if not (row := self.connection.execute(query).first()):
            return None
        if row.request_digest != receipt.digest:
            raise InputError(
                f"The idempotency key {receipt.key!r} made revision {row.revision} from a different request. "
                "Use a new key for each new request."
            )
        return self.change(row.revision)

    def append(self, change: Change, source: Source | None, receipt: Receipt | None) -> None:
        revision, lineage = change.revision, change.lineage
        row: dict[str, object] = {
            "revision": revision,
            "lineage": lineage,
            "kind": change.kind,
            "time": change.time.replace(tzinfo=None),
            "summary": orjson.dumps(change.summary),
            "edit_count": change.edit_count,
            "retired": orjson.dumps(sorted(change.retired)),
        }
        if receipt:
            row |= {"idempotency_key": receipt.key, "request_digest": receipt.digest}
        self.connection.execute(insert(changes), row)
        rows = (
            {"revision": revision, "position": at, "entries": orjson.dumps([_packed(e.before), _packed(e.after)])}
            for at, e in enumerate(change.edits)
        )
        for batch in batched(rows, ROWS_PER_INSERT, strict=False):
            self.connection.execute(insert(edits), batch)
        if source:
            description = orjson.dumps({"name": source.name, "options": source.options})
            self.connection.execute(
                insert(sources).values(revision=revision, lineage=lineage, description=description, data=source.data)
            )

    def source_revision(self, lineage: int, until: int = MAX_REVISION) -> int:
        """The revision of the lineage's latest import."""
        query = select(sources.c.revision).where(sources.c.lineage == lineage, sources.c.revision <= until)
        return self.connection.execute(query.order_by(sources.c.revision.desc()).limit(1)).scalar_one()

    def source(self, lineage: int, until: int = MAX_REVISION) -> Source:
        """The lineage's latest file."""
        revision = self.source_revision(lineage, until)
        row = self.connection.execute(select(sources).where(sources.c.revision == revision)).one()
        description = orjson.loads(row.description)
        return Source(description["name"], row.data, ReadOptions(**description["options"]))


def _packed(entry: Entry | None) -> list[Any] | None:
    if entry is None:
        return None
    return [entry.id, entry.concept.name, entry.concept.definition, entry.concept.synonyms, entry.parents]


def _unpacked(fields: list[Any] | None) -> Entry | None:
    if fields is None:
        return None
    id, name, definition, synonyms, parents = fields
    return Entry(id, Concept(name, definition, tuple(synonyms)), tuple(parents))

"""The tables of the log and its models. Rows are only added, but for the files of superseded models."""

from sqlalchemy import Column, DateTime, ForeignKey, Integer, LargeBinary, MetaData, Table, Text

VERSION = 1

LARGE_ROWS = {"rows_at_once": 1}

metadata = MetaData()

store = Table(
    "taxograft_store",
    metadata,
    Column("version", Integer, primary_key=True, autoincrement=False),
)

# Users' text is kept as JSON bytes throughout, because PostgreSQL's text types refuse NUL.
changes = Table(
    "taxograft_changes",
    metadata,
    Column("revision", Integer, primary_key=True, autoincrement=False),
    Column("lineage", Integer, nullable=False),
    Column("kind", Text, nullable=False),
    Column("time", DateTime, nullable=False, comment="UTC"),
    Column("summary", LargeBinary, nullable=False),
    Column("edit_count", Integer, nullable=False),
    Column("retired", LargeBinary, nullable=False),
    Column("idempotency_key", Text, unique=True),
    Column("request_digest", Text),
)

edits = Table(
    "taxograft_edits",
    metadata,
    Column("revision", ForeignKey(changes.c.revision), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("entries", LargeBinary, nullable=False, comment="[before, after]"),
)

sources = Table(
    "taxograft_sources",
    metadata,
    Column("revision", ForeignKey(changes.c.revision), primary_key=True),
    Column("lineage", Integer, nullable=False),
    Column("description", LargeBinary, nullable=False, comment="the file's name and reading options"),
    Column("data", LargeBinary, nullable=False),
    info=LARGE_ROWS,
)

models = Table(
    "taxograft_models",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("lineage", Integer, nullable=False),
    Column("name", Text, nullable=False),
)

model_files = Table(
    "taxograft_model_files",
    metadata,
    Column("model", Text, primary_key=True),
    Column("file", Text, primary_key=True),
    Column("part", Integer, primary_key=True),
    Column("data", LargeBinary, nullable=False),
    info=LARGE_ROWS,
)

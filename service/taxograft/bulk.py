"""Screening and ranking on Ray Data. Only this process touches files, so the workers need no shared disk."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import batched
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest import mock

import pyarrow as pa
import pyarrow.csv
import pyarrow.dataset
import pyarrow.parquet

from taxograft.engine import Engine
from taxograft.errors import InputError, SettingsError
from taxograft.formats.records import tidy
from taxograft.rows import Row, inert
from taxograft.settings import Settings
from taxograft.store.backup import back_up
from taxograft.store.database import SQLITE_FILE
from taxograft_models.durable import replace_file
from taxograft_models.errors import TaxograftError
from taxograft_models.progress import Progress, silent
from taxograft_models.taxonomy import Concept

BLOCK_CONCEPTS = 1024
NUMBERS = {"rank": pa.int32(), "probability": pa.float64()}
WRITERS = {".csv": pyarrow.csv.CSVWriter, ".parquet": pyarrow.parquet.ParquetWriter}
LOCAL_RAY = {
    # Despite its name, this keeps Ray on loopback on Linux too.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    # Under `uv run`, Ray would pack up the working folder and install it again for each worker.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}


@dataclass(frozen=True)
class Job:
    """`rows` makes rows of `columns` for a block of concepts."""

    columns: Sequence[str]
    rows: Callable[[Engine, Sequence[Concept]], Iterable[Row]]

    @property
    def schema(self) -> pa.Schema:
        return pa.schema([(column, NUMBERS.get(column, pa.string())) for column in self.columns])

    def table(self, engine: Engine, block: pa.Table, for_csv: bool) -> pa.Table:
        rows = self.rows(engine, [Concept(**row) for row in block.to_pylist()])
        if for_csv:
            rows = ([inert(cell) for cell in row] for row in rows)
        return pa.Table.from_pylist([dict(zip(self.columns, row, strict=True)) for row in rows], self.schema)


@dataclass(frozen=True)
class Cluster:
    """No `address` starts Ray on this machine. By default there is a worker for each CPU, or each GPU if `gpus`."""

    address: str | None = None
    workers: int | None = None
    gpus: bool = False


def run(
    engine: Engine, job: Job, concepts: Iterable[Concept], output: Path, cluster: Cluster, progress: Progress = silent
) -> int:
    """Keeps the input's order, at one revision and model. `output` appears once it is whole. Counts the concepts."""
    if not (writer := WRITERS.get(suffix := output.suffix.lower())):
        raise InputError(f"The output {output} must be named {' or '.join(WRITERS)}.")
    blocks = [_block(batch) for batch in batched(concepts, BLOCK_CONCEPTS, strict=False)]
    # What is wrong with the model or the job shows here, and the vectors are encoded once for all workers.
    engine.refresh(progress)
    list(job.rows(engine, [Concept("concept")]))
    with TemporaryDirectory(prefix=f".{output.name}.", dir=output.parent) as folder:
        draft = Path(folder) / output.name
        with writer(draft, job.schema) as sink:
            if blocks:
                with _connected(cluster.address):
                    for done, table in enumerate(_distribute(engine, job, blocks, cluster, suffix == ".csv"), 1):
                        sink.write_table(table)
                        progress("Blocks", done, len(blocks))
        draft.replace(output)
    return sum(map(len, blocks))


def read_parquet(source: Path) -> Iterator[Concept]:
    """From a file or a folder of them. Rows with no name are skipped, as in other tables."""
    try:
        dataset = pyarrow.dataset.dataset(source, format="parquet")
        if "name" not in (names := dataset.schema.names):
            raise InputError(f"{source} has no column called name. Its columns are: {', '.join(names)}.")
        columns = {name: pyarrow.dataset.field(name).cast("string") for name in ("name", "definition") if name in names}
        for batch in dataset.to_batches(columns=columns):
            concepts = (tidy(row["name"] or "", row.get("definition") or "") for row in batch.to_pylist())
            yield from (concept for concept in concepts if concept.name)
    except (pa.ArrowException, FileNotFoundError) as error:
        raise InputError(f"{source} cannot be read as Parquet: {error}") from error


def _block(concepts: Sequence[Concept]) -> pa.Table:
    return pa.table({"name": [c.name for c in concepts], "definition": [c.definition for c in concepts]})


@contextmanager
def _connected(address: str | None) -> Iterator[None]:
    # Ray reads these as it is imported.
    os.environ.update({"RAY_USAGE_STATS_ENABLED": "0"} | ({} if address else LOCAL_RAY))
    import ray
    from ray._private.node import Node

    try:
        # Even with the dashboard and usage statistics off, Ray starts a process that asks the cloud providers'
        # metadata addresses where it is running. Nothing here needs that process, and no setting leaves it out.
        with mock.patch.object(Node, "start_api_server"):
            ray.init(address or "local", include_dashboard=False, logging_level=logging.ERROR, log_to_driver=False)
    except ConnectionError as error:
        raise SettingsError(f"No Ray cluster answers at {address}: {error}") from error
    try:
        yield
    finally:
        ray.shutdown()


def _distribute(
    engine: Engine, job: Job, blocks: list[pa.Table], cluster: Cluster, for_csv: bool
) -> Iterator[pa.Table]:
    import ray.data

    resource = "GPU" if cluster.gpus else "CPU"
    available = int(ray.cluster_resources().get(resource, 0))
    if not (workers := min(cluster.workers or available, available, len(blocks))):
        raise SettingsError(f"Ray has no {resource} to run a worker on.")
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    context = ray.data.DataContext.get_current()
    context.execution_options.preserve_order = True
    context.enable_progress_bars = False
    settings = {"encoder": engine.workspace.settings.encoder, "device": "cuda" if cluster.gpus else "cpu"}
    results = ray.data.from_arrow(blocks).map_batches(
        _Worker,
        fn_constructor_args=(job, ray.put(_packed(engine)), settings, for_csv),
        batch_size=None,
        batch_format="pyarrow",
        compute=ray.data.ActorPoolStrategy(size=workers),
        num_cpus=1,
        num_gpus=int(cluster.gpus),
    )
    try:
        yield from results.iter_batches(batch_size=None, batch_format="pyarrow")
    except ray.exceptions.RayError as error:
        raise TaxograftError(f"A worker failed, and nothing was written: {error}") from error


def _packed(engine: Engine) -> dict[Path, bytes]:
    """A data folder for the workers: the store as it is now, and the derived files."""
    workspace = engine.workspace
    derived = filter(Path.is_file, workspace.cache.rglob("[!.]*"))
    files = {file.relative_to(workspace.folder): file.read_bytes() for file in derived}
    with TemporaryDirectory() as folder:
        back_up(workspace.database, store := Path(folder) / SQLITE_FILE)
        return files | {Path(SQLITE_FILE): store.read_bytes()}


class _Worker:
    def __init__(self, job: Job, files: Any, settings: dict[str, Any], for_csv: bool) -> None:
        import ray

        self._job, self._for_csv = job, for_csv
        # Ray kills its workers, which could then clean up nothing, and loaded models need their files no more.
        with TemporaryDirectory() as folder:
            for file, data in ray.get(files).items():
                replace_file(folder / file, data)
            self._engine = Engine(folder, Settings(database_url=None, **settings))
            self._engine.refresh()

    def __call__(self, block: pa.Table) -> pa.Table:
        return self._job.table(self._engine, block, self._for_csv)

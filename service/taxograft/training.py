"""Training a model and making it the current one, in this process or in a child, with progress that any can read."""

import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import orjson
from filelock import FileLock, Timeout
from pydantic import TypeAdapter, ValidationError

from taxograft.errors import ConflictError, StoreError
from taxograft.results import TrainingReport, TrainingStatus
from taxograft.workspace import Workspace
from taxograft_models.durable import replace_file
from taxograft_models.errors import ModelError
from taxograft_models.progress import Progress
from taxograft_models.recipe import Recipe, recipe_for

STATUS_SECONDS = 0.5
LOCK_WAIT_SECONDS = 1.0
BUSY = "A model is already being trained for this data folder. Wait until it is done."


class Trainer:
    """One training at a time for each data folder. The lock dies with its process, so a crash leaves none behind."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._lock_file = workspace.folder / "training.lock"
        self._status_file = workspace.folder / "training.json"
        self._child: subprocess.Popen[bytes] | None = None
        self._starting = threading.Lock()

    def train(self, effort: str, force: bool, progress: Progress) -> TrainingReport:
        recipe = recipe_for(effort)
        self._workspace.require_taxonomy()
        with self._alone(), self._published(progress) as published:
            report = self._train(recipe, force, published)
            self._publish(TrainingStatus("finished", report=report))
        return report

    def _train(self, recipe: Recipe, force: bool, progress: Progress) -> TrainingReport:
        from taxograft_models.training import train

        workspace = self._workspace
        head, snapshot = workspace.catch_up(), workspace.snapshot()
        current = None
        if head.model and not force:
            # Training is the remedy for a damaged model.
            with suppress(ModelError):
                current = workspace.bundle(head.model, snapshot.taxonomy)
        training = train(
            snapshot.taxonomy,
            recipe,
            current=current,
            encoder=workspace.settings.encoder,
            cache=workspace.cache,
            device=workspace.device,
            progress=progress,
        )
        if training.better:
            # Proves that the model runs, and spares a running server the encoding.
            workspace.runtime(training.bundle, snapshot.taxonomy, progress)
            workspace.shelf.switch(snapshot.lineage, training.bundle)
        return TrainingReport(training.better, training.validation_mrr, training.current_mrr)

    def start(self, effort: str) -> TrainingStatus:
        """Trains in a child process, which shares neither memory nor the interpreter's lock with requests."""
        recipe_for(effort)
        self._workspace.require_taxonomy()
        options = [f"--data={self._workspace.folder}", f"--effort={effort}"]
        command = [sys.executable, "-P", "-m", "taxograft", "train", *options]
        with self._starting:
            if self._is_running():
                raise ConflictError(BUSY)
            self._publish(status := TrainingStatus("running", "Starting"))
            self._child = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, env=self._workspace.settings.environment()
            )
        return status

    def stop(self) -> None:
        if self._child:
            self._child.terminate()
            self._child.wait()

    def status(self) -> TrainingStatus:
        # Asked first: a training that ends between the two looks has published its result by the second.
        running = self._is_running()
        try:
            status = TypeAdapter(TrainingStatus).validate_json(self._status_file.read_bytes())
        except FileNotFoundError, ValidationError:
            return TrainingStatus()
        if status.state == "running" and not running:
            return TrainingStatus("failed", status.stage, error="Training was interrupted. Start it again.")
        return status

    def _is_running(self) -> bool:
        if self._child and self._child.poll() is None:
            return True
        try:
            with FileLock(self._lock_file, timeout=0.1):
                return False
        except Timeout:
            return True

    @contextmanager
    def _alone(self) -> Iterator[None]:
        try:
            held = FileLock(self._lock_file).acquire(LOCK_WAIT_SECONDS)
        except Timeout:
            raise ConflictError(BUSY) from None
        with held:
            yield

    @contextmanager
    def _published(self, progress: Progress) -> Iterator[Progress]:
        due = 0.0

        def publish(stage: str, done: int, total: int) -> None:
            nonlocal due
            progress(stage, done, total)
            if time.monotonic() >= due:
                due = time.monotonic() + STATUS_SECONDS
                self._publish(TrainingStatus("running", stage, done, total))

        self._publish(TrainingStatus("running", "Starting"))
        try:
            yield publish
        except Exception as error:
            self._publish(TrainingStatus("failed", error=str(error)))
            raise

    def _publish(self, status: TrainingStatus) -> None:
        try:
            replace_file(self._status_file, orjson.dumps(status))
        except OSError as error:
            raise StoreError(f"{self._status_file} cannot be written: {error.strerror}.") from error

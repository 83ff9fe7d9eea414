"""One data folder, open: its log, its models, and the replica that this process keeps in step with them."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from taxograft import metrics
from taxograft.changes import Change, Proposal, Receipt
from taxograft.errors import ConflictError, NotReadyError, StoreError
from taxograft.replica import Models, Replica
from taxograft.settings import Settings
from taxograft.store import ChangeLog, Database, Head, ModelShelf
from taxograft.store.database import SQLITE_FILE
from taxograft_models.progress import Progress, silent
from taxograft_models.taxonomy import Taxonomy

if TYPE_CHECKING:
    from taxograft_models.bundle import Bundle
    from taxograft_models.runtime import Runtime

logger = logging.getLogger(__name__)


class Workspace:
    """Two locks guard the replica. Altering it takes both, so either is enough to read its graph.

    Requests take `_reader`. A writer holds only `_writer` while it waits for the disk, so it does not hold them up.
    """

    def __init__(self, folder: Path, settings: Settings) -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise StoreError(f"{folder} cannot be the data folder: {error.strerror}. Choose another.") from error
        self.folder = folder
        self.settings = settings
        self.cache = folder / "cache"
        url = settings.database_url.get_secret_value() if settings.database_url else None
        self.database = Database(folder / SQLITE_FILE, url)
        self.shelf = ModelShelf(self.database, folder / "models")
        self._is_ahead = False
        self._replica = Replica()
        self._reader = threading.RLock()
        self._writer = threading.RLock()
        self._loader = threading.Lock()
        self.catch_up()

    @property
    def is_empty(self) -> bool:
        return not self._replica.revision

    @property
    def is_ready(self) -> bool:
        """Whether models are loaded. Takes no lock, so that a probe is answered under any load."""
        return self._replica.models is not None

    @property
    def device(self) -> str:
        from taxograft_models.devices import resolve_device

        return resolve_device(self.settings.device)

    @contextmanager
    def reading(self) -> Iterator[Replica]:
        with self._reader:
            yield self._replica

    def snapshot(self) -> Replica:
        """A private copy of the latest revision."""
        with self._writer:
            self.catch_up()
            return self._replica.copy()

    def require_taxonomy(self) -> None:
        if self.is_empty:
            raise NotReadyError(f"{self.folder} holds no taxonomy yet. Import one with `taxograft import FILE`.")

    def catch_up(self) -> Head:
        """Takes in what other processes have logged."""
        with self._writer, self.database.reading() as log:
            return self._follow(log)

    def _follow(self, log: ChangeLog) -> Head:
        head = log.head()
        # Remembered, because a log that grows again gives the lost revisions' numbers to other changes.
        self._is_ahead |= head.revision < self._replica.revision
        if self._is_ahead:
            raise StoreError(
                f"The store at {self.database.place} has gone back from revision {self._replica.revision}, "
                "as after a restore. Restart this process."
            )
        if head.revision > self._replica.revision:
            self._apply(log.changes(self._replica.revision, head.revision))
        return head

    def commit(
        self,
        propose: Callable[[Replica, ChangeLog], Proposal | None],
        base_revision: int | None = None,
        receipt: Receipt | None = None,
    ) -> Change | None:
        """Logs what `propose` makes of the latest revision, while every other writer waits."""
        with self._writer, metrics.COMMIT_SECONDS.time():
            replica = self._replica
            with self.database.writing() as log:
                self._follow(log)
                if receipt and (earlier := log.answered(receipt)):
                    return earlier
                if base_revision not in (None, replica.revision):
                    raise ConflictError(
                        f"base_revision is {base_revision}, but the taxonomy is at revision {replica.revision}. "
                        "Look at what has changed, then send it again."
                    )
                if not (proposal := propose(replica, log)):
                    return None
                change = proposal.after(replica.revision, replica.lineage)
                log.append(change, proposal.source, proposal.receipt)
            self._apply([change])
            return change

    def commit_prepared(self, proposal: Proposal, prepared: Replica) -> bool:
        """For a large change: `prepared` is a snapshot with `proposal` applied and its models loaded, and takes over.

        Does nothing, and says so, if another change has come first.
        """
        with self._writer:
            with self.database.writing() as log:
                head = self._follow(log)
                if head.revision + 1 != prepared.revision:
                    return False
                log.append(proposal.after(head.revision, head.lineage), proposal.source, proposal.receipt)
            self._switch(prepared)
            return True

    def _apply(self, changes: list[Change]) -> None:
        if changes:
            with self._reader:
                self._replica.apply(changes)
                self._switch(self._replica)

    def _switch(self, replica: Replica) -> None:
        with self._reader:
            self._replica = replica
        metrics.REVISION.set(replica.revision)
        metrics.CONCEPTS.set(len(replica.taxonomy))

    def bundle(self, name: str | None, taxonomy: Taxonomy) -> Bundle:
        """The trained model of that name, or else the starter."""
        from taxograft_models.bundle import Bundle

        return self.shelf.load(name) if name else Bundle.starter(taxonomy, self.settings.encoder)

    def runtime(self, bundle: Bundle, taxonomy: Taxonomy, progress: Progress) -> Runtime:
        """Also leaves the vectors in the cache, where any process that loads the same model finds them."""
        from taxograft_models.runtime import Runtime

        return Runtime(bundle, taxonomy, cache=self.cache, device=self.device, progress=progress)

    def equip(self, snapshot: Replica, model: str | None, progress: Progress) -> None:
        bundle = self.bundle(model, snapshot.taxonomy)
        snapshot.models = Models(model, bundle, self.runtime(bundle, snapshot.taxonomy, progress))

    def lacks_models(self, head: Head) -> bool:
        with self._writer:
            models = self._replica.models
        return head.revision > 0 and (models is None or models.name != head.model)

    def load_models(self, progress: Progress = silent) -> None:
        """Makes the current model the one in use. Requests and commits go on with the old one meanwhile."""
        with self._loader:
            while self.lacks_models(head := self.catch_up()):
                fresh = self.snapshot()
                self.equip(fresh, head.model, progress)
                with self._writer, self.database.reading() as log:
                    fresh.apply(log.changes(fresh.revision, self._replica.revision))
                    self._switch(fresh)
                logger.info("Model loaded", extra={"model": head.model or "starter", "revision": fresh.revision})
        self.require_taxonomy()

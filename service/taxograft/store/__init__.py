"""What survives a restart, all in SQL: the change log, trained models and the review queue."""

from taxograft.store.database import Database
from taxograft.store.log import ChangeLog, Head
from taxograft.store.queue import QueueTable
from taxograft.store.shelf import ModelShelf

__all__ = ["ChangeLog", "Database", "Head", "ModelShelf", "QueueTable"]

"""What survives a restart: the change log and the review queue in SQL, and trained models in the data folder."""

from taxograft.store.database import Database
from taxograft.store.log import ChangeLog, Head
from taxograft.store.queue import QueueTable
from taxograft.store.shelf import ModelShelf

__all__ = ["ChangeLog", "Database", "Head", "ModelShelf", "QueueTable"]

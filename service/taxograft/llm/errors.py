"""Why the LLM was of no help. No message quotes a server's words, since they may repeat the key."""

from taxograft.errors import NotReadyError, StoreError


class LlmError(NotReadyError):
    """The LLM gave no usable answer."""


class OutageError(LlmError):
    """The server is out of reach, too slow or too busy, or turns the request away."""


class ReplyError(LlmError):
    """The server answered, and the answer failed a check."""

    def __init__(self, fault: str) -> None:
        super().__init__(f"The LLM's reply {fault}.")


class CacheError(StoreError):
    """The cache of descriptions cannot be read or written."""

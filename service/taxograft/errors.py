"""Why the engine refuses. Each message names the thing at fault and the remedy."""

from taxograft_models.errors import TaxograftError


class InputError(TaxograftError):
    """A value is malformed, or past a limit."""


class TooLargeError(InputError):
    """A body or a file is past its size limit."""


class NotFoundError(TaxograftError):
    """The concept or revision that was asked for does not exist."""


class ConflictError(TaxograftError):
    """The request is well formed, but at odds with the taxonomy as it now is."""


class NotReadyError(TaxograftError):
    """There is no taxonomy yet, or its models are still loading."""


class OverloadedError(TaxograftError):
    """Too much work is waiting. The same request will succeed later."""


class StoreError(TaxograftError):
    """The data folder or the database cannot be read or written."""


class SettingsError(TaxograftError):
    """A setting is malformed or unsafe."""

"""The root of every error that Taxograft raises on purpose."""


class TaxograftError(Exception):
    """Its message is written for the user: it names the thing at fault and the remedy."""


class ModelError(TaxograftError):
    """An encoder, a model bundle or a device cannot be used."""

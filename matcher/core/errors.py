"""Errors that the user can remedy. Their messages say how."""


class OfferMatchError(Exception):
    """The base of every error that offermatch raises on purpose."""


class InputError(OfferMatchError, ValueError):
    """A file, record or setting cannot be used as it is."""


class ModelError(OfferMatchError):
    """A model directory is missing, damaged or too new, or cannot be written."""


class ModelVersionError(ModelError):
    """The model is sound, but needs a newer offermatch or a newer SQLite."""


class ModelBusyError(ModelError):
    """Another process kept the model locked for too long. Trying again may work."""

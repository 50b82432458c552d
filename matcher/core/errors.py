"""Errors that the user can remedy. Their messages say how."""

from pathlib import Path
from typing import NamedTuple


class Remedy(NamedTuple):
    """Advice that names an option or a command, and what to say instead to someone who has only the review page."""

    command_line: str = ""
    plain: str = ""


FREE_SPACE = Remedy("Free some space, or set TMPDIR to a folder that has it.", "Free some space on the server.")


class OfferMatchError(Exception):
    """The base of every error that offermatch raises on purpose.

    The message is `path`, `problem` and `remedy` in a row. `plain` says the same without commands and paths.
    """

    def __init__(self, problem: str = "", remedy: Remedy | None = None, *, path: Path | str = "") -> None:
        advice, name = remedy or Remedy(), self._plain_name(Path(path)) if path else ""
        super().__init__(" ".join(filter(None, (str(path), problem, advice.command_line))))
        self.plain = " ".join(filter(None, (name, problem, advice.plain)))

    def _plain_name(self, path: Path) -> str:
        return path.name


class InputError(OfferMatchError, ValueError):
    """A file, record or setting cannot be used as it is."""


class JudgeError(OfferMatchError):
    """A language model's address, key or name is wrong."""


class ModelError(OfferMatchError):
    """A model directory is missing, damaged or too new, or cannot be written."""

    def _plain_name(self, path: Path) -> str:
        return "The model"


class ModelVersionError(ModelError):
    """The model is sound, but needs a newer offermatch or a newer SQLite."""


class ModelBusyError(ModelError):
    """Another process kept the model locked for too long. Trying again may work."""

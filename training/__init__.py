"""From a catalog, and confirmed matches if there are any, to a Matcher."""

from offermatch.training.config import TrainingConfig
from offermatch.training.entry import train

__all__ = ["TrainingConfig", "train"]

"""From a catalog, and confirmed matches if there are any, to a Matcher."""

from typing import TYPE_CHECKING, Any

from offermatch.runtime.optional import require
from offermatch.training.config import TrainingConfig

if TYPE_CHECKING:
    from offermatch.training.entry import train

__all__ = ["TrainingConfig", "train"]

_NEEDED = ("torch", "transformers", "sentence_transformers", "datasets", "lightgbm", "onnx", "onnxscript")


def check_installed() -> None:
    require(
        "Training", *_NEEDED, remedy="Train where offermatch was installed with `pip install .`, and copy the model."
    )


def __getattr__(name: str) -> Any:
    if name == "train":  # imported late, so that an install for serving alone can still evaluate
        check_installed()
        from offermatch.training.entry import train

        return train
    raise AttributeError(f"module 'offermatch.training' has no attribute {name!r}")

"""Models from a hub or a folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from tokenizers import Tokenizer
from transformers import AutoModel, AutoTokenizer
from transformers.utils import logging

from offermatch.core.errors import InputError


def load_pretrained(name: str) -> tuple[Any, Any]:
    """The model and its tokenizer."""
    try:
        with no_progress_bars():
            return AutoModel.from_pretrained(name, dtype=torch.float32), AutoTokenizer.from_pretrained(name)
    except (OSError, ValueError) as error:
        raise InputError(
            f"The base model '{name}' cannot be loaded: {str(error).splitlines()[0]} "
            "Give a folder or the name of a model on huggingface.co."
        ) from error


def truncating(tokenizer: Tokenizer, length: int) -> Tokenizer:
    """A copy that cuts at `length` and never pads."""
    copy = Tokenizer.from_str(tokenizer.to_str())
    copy.enable_truncation(length)
    copy.no_padding()
    return copy


@contextmanager
def no_progress_bars() -> Iterator[None]:
    enabled = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        if enabled:
            logging.enable_progress_bar()

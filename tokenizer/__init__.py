"""Text normalisation and the BPE tokenizer."""

from offermatch.tokenizer.bpe import train_bpe
from offermatch.tokenizer.normalize import fold

__all__ = ["fold", "train_bpe"]

"""A byte-level BPE, trained on the user's own offers and products."""

import math
from collections.abc import Sequence

from tokenizers import Regex, Tokenizer, models, pre_tokenizers, processors, trainers

from offermatch.tokenizer.normalize import normalizer

SPECIAL_TOKENS = {"pad_token": "[PAD]", "cls_token": "[CLS]", "mask_token": "[MASK]"}
SMALLEST_VOCABULARY = 2_000
LARGEST_VOCABULARY = 30_000

# Letters and digits split apart and separators vanish, so WMX-8140W and wmx 8140 w give the same tokens.
_PIECE = r"[\p{L}\p{M}]+|\p{N}+|\+"


def vocabulary_size(texts: Sequence[str]) -> int:
    """Grows with the root of the corpus. In a larger vocabulary a whole model code is one rare, unlearned token."""
    characters = sum(map(len, texts))
    # Each character outside ASCII needs up to two merges before it is even one token.
    alphabet = sum(not character.isascii() for character in set().union(*texts))
    return min(max(round(1.5 * math.sqrt(characters)), SMALLEST_VOCABULARY) + 2 * alphabet, LARGEST_VOCABULARY)


def train_bpe(texts: Sequence[str], size: int | None = None) -> Tokenizer:
    """Every byte is in the alphabet, so no script gives an unknown token."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.normalizer = normalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(_PIECE), behavior="removed", invert=True),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    trainer = trainers.BpeTrainer(
        vocab_size=size or vocabulary_size(texts),
        min_frequency=2,
        special_tokens=list(SPECIAL_TOKENS.values()),
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(texts, trainer)
    start = SPECIAL_TOKENS["cls_token"]
    tokenizer.post_processor = processors.TemplateProcessing(
        single=f"{start} $A", special_tokens=[(start, tokenizer.token_to_id(start))]
    )
    return tokenizer

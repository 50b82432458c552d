"""Whole words and letter trigrams as tokens, for the encoders that are defined on them."""

from collections.abc import Sequence

import regex
from tokenizers import Regex, Tokenizer, models, pre_tokenizers, processors, trainers

from offermatch.tokenizer.normalize import fold, normalizer
from offermatch.tokenizer.scripts import UNSPACED

UNKNOWN, START = "[UNK]", "[CLS]"
_LARGEST_VOCABULARY = 50_000
# In a script without spaces, each character counts as a word.
_WORD = rf"[{UNSPACED}]|(?:(?![{UNSPACED}])[\p{{L}}\p{{M}}])+|\p{{N}}+"
_WHOLE_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")


def train_words(texts: Sequence[str], size: int | None = None) -> Tokenizer:
    tokenizer = Tokenizer(models.WordLevel(unk_token=UNKNOWN))
    tokenizer.normalizer = normalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(_WORD), behavior="removed", invert=True)
    return _trained(tokenizer, texts, size)


def letter_trigrams(text: str) -> str:
    """For "mug", "#mu mug ug#"."""
    words = (f"#{word}#" for word in _WHOLE_WORD.findall(fold(text)))
    return " ".join(word[start : start + 3] for word in words for start in range(len(word) - 2))


def train_trigrams(texts: Sequence[str], size: int | None = None) -> Tokenizer:
    """`texts` come from `letter_trigrams`."""
    tokenizer = Tokenizer(models.WordLevel(unk_token=UNKNOWN))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    return _trained(tokenizer, texts, size)


def _trained(tokenizer: Tokenizer, texts: Sequence[str], size: int | None) -> Tokenizer:
    """Every text begins with a start token, so that none is empty."""
    trainer = trainers.WordLevelTrainer(
        vocab_size=size or _LARGEST_VOCABULARY, special_tokens=[UNKNOWN, START], show_progress=False
    )
    tokenizer.train_from_iterator(texts, trainer)
    tokenizer.post_processor = processors.TemplateProcessing(
        single=f"{START} $A", special_tokens=[(START, tokenizer.token_to_id(START))]
    )
    return tokenizer

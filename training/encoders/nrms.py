"""NRMS (Wu et al. 2019): multi-head self-attention over the title's words, then additive attention."""

from collections.abc import Sequence
from typing import Self

from torch import Tensor

from offermatch.core.records import Record
from offermatch.model.encoding.inputs import PADDING, Inputs
from offermatch.training.config import TrainingConfig
from offermatch.training.encoders.layers import (
    AdditiveAttention,
    OfferPooling,
    SelfAttention,
    WordVectors,
    word_vectors,
)
from offermatch.training.encoders.network import Network
from offermatch.training.losses import Contrast, softmax_loss


class Nrms(Network):
    defaults = {"learning_rate": 3e-3, "mining": "category-random", "temperature": 0.1}

    def __init__(self, inputs: Inputs, words: WordVectors, config: TrainingConfig) -> None:
        super().__init__(inputs, config)
        size, heads = config.hidden_size, config.attention_heads
        self.words, self.self_attention, self.attention = words, SelfAttention(size, heads), AdditiveAttention(size)
        self.pooling = OfferPooling(size, SelfAttention(size, heads))

    @classmethod
    def create(cls, corpus: Sequence[Record], config: TrainingConfig) -> Self:
        tokenizer, words = word_vectors(corpus, config, config.descriptions)
        return cls(Inputs(tokenizer, "sequence", config.descriptions), words, config)

    def vectors(self, ids: Tensor) -> Tensor:
        present = ids != PADDING
        return self.attention(self.self_attention(self.words(ids), present), present)

    def loss(self, contrast: Contrast) -> Tensor:
        return softmax_loss(contrast, self.config.temperature or 1)

"""DSSM (Huang et al. 2013): counts of letter trigrams through three tanh layers."""

from collections.abc import Sequence
from typing import Self

from torch import Tensor, nn

from offermatch.core.records import Record
from offermatch.model.encoding.inputs import Inputs, encoded_text
from offermatch.tokenizer.words import train_trigrams
from offermatch.training.config import TrainingConfig
from offermatch.training.encoders.layers import random_vectors
from offermatch.training.encoders.network import Network
from offermatch.training.encoders.pretrained import truncating
from offermatch.training.losses import Contrast, softmax_loss

_TRIGRAMS_A_TOKEN = 4


class Dssm(Network):
    defaults = {"learning_rate": 1e-3, "mining": "category-random", "temperature": 0.1}

    def __init__(self, inputs: Inputs, config: TrainingConfig) -> None:
        super().__init__(inputs, config)
        size = config.hidden_size
        self.trigrams = random_vectors(inputs.tokenizer, size)  # their sum is the first layer applied to the counts
        self.layers = nn.Sequential(nn.Tanh(), _dense(size), nn.Tanh(), _dense(size), nn.Tanh())

    @classmethod
    def create(cls, corpus: Sequence[Record], config: TrainingConfig) -> Self:
        texts = [encoded_text(record, "trigrams", config.descriptions) for record in corpus]
        tokenizer = truncating(train_trigrams(texts, config.vocabulary_size), _TRIGRAMS_A_TOKEN * config.max_tokens)
        return cls(Inputs(tokenizer, "trigrams", config.descriptions), config)

    def vectors(self, ids: Tensor) -> Tensor:
        return self.layers(self.trigrams(ids).sum(1))

    def loss(self, contrast: Contrast) -> Tensor:
        return softmax_loss(contrast, self.config.temperature or 1)


def _dense(size: int) -> nn.Linear:
    layer = nn.Linear(size, size)
    nn.init.orthogonal_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer

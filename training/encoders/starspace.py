"""StarSpace, the eComBERT paper's baseline: summed word vectors under a margin ranking loss."""

from collections.abc import Sequence
from typing import Self

from torch import Tensor

from offermatch.core.records import Record
from offermatch.model.encoding.inputs import Inputs
from offermatch.training.config import TrainingConfig
from offermatch.training.encoders.layers import WordVectors, word_vectors
from offermatch.training.encoders.network import Network
from offermatch.training.losses import Contrast, margin_ranking_loss


class StarSpace(Network):
    defaults = {"learning_rate": 3e-3, "mining": "category-random", "margin": 0.4}

    def __init__(self, inputs: Inputs, words: WordVectors, config: TrainingConfig) -> None:
        super().__init__(inputs, config)
        self.words = words

    @classmethod
    def create(cls, corpus: Sequence[Record], config: TrainingConfig) -> Self:
        tokenizer, words = word_vectors(corpus, config, config.descriptions)
        return cls(Inputs(tokenizer, "sequence", config.descriptions), words, config)

    def vectors(self, ids: Tensor) -> Tensor:
        return self.words(ids).sum(1)

    def loss(self, contrast: Contrast) -> Tensor:
        return margin_ranking_loss(contrast, self.config.margin or 0)

"""The denoising autoencoder of Okura et al. (2016). It learns from categories, and needs no matches."""

from collections.abc import Sequence
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from offermatch.core.records import Record
from offermatch.model.encoding.inputs import PADDING, Inputs
from offermatch.training.config import TrainingConfig
from offermatch.training.encoders.layers import WordVectors, word_vectors
from offermatch.training.encoders.network import Network, Tokens
from offermatch.training.losses import category_losses


class DenoisingAutoencoder(Network):
    defaults = {"learning_rate": 3e-2}

    def __init__(self, inputs: Inputs, words: WordVectors, config: TrainingConfig) -> None:
        super().__init__(inputs, config)
        self.words = words
        self.bias = nn.Parameter(torch.zeros(config.hidden_size))
        # The decoder shares the encoder's weights, and starts out knowing that most words are absent.
        self.word_bias = nn.Parameter(torch.logit(torch.full([len(words.weight)], min(10 / len(words.weight), 0.5))))

    @classmethod
    def create(cls, corpus: Sequence[Record], config: TrainingConfig) -> Self:
        tokenizer, words = word_vectors(corpus, config, config.descriptions)
        return cls(Inputs(tokenizer, "set", config.descriptions), words, config)

    def vectors(self, ids: Tensor) -> Tensor:
        return torch.sigmoid(self.words(ids).sum(1) + self.bias) - torch.sigmoid(self.bias)

    def denoising_losses(self, tokens: Tokens, categories: Tensor) -> tuple[Tensor, Tensor]:
        """Of reconstruction, and of the triplets by category. A negative category is an unknown one."""
        ids = self.padded(tokens)
        hidden = self.vectors(ids.masked_fill(torch.rand(ids.shape, device=ids.device) < self.config.noise, PADDING))
        logits = functional.linear(hidden, self.words.weight, self.word_bias)
        counts = torch.zeros_like(logits).scatter_add_(1, ids.clamp(min=0), (ids != PADDING).float())
        reconstruction = functional.binary_cross_entropy_with_logits(logits, counts, reduction="sum") / len(ids)
        triplets = category_losses(hidden, categories)
        return reconstruction, triplets.sum() / max(len(triplets), 1)

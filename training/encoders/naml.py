"""NAML (Wu et al. 2019): attention over the title, the description and the category as separate views."""

from collections.abc import Sequence
from typing import Self

import torch
from torch import Tensor, nn

from offermatch.core.records import Record
from offermatch.model.encoding.inputs import PADDING, VIEW_TOKENS, Inputs
from offermatch.training.config import TrainingConfig
from offermatch.training.encoders.layers import AdditiveAttention, OfferPooling, WordVectors, word_vectors
from offermatch.training.encoders.network import Network
from offermatch.training.losses import Contrast, softmax_loss

_CATEGORY_SIZE = 32


class _TextView(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.convolution, self.attention = nn.Conv1d(size, size, 3, padding=1), AdditiveAttention(size)

    def forward(self, words: Tensor, present: Tensor) -> Tensor:
        return self.attention(self.convolution(words.transpose(1, 2)).relu().transpose(1, 2), present)


class Naml(Network):
    defaults = {"learning_rate": 3e-3, "mining": "category-random", "temperature": 0.05}

    def __init__(self, inputs: Inputs, words: WordVectors, config: TrainingConfig) -> None:
        super().__init__(inputs, config)
        size = config.hidden_size
        self.words, self.title, self.description = words, _TextView(size), _TextView(size)
        categories = nn.Embedding(len(inputs.categories) + 1, _CATEGORY_SIZE)
        nn.init.normal_(categories.weight, std=0.02)  # so that a category does not start out drowning the title
        self.category = nn.Sequential(categories, nn.Linear(_CATEGORY_SIZE, size, bias=False), nn.ReLU())
        self.views, self.pooling = AdditiveAttention(size), OfferPooling(size)

    @classmethod
    def create(cls, corpus: Sequence[Record], config: TrainingConfig) -> Self:
        tokenizer, words = word_vectors(corpus, config, descriptions=True)
        names = sorted({record.category.casefold() for record in corpus} - {""})
        return cls(Inputs(tokenizer, "views", True, {name: n for n, name in enumerate(names, 1)}), words, config)

    def vectors(self, ids: Tensor) -> Tensor:
        category, title, description = ids[:, 0], ids[:, 1 : 1 + VIEW_TOKENS], ids[:, 1 + VIEW_TOKENS :]
        views = [
            self.title(self.words(title), title != PADDING),
            self.description(self.words(description), description != PADDING),
            self.category(category),
        ]
        return self.views(torch.stack(views, 1), torch.ones_like(ids[:, :3], dtype=torch.bool))

    def loss(self, contrast: Contrast) -> Tensor:
        return softmax_loss(contrast, self.config.temperature or 1)

"""Parts that several encoders share."""

from collections.abc import Sequence

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from offermatch.core.records import Record
from offermatch.model.encoding.inputs import PADDING, encoded_text
from offermatch.tokenizer.words import train_words
from offermatch.training.config import TrainingConfig
from offermatch.training.encoders.pretrained import load_pretrained, truncating

_MASKED = -1e4


class WordVectors(nn.Embedding):
    """PADDING has the vector zero."""

    def forward(self, ids: Tensor) -> Tensor:
        return super().forward(ids.clamp(min=0)) * (ids != PADDING)[..., None]


def word_vectors(corpus: Sequence[Record], config: TrainingConfig, descriptions: bool) -> tuple[Tokenizer, WordVectors]:
    """Random vectors for the corpus's words, or those of the `base` model for its own tokens."""
    if not config.base:
        texts = [encoded_text(record, "sequence", descriptions) for record in corpus]
        tokenizer = truncating(train_words(texts, config.vocabulary_size), config.max_tokens)
        return tokenizer, random_vectors(tokenizer, config.hidden_size)
    model, pretrained = load_pretrained(config.base)
    weights = model.get_input_embeddings().weight.detach()
    weights = weights - weights.mean(0)
    kept = torch.linalg.svd(weights, full_matrices=False).Vh[: config.hidden_size]
    weights = functional.pad(weights @ kept.T, (0, config.hidden_size - len(kept)))
    vectors = WordVectors.from_pretrained(weights / weights.norm(dim=1).mean(), freeze=False)
    return truncating(pretrained.backend_tokenizer, config.max_tokens), vectors


def random_vectors(tokenizer: Tokenizer, size: int) -> WordVectors:
    vectors = WordVectors(tokenizer.get_vocab_size(), size)
    nn.init.normal_(vectors.weight, std=size**-0.5)
    return vectors


class AdditiveAttention(nn.Module):
    """A weighted mean of the present states, by softmax(q · tanh(W state + b))."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.score = nn.Sequential(nn.Linear(size, size // 2), nn.Tanh(), nn.Linear(size // 2, 1, bias=False))

    def forward(self, states: Tensor, present: Tensor) -> Tensor:
        weights = self.score(states).masked_fill(~present[..., None], _MASKED).softmax(1)
        return (weights * states).sum(1)


class SelfAttention(nn.Module):
    """Multi-head, and added to its input: without that, what tells one rare word from another is averaged away."""

    def __init__(self, size: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.projection = nn.Linear(size, 3 * size, bias=False)

    def forward(self, states: Tensor, present: Tensor) -> Tensor:
        queries, keys, values = self.projection(states).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        scores = queries @ keys.transpose(2, 3) * queries.shape[3] ** -0.5
        weights = scores.masked_fill(~present[:, None, None], _MASKED).softmax(3)
        return states + (weights @ values).transpose(1, 2).flatten(2)


class OfferPooling(nn.Module):
    """The second encoder of NAML and NRMS. A row of zeros stands for no offer."""

    def __init__(self, size: int, self_attention: SelfAttention | None = None) -> None:
        super().__init__()
        self.self_attention, self.attention = self_attention, AdditiveAttention(size)

    def forward(self, vectors: Tensor) -> Tensor:
        present = vectors.abs().sum(2) > 0
        states = self.self_attention(vectors, present) if self.self_attention else vectors
        return functional.normalize(self.attention(states, present))

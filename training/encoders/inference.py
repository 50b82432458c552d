"""A trained BERT as matching runs it: from rows of token ids, all of one length, to the states of its last layer."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import BertModel


def last_layer(bert: Any) -> nn.Module:
    """Tables would save a deeper network little, and take three times the room of its words."""
    return _Tabled(bert) if type(bert) is BertModel and bert.config.num_hidden_layers == 1 else _Whole(bert)


class _Whole(nn.Module):
    def __init__(self, bert: Any) -> None:
        super().__init__()
        self.bert = bert

    def forward(self, ids: Tensor) -> Tensor:
        return self.bert(input_ids=ids).last_hidden_state


class _Tabled(nn.Module):
    """One layer, with half of its arithmetic done in advance.

    But for the divisor of the layer norm, the queries, keys and values are linear in a word's vector and in a
    position's. So each word and each position has its share of them in a table.
    """

    @torch.no_grad()
    def __init__(self, bert: Any) -> None:
        super().__init__()
        embeddings, [self.layer], self.heads = bert.embeddings, bert.encoder.layer, bert.config.num_attention_heads
        attention, self.norm = self.layer.attention.self, embeddings.LayerNorm
        parts = attention.query, attention.key, attention.value
        weight, bias = (torch.cat([getattr(part, name) for part in parts]) for name in ("weight", "bias"))
        words = embeddings.word_embeddings.weight + embeddings.token_type_embeddings.weight[0]
        centred = [table - table.mean(1, keepdim=True) for table in (words, embeddings.position_embeddings.weight)]
        self.words, self.positions = map(nn.Parameter, centred)
        self.of_words, self.of_positions = (nn.Parameter(table * self.norm.weight @ weight.T) for table in centred)
        self.bias, self.scale = nn.Parameter(weight @ self.norm.bias + bias), attention.attention_head_size**-0.5

    def forward(self, ids: Tensor) -> Tensor:
        length = ids.shape[1]
        embedded = nn.functional.embedding(ids, self.words) + self.positions[:length]
        factors = ((embedded * embedded).mean(2, keepdim=True) + self.norm.eps).rsqrt()
        shares = nn.functional.embedding(ids, self.of_words) + self.of_positions[:length]
        by_head = (shares * factors + self.bias).unflatten(2, (3 * self.heads, -1)).transpose(1, 2)
        queries, keys, values = by_head.split(self.heads, 1)
        attended = (queries @ keys.transpose(2, 3) * self.scale).softmax(3) @ values
        states = self.layer.attention.output(attended.transpose(1, 2).flatten(2), self.norm(embedded))
        return self.layer.feed_forward_chunk(states)

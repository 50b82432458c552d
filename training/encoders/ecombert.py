"""eComBERT: one BERT for offers and products, mean pooling, one linear layer."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

from offermatch.core.records import Record
from offermatch.model.encoding.inputs import PADDING, Inputs, encoded_text
from offermatch.tokenizer.bpe import SPECIAL_TOKENS, train_bpe
from offermatch.training.config import TrainingConfig
from offermatch.training.encoders.inference import last_layer
from offermatch.training.encoders.network import Network
from offermatch.training.encoders.pretrained import load_pretrained, no_progress_bars, truncating
from offermatch.training.losses import Contrast, in_batch_losses, mined_losses


class EComBert(Network):
    defaults = {"learning_rate": 2e-3, "mining": "category-hard", "margin": 0.25}

    def __init__(self, bert: Any, tokenizer: Any, config: TrainingConfig) -> None:
        backend = truncating(tokenizer.backend_tokenizer, config.max_tokens)
        super().__init__(Inputs(backend, "sequence", config.descriptions), config)
        self.bert = bert
        self.tokenizer = tokenizer
        self.projection = nn.Linear(bert.config.hidden_size, config.output_size)
        # An orthogonal start keeps the angles of a pretrained model.
        nn.init.orthogonal_(self.projection.weight)
        nn.init.zeros_(self.projection.bias)

    @classmethod
    def create(cls, corpus: Sequence[Record], config: TrainingConfig) -> Self:
        if config.base:
            return cls(*load_pretrained(config.base), config)
        texts = [encoded_text(record, "sequence", config.descriptions) for record in corpus]
        return cls(*_untrained(texts, config), config)

    def states(self, ids: Tensor) -> Tensor:
        """The last layer."""
        real = ids != PADDING
        ids = ids.where(real, self.tokenizer.pad_token_id or 0)
        return self.bert(input_ids=ids, attention_mask=real).last_hidden_state

    def vectors(self, ids: Tensor) -> Tensor:
        real = (ids != PADDING)[..., None]
        return self.projection((self.states(ids) * real).sum(1) / real.sum(1))

    def loss(self, contrast: Contrast) -> Tensor:
        losses = mined_losses(contrast, self.config.margin or 0)
        if self.config.in_batch_negatives:
            losses = losses + in_batch_losses(contrast, self.config.margin or 0)
        return losses.mean()

    @torch.no_grad()
    def basis(self) -> Tensor:
        """At most one column more than the hidden size: the same cosines, in far fewer numbers."""
        return torch.linalg.qr(torch.column_stack([self.projection.weight, self.projection.bias])).Q

    def compact(self) -> nn.Module:
        return _CompactEComBert(self)

    def save(self, folder: Path) -> None:
        """Write a folder that `SentenceTransformer(folder)` loads."""
        from sentence_transformers import SentenceTransformer
        from sentence_transformers.sentence_transformer.modules import Dense, Normalize, Pooling, Transformer

        with tempfile.TemporaryDirectory() as parts, no_progress_bars():
            self.bert.save_pretrained(parts)
            self.tokenizer.save_pretrained(parts)
            size_in, size_out = self.projection.in_features, self.projection.out_features
            dense = Dense(size_in, size_out, activation_function=nn.Identity())
            dense.linear.load_state_dict(self.projection.state_dict())
            bert = Transformer(parts, max_seq_length=self.config.max_tokens)
            modules = [bert, Pooling(size_in, "mean"), dense, Normalize()]
            SentenceTransformer(modules=modules, device="cpu").save(str(folder), create_model_card=False)


class _CompactEComBert(nn.Module):
    """Takes texts of one length, so it needs no mask, and gives vectors in the small basis."""

    def __init__(self, encoder: EComBert) -> None:
        super().__init__()
        self.states, basis = last_layer(encoder.bert), encoder.basis()
        self.weight = nn.Parameter(basis.T @ encoder.projection.weight.detach())
        self.bias = nn.Parameter(basis.T @ encoder.projection.bias.detach())

    def forward(self, ids: Tensor) -> Tensor:
        return functional.normalize(functional.linear(self.states(ids).mean(1), self.weight, self.bias))


def _untrained(texts: Sequence[str], config: TrainingConfig) -> tuple[Any, Any]:
    bpe = train_bpe(texts, config.vocabulary_size)
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=bpe, model_max_length=config.max_tokens, **SPECIAL_TOKENS)
    bert = BertModel(
        BertConfig(
            vocab_size=bpe.get_vocab_size(),
            hidden_size=config.hidden_size,
            num_hidden_layers=config.layers,
            num_attention_heads=config.attention_heads,
            intermediate_size=config.feed_forward_size,
            max_position_embeddings=config.max_tokens,
            hidden_dropout_prob=config.dropout,
            attention_probs_dropout_prob=config.dropout,
            pad_token_id=tokenizer.pad_token_id,
        )
    )
    # With words louder than positions, the untrained model is already a fair bag of tokens.
    nn.init.normal_(bert.embeddings.word_embeddings.weight, std=0.1)
    return bert, tokenizer

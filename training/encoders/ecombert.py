"""eComBERT: one BERT for offers and products, mean pooling, one linear layer."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer, BertConfig, BertModel, PreTrainedTokenizerFast
from transformers.utils import logging

from offermatch.errors import InputError
from offermatch.tokenizer.bpe import SPECIAL_TOKENS, train_bpe
from offermatch.training.config import TrainingConfig

Tokens = Sequence[Sequence[int]]


class EComBert(nn.Module):
    def __init__(self, bert: Any, tokenizer: Any, config: TrainingConfig) -> None:
        super().__init__()
        self.bert = bert
        self.tokenizer = tokenizer
        self.max_tokens = config.max_tokens
        self.projection = nn.Linear(bert.config.hidden_size, config.output_size)
        # An orthogonal start keeps the angles of a pretrained model.
        nn.init.orthogonal_(self.projection.weight)
        nn.init.zeros_(self.projection.bias)

    @classmethod
    def create(cls, texts: Sequence[str], config: TrainingConfig) -> Self:
        torch.manual_seed(config.seed)
        return cls(*(_pretrained(config.base) if config.base else _untrained(texts, config)), config)

    @property
    def device(self) -> torch.device:
        return self.projection.weight.device

    def backend(self) -> Tokenizer:
        """The tokenizer as matching runs it."""
        backend = self.tokenizer.backend_tokenizer
        backend.enable_truncation(self.max_tokens)
        backend.no_padding()
        return backend

    def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        return [encoding.ids for encoding in self.backend().encode_batch_fast(list(texts))]

    def padded(self, tokens: Tokens) -> tuple[Tensor, Tensor]:
        """Token ids and the mask of the real ones."""
        lengths = np.array([len(row) for row in tokens])
        mask = np.arange(lengths.max()) < lengths[:, None]
        ids = np.full(mask.shape, self.tokenizer.pad_token_id or 0)
        ids[mask] = np.concatenate(tokens)
        return torch.from_numpy(ids).to(self.device), torch.from_numpy(mask).to(self.device)

    def forward(self, tokens: Tokens, chunk: int = 43) -> Tensor:
        """Unit vectors. Texts of like length run together, since padding would double the work."""
        order = np.argsort([len(row) for row in tokens], kind="stable")
        pooled = []
        for start in range(0, len(order), chunk):
            ids, mask = self.padded([tokens[row] for row in order[start : start + chunk]])
            states = self.bert(input_ids=ids, attention_mask=mask).last_hidden_state
            pooled.append((states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True))
        return functional.normalize(self.projection(torch.cat(pooled)[np.argsort(order)]))

    @torch.no_grad()
    def basis(self) -> Tensor:
        """Orthonormal columns that span every output: at most one more than the hidden size."""
        return torch.linalg.qr(torch.column_stack([self.projection.weight, self.projection.bias])).Q

    @torch.no_grad()
    def embed(self, tokens: Tokens) -> Tensor:
        """Vectors in `basis()`: the same cosines as `forward`, in far fewer numbers."""
        was_training, basis = self.training, self.basis()
        self.eval()
        vectors = [self(tokens[start : start + 8192], chunk=256) @ basis for start in range(0, len(tokens), 8192)]
        self.train(was_training)
        return torch.cat(vectors)

    def save(self, folder: Path) -> None:
        """Write a folder that `SentenceTransformer(folder)` loads."""
        from sentence_transformers import SentenceTransformer
        from sentence_transformers.sentence_transformer.modules import Dense, Normalize, Pooling, Transformer

        with tempfile.TemporaryDirectory() as parts, _no_progress_bars():
            self.bert.save_pretrained(parts)
            self.tokenizer.save_pretrained(parts)
            size_in, size_out = self.projection.in_features, self.projection.out_features
            dense = Dense(size_in, size_out, activation_function=nn.Identity())
            dense.linear.load_state_dict(self.projection.state_dict())
            modules = [Transformer(parts, max_seq_length=self.max_tokens), Pooling(size_in, "mean"), dense, Normalize()]
            SentenceTransformer(modules=modules, device="cpu").save(str(folder), create_model_card=False)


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


def _pretrained(name: str) -> tuple[Any, Any]:
    try:
        with _no_progress_bars():
            return AutoModel.from_pretrained(name, dtype=torch.float32), AutoTokenizer.from_pretrained(name)
    except (OSError, ValueError) as error:
        raise InputError(
            f"The base model '{name}' cannot be loaded: {str(error).splitlines()[0]} "
            "Give a folder or the name of a model on huggingface.co."
        ) from error


@contextmanager
def _no_progress_bars() -> Iterator[None]:
    enabled = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        if enabled:
            logging.enable_progress_bar()

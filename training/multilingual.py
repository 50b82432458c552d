"""Storing a pretrained multilingual encoder with a model: in 8 bits, and whitened by the catalog."""

import logging
import random
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import processors
from torch import Tensor, nn

from offermatch.core.errors import InputError
from offermatch.core.records import Product
from offermatch.model.encoding.multilingual import GRAPH, PROMPT, TOKENIZER, WHITENING, PretrainedEncoder
from offermatch.training.encoders.pretrained import no_progress_bars, truncating
from offermatch.training.export import export_module

_MAX_TOKENS = 64
_SAMPLED = 5_000  # products, for the whitening
_PRIOR_PRODUCTS = 200  # a small catalog shows too little of its directions, so it is whitened less


class _Pooled(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: Tensor) -> Tensor:
        vectors = self.model({"input_ids": ids, "attention_mask": torch.ones_like(ids)})["sentence_embedding"]
        return nn.functional.normalize(vectors)


class _Averaged(nn.Module):
    """A static embedding model, whose own first module takes no batch of rows."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.words, self.others = (
            nn.Embedding.from_pretrained(model[0].embedding.weight.float()),
            nn.Sequential(*list(model)[1:]),
        )

    def forward(self, ids: Tensor) -> Tensor:
        return nn.functional.normalize(
            self.others({"sentence_embedding": self.words(ids).mean(1)})["sentence_embedding"]
        )


def _prompt(name: str, model: Any) -> str:
    """Offers and products are texts of one kind, for which models advise the query's prompt on both sides.

    The E5 models need theirs, but most of them name it only in their description.
    """
    prompts = (model.prompts.get(one) for one in (model.default_prompt_name, "query"))
    return next(filter(None, prompts), "query: " if re.search(r"(?i)\be5\b", Path(name).name) else "")


def export_pretrained(name: str, folder: Path) -> None:
    from onnxruntime.quantization import quantize_dynamic
    from sentence_transformers import SentenceTransformer

    try:
        with no_progress_bars():
            model = SentenceTransformer(name, device="cpu", model_kwargs={"dtype": torch.float32})
        is_static = isinstance(getattr(model[0], "embedding", None), nn.EmbeddingBag)
        tokenizer = truncating(model.tokenizer if is_static else model.tokenizer.backend_tokenizer, _MAX_TOKENS)
    except (OSError, ValueError, AttributeError) as error:
        raise InputError(
            f"The multilingual model '{name}' cannot be loaded: {str(error).splitlines()[0]} "
            "Give a folder or the name of a sentence-transformers model on huggingface.co."
        ) from error
    folder.mkdir()
    if is_static:  # it was made without special tokens
        tokenizer.post_processor = processors.Sequence([])
    (folder / PROMPT).write_text(_prompt(name, model), encoding="utf-8")
    module = _Averaged(model) if is_static else _Pooled(model)
    tokenizer.save(str(folder / TOKENIZER))
    with tempfile.TemporaryDirectory() as scratch:
        export_module(module, torch.ones(2, 8, dtype=torch.int64), Path(scratch, GRAPH), external_data=True)
        logging.disable(logging.WARNING)  # it advises a step that is only for calibrated models
        try:
            quantize_dynamic(Path(scratch, GRAPH), folder / GRAPH, per_channel=True, reduce_range=True)
        finally:
            logging.disable(logging.NOTSET)


def fit_whitening(folder: Path, products: Sequence[Product]) -> None:
    """Writes it into `folder`."""
    sample = (
        PretrainedEncoder(folder).encode(random.Random(0).sample(products, min(len(products), _SAMPLED))).astype(float)
    )
    mean, size = sample.sum(0) / (len(sample) + 1), sample.shape[1]
    variances, axes = np.linalg.eigh((sample - mean).T @ (sample - mean) / len(sample))
    variances = variances.clip(min=0)
    damped = variances + (1 + _PRIOR_PRODUCTS / len(sample)) * variances.mean() + 1e-12
    left = variances / damped + 1e-12
    spread = max(min(np.linalg.norm(left) / left.sum(), 0.15), size**-0.5)
    matrix = (axes / np.sqrt(damped)).astype(np.float32)
    np.savez(folder / WHITENING, mean=mean.astype(np.float32), matrix=matrix, spread=spread)

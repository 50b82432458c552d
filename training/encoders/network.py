"""What training asks of every encoder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch
from safetensors.torch import save_model
from torch import Tensor, nn
from torch.nn import functional

from offermatch.core.records import Record
from offermatch.model.encoding.inputs import PADDING, Inputs
from offermatch.training.config import TrainingConfig
from offermatch.training.losses import Contrast

Tokens = Sequence[Sequence[int]]
_EMBEDDED = 8_192


class Network(nn.Module):
    """A subclass supplies `create`, `vectors` and `loss`."""

    defaults: ClassVar[dict[str, Any]]  # for the settings that are left open
    pooling: nn.Module | None  # of a product's own vector with those of its confirmed offers

    def __init__(self, inputs: Inputs, config: TrainingConfig) -> None:
        super().__init__()
        self.inputs, self.config, self.pooling = inputs, config, None

    @classmethod
    def create(cls, corpus: Sequence[Record], config: TrainingConfig) -> Self:
        """An untrained network, with a tokenizer for this corpus."""
        raise NotImplementedError

    def vectors(self, ids: Tensor) -> Tensor:
        """A vector for each row of token ids, which may hold PADDING."""
        raise NotImplementedError

    def loss(self, contrast: Contrast) -> Tensor:
        raise NotImplementedError

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def mixed_precision(self) -> torch.autocast:
        """On a GPU the layers run in bfloat16, which needs no loss scaling. Weights, cosines and losses stay exact."""
        is_on = self.device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.autocast("cuda" if is_on else "cpu", torch.bfloat16, enabled=is_on)

    def tokenize(self, records: Sequence[Record]) -> list[list[int]]:
        return self.inputs.tokenize(records)

    def padded(self, tokens: Tokens) -> Tensor:
        lengths = np.array([len(row) for row in tokens])
        real = np.arange(lengths.max()) < lengths[:, None]
        ids = np.full(real.shape, PADDING)
        ids[real] = np.concatenate(tokens)
        return torch.from_numpy(ids).to(self.device)

    def forward(self, tokens: Tokens, chunk: int = 43) -> Tensor:
        """Unit vectors. Texts of like length run together, since padding would double the work."""
        order = np.argsort([len(row) for row in tokens], kind="stable")
        parts = (order[start : start + chunk] for start in range(0, len(order), chunk))
        with self.mixed_precision():
            vectors = torch.cat([self.vectors(self.padded([tokens[row] for row in part])) for part in parts])
        return functional.normalize(vectors.float()[np.argsort(order)])

    def basis(self) -> Tensor:
        """Orthonormal columns that span every output."""
        return torch.eye(self.config.hidden_size, device=self.device)

    @torch.no_grad()
    def embed(self, tokens: Tokens) -> Tensor:
        """Vectors in `basis()`, as matching will see them."""
        was_training, basis = self.training, self.basis()
        self.eval()
        starts = range(0, len(tokens), _EMBEDDED)
        vectors = torch.cat([self(tokens[start : start + _EMBEDDED], chunk=256) @ basis for start in starts])
        self.train(was_training)
        return vectors

    def compact(self) -> nn.Module:
        """What matching runs: from rows of token ids, all of one length, to the vectors of `embed`."""
        return _UnitVectors(self)

    def save(self, folder: Path) -> None:
        save_model(self, str(folder / "model.safetensors"))


class _UnitVectors(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, ids: Tensor) -> Tensor:
        return functional.normalize(self.network.vectors(ids))

"""Masked-language pretraining on the user's own text."""

import numpy as np
import torch
from datasets import Dataset
from torch import Tensor, nn
from torch.nn import functional

from offermatch.model.encoding.inputs import PADDING
from offermatch.training.config import TrainingConfig
from offermatch.training.encoders.ecombert import EComBert
from offermatch.training.loop import Stage

MASKED_SHARE = 0.15
_CHUNK = 32


class MaskedLanguageModel(nn.Module):
    """BERT's prediction head, tied to the word embeddings and applied to the masked positions only."""

    def __init__(self, encoder: EComBert) -> None:
        super().__init__()
        self.encoder = encoder
        words, size = encoder.bert.get_input_embeddings().weight.shape
        self.transform = nn.Sequential(nn.Linear(encoder.projection.in_features, size), nn.GELU(), nn.LayerNorm(size))
        self.bias = nn.Parameter(torch.zeros(words))
        self.special = torch.tensor([PADDING, *encoder.tokenizer.all_special_ids], device=encoder.device)

    def forward(self, tokens: list[list[int]]) -> Tensor:
        tokens = sorted(tokens, key=len)
        states, answers = [], []
        for start in range(0, len(tokens), _CHUNK):
            ids = self.encoder.padded(tokens[start : start + _CHUNK])
            hidden = ~torch.isin(ids, self.special) & (torch.rand(ids.shape, device=ids.device) < MASKED_SHARE)
            states.append(self.encoder.states(self._corrupted(ids, hidden))[hidden])
            answers.append(ids[hidden])
        words = self.encoder.bert.get_input_embeddings().weight
        logits = functional.linear(self.transform(torch.cat(states)), words, self.bias)
        return functional.cross_entropy(logits, torch.cat(answers), reduction="sum") / max(len(logits), 1)

    def _corrupted(self, ids: Tensor, hidden: Tensor) -> Tensor:
        """As in BERT: of the hidden tokens, 80% are masked, 10% replaced and 10% left."""
        chance = torch.rand(ids.shape, device=ids.device)
        ids = torch.where(hidden & (chance < 0.8), self.encoder.tokenizer.mask_token_id, ids)
        return torch.where(hidden & (chance > 0.9), torch.randint_like(ids, len(self.bias)), ids)


def pretraining_stage(encoder: EComBert, corpus: Dataset, steps: int, config: TrainingConfig) -> Stage:
    """`corpus` has a column `tokens`."""
    model = MaskedLanguageModel(encoder).to(encoder.device)

    def step(_: int, rng: np.random.Generator) -> tuple[Tensor, dict[str, float]]:
        with encoder.mixed_precision():
            return model(corpus[rng.integers(len(corpus), size=config.pretraining_batch_size)]["tokens"]), {}

    rate = min(config.pretraining_learning_rate, 1e-4) if config.base else config.pretraining_learning_rate
    return Stage("pretraining", model, steps, rate, step, config.validate_every)

"""Training the general neural pair scorer. native/score/network.cpp runs the same network."""

import json
import random
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from offermatch.model.ranking.features import TOKEN_FEATURES, FeatureSet
from offermatch.model.ranking.network import Network
from offermatch.training.ranker.ranking_data import QueryGroup

# Set by hand; the `accuracy` benchmark shows a change.
_POOLED = 16
_SIDE = TOKEN_FEATURES.columns["is_products"]
_LEAST_KNOWN = 0.2
_EPOCHS, _BATCH, _LEARNING_RATE, _WEIGHT_DECAY, _DROPOUT = 6, 128, 4e-3, 0.1, 0.15


class PairNetwork(nn.Module):
    def __init__(self, sample: np.ndarray) -> None:
        """Features are scaled by this sample of their rows."""
        super().__init__()
        # A feature that few catalogs have is left to the trees: the network would answer wildly where it comes up.
        self.columns = np.flatnonzero(np.mean(~np.isnan(sample), 0) >= _LEAST_KNOWN)
        values = _damped(torch.from_numpy(sample[:, self.columns]))
        self.mean = values.nanmean(0).nan_to_num()
        self.spread = (values - self.mean).square().nanmean(0).sqrt().nan_to_num() + 0.05
        self.unknown = nn.Parameter(torch.zeros(len(self.columns)))  # what a feature without a value counts as
        self.token_1, self.token_2 = nn.Linear(len(TOKEN_FEATURES.columns), 32), nn.Linear(32, _POOLED)
        self.pair_1 = nn.Linear(len(self.columns) + 2 * _POOLED, 48)
        self.pair_2, self.pair_3, self.dropout = nn.Linear(48, 32), nn.Linear(32, 1), nn.Dropout(_DROPOUT)

    def forward(self, groups: Sequence[QueryGroup]) -> Tensor:
        """A score for each candidate."""
        values = torch.from_numpy(np.concatenate([group.features for group in groups])[:, self.columns])
        scaled = ((_damped(values.nan_to_num()) - self.mean) / self.spread).clamp(-5, 5)
        by_pair = [tokens for group in groups for tokens in group.tokens]
        tokens = torch.from_numpy(np.concatenate(by_pair)).float()
        sides = 2 * torch.repeat_interleave(torch.tensor(list(map(len, by_pair)))) + tokens[:, _SIDE].long()
        read = self.token_2(self.token_1(tokens).relu()).relu()
        pooled = (torch.zeros(2 * len(values), _POOLED).index_add(0, sides, read) + 1).sqrt() - 1
        inputs = torch.cat([torch.where(values.isnan(), self.unknown, scaled), pooled.view(len(values), -1)], 1)
        hidden = self.dropout(self.pair_1(self.dropout(inputs)).relu())
        scores: Tensor = self.pair_3(self.pair_2(hidden).relu())[:, 0]
        return scores

    def frozen(self, features: FeatureSet) -> Network:
        tensors = {"mean": self.mean, "spread": self.spread, **self.state_dict()}
        weights = {name: one.t().flatten().double().round(decimals=4).tolist() for name, one in tensors.items()}
        names = [features.features[column].name for column in self.columns]
        saved = {"features": names, "token_features": [*TOKEN_FEATURES.columns], "weights": weights}
        return Network(json.dumps(saved, separators=(",", ":")).replace("],", "],\n") + "\n", features)


def fit_network(groups: Sequence[QueryGroup], seed: int = 0) -> PairNetwork:
    """On one thread, so that the same groups give the same weights."""
    threads, rng, order = torch.get_num_threads(), random.Random(seed), [group for group in groups if group.rows]
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    network = PairNetwork(np.concatenate([group.features for group in order[::5]]))
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=_WEIGHT_DECAY, fused=True)
    starts = range(0, len(order), _BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, _LEARNING_RATE, _EPOCHS * len(starts))
    for _ in range(_EPOCHS):
        rng.shuffle(order)
        for start in starts:
            batch = order[start : start + _BATCH]
            optimizer.zero_grad()
            torch.autograd.backward(_loss(network(batch), batch))
            optimizer.step()
            schedule.step()
    torch.set_num_threads(threads)
    return network.eval()


def _loss(scores: Tensor, groups: Sequence[QueryGroup]) -> Tensor:
    """The cross-entropy of `RankingData.losses`."""
    owner = torch.repeat_interleave(torch.tensor([len(group.rows) for group in groups]))
    right = torch.tensor([row == group.product for group in groups for row in group.rows])
    scores = (scores + torch.tensor([float(group.offset) for group in groups])[owner]).clamp(max=30)
    totals = torch.zeros(len(groups)).index_add(0, owner, scores.exp()).log1p()
    losses = totals.index_add(0, owner, -scores * right)
    return (losses * torch.tensor([group.weight for group in groups])).mean()


def _damped(values: Tensor) -> Tensor:
    return values.sign() * ((1 + values.abs()).sqrt() - 1)

"""The similarity stage: triplets of an offer, its product and a wrong product."""

import random
from collections.abc import Sequence

import numpy as np
import torch
from datasets import Dataset
from torch import Tensor

from offermatch.records import Product, text_of
from offermatch.training.config import TrainingConfig
from offermatch.training.encoders.ecombert import EComBert
from offermatch.training.losses import triplet_losses
from offermatch.training.mining import NO_NEGATIVE, Batch, Groups, closest, create_miner
from offermatch.training.synthetic import OfferMaker


class TripletTask:
    """`training` and `validation` have the columns `tokens` and `product`, a catalog row."""

    def __init__(
        self,
        encoder: EComBert,
        products: Sequence[Product],
        training: Dataset,
        validation: Dataset,
        maker: OfferMaker,
        config: TrainingConfig,
    ) -> None:
        self._encoder, self._training, self._maker, self._config = encoder, training, maker, config
        self._validation = validation[:]
        self._catalog = encoder.tokenize([text_of(product) for product in products])
        self._groups = Groups.of([product.category for product in products], self._catalog)
        self._miner = create_miner(config.mining, self._groups, self._embed_catalog, config.reembed_every)
        self._embedded: tuple[Tensor, Tensor] | None = None  # shared by validation and mining until weights change

    def step(self, step: int, rng: np.random.Generator) -> tuple[Tensor, dict[str, float]]:
        tokens, right = self._sample(rng)
        offers, right_vectors = self._encoder(tokens + self._tokens(right)).split(len(right))
        wrong = self._miner.wrong_products(Batch(offers, right_vectors, right), step, rng)
        self._embedded = None
        usable = torch.from_numpy(wrong != NO_NEGATIVE).to(offers.device)
        wrong_vectors = self._encoder(self._tokens(wrong), chunk=32)
        losses = triplet_losses(offers, right_vectors, wrong_vectors, self._config.margin) * usable
        loss = losses.mean()
        if self._config.in_batch_negatives:
            loss = loss + self._in_batch_loss(offers, torch.cat([right_vectors, wrong_vectors]), right, wrong)
        return loss, {"active_triplets": (losses > 0).float().mean().item()}

    def validate(self) -> dict[str, float]:
        if not self._validation["tokens"]:
            return {}
        catalog, _ = self._embed_catalog()
        right = torch.tensor(self._validation["product"], device=catalog.device)
        ranks = []
        for offers, rows in zip(
            self._encoder.embed(self._validation["tokens"]).split(256), right.split(256), strict=True
        ):
            cosines = offers @ catalog.T
            ranks.append(1 + (cosines > cosines.gather(1, rows[:, None])).sum(1))
        rank = torch.cat(ranks).double()
        return {"mrr": round((1 / rank).mean().item(), 5), "top1": round((rank == 1).double().mean().item(), 5)}

    def _in_batch_loss(self, offers: Tensor, products: Tensor, right: np.ndarray, wrong: np.ndarray) -> Tensor:
        """A second triplet for free, with the closest product that was mined for, or belongs to, another offer."""
        texts = self._groups.text[np.concatenate([right, wrong])]
        own_right, own_wrong = np.split(texts[:, None], 2)
        found = closest(offers, products, (own_right != texts) & (own_wrong != texts))
        losses = triplet_losses(offers, products[: len(offers)], products[found], self._config.margin)
        return (losses * torch.from_numpy(found != NO_NEGATIVE).to(offers.device)).mean()

    def _sample(self, rng: np.random.Generator) -> tuple[list[list[int]], np.ndarray]:
        size = self._config.batch_size
        made = rng.binomial(size, self._config.synthetic_share or 0) if len(self._training) else size
        real = self._training[rng.integers(len(self._training) or 1, size=size - made).tolist()]
        rows = rng.integers(len(self._catalog), size=made).tolist()
        chance = random.Random(int(rng.integers(2**62)))
        tokens = self._encoder.tokenize([self._maker.make(row, chance) for row in rows])
        return real["tokens"] + tokens, np.array(real["product"] + rows)

    def _tokens(self, rows: np.ndarray) -> list[list[int]]:
        return [self._catalog[row] for row in rows]

    def _embed_catalog(self) -> tuple[Tensor, Tensor]:
        self._embedded = self._embedded or (self._encoder.embed(self._catalog), self._encoder.basis())
        return self._embedded

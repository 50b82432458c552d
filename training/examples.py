"""What an encoder learns from and is validated on, as tokens."""

import random
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from datasets import Dataset, Features, List, Value
from torch import Tensor

from offermatch.core.records import ConfirmedOffer, Offer, Product
from offermatch.model.encoding.encoder import POOLED_OFFERS
from offermatch.training.encoders.network import Network
from offermatch.training.synthetic import OfferGenerator, validation_offers

_COLUMNS = Features(tokens=List(Value("int32")), product=Value("int64"))


class Sample(NamedTuple):
    offers: list[Offer]
    tokens: list[list[int]]
    right: np.ndarray  # catalog rows


class Examples:
    def __init__(
        self,
        network: Network,
        products: Sequence[Product],
        training: Sequence[ConfirmedOffer],
        validation: Sequence[ConfirmedOffer],
    ) -> None:
        self.network, self.products, self.training = network, products, training
        self.catalog = network.tokenize(products)
        self._rows = {product.id: row for row, product in enumerate(products)}
        self.offers = self._dataset(training)
        self._validation = self._dataset(validation_offers(products, validation, network.config.seed))[:]
        self._maker = OfferGenerator(products, training)
        self._pooled: dict[int, list[list[int]]] = defaultdict(list)  # each product's offers
        for offer in self.offers if network.pooling else ():
            self._pooled[offer["product"]].append(offer["tokens"])
        self._embedded: tuple[Tensor, Tensor] | None = None

    def _dataset(self, matches: Sequence[ConfirmedOffer]) -> Dataset:
        tokens = self.network.tokenize([match.offer for match in matches])
        rows = [self._rows[match.product_id] for match in matches]
        return Dataset.from_dict({"tokens": tokens, "product": rows}, _COLUMNS)

    def sample(self, rng: np.random.Generator) -> Sample:
        """A batch of confirmed offers and synthetic ones."""
        size, share = self.network.config.batch_size, self.network.config.synthetic_share or 0
        count = rng.binomial(size, share) if self.training else size
        drawn = rng.integers(len(self.training) or 1, size=size - count).tolist()
        rows = rng.integers(len(self.catalog), size=count).tolist()
        chance = random.Random(int(rng.integers(2**62)))
        made = [Offer(title=self._maker.make(row, chance)) for row in rows]
        real = self.offers[drawn]
        return Sample(
            [self.training[row].offer for row in drawn] + made,
            real["tokens"] + self.network.tokenize(made),
            np.array(real["product"] + rows),
        )

    def tokens(self, rows: np.ndarray) -> list[list[int]]:
        return [self.catalog[row] for row in rows]

    def pooled(self, own: Tensor, rows: np.ndarray, sample: Sample, rng: np.random.Generator) -> Tensor:
        """Products' vectors for a training step. Half go without their offers, and none sees an offer of the batch."""
        if self.network.pooling is None:
            return own
        asked, chosen = set(map(tuple, sample.tokens)), []
        for row in rows.tolist():
            offers = [tokens for tokens in self._pooled.get(row, ()) if tuple(tokens) not in asked]
            count = min(len(offers), int(rng.integers(1, POOLED_OFFERS + 1))) * (rng.random() < 0.5)
            chosen.append([offers[n] for n in rng.choice(len(offers), count, replace=False)])
        flat = [tokens for offers in chosen for tokens in offers]
        return self.network.pooling(_stacked(own, self.network(flat) if flat else own[:0], chosen))

    def forget_embedding(self) -> None:
        """The weights are about to change. Until they do, validation and mining share one embedding."""
        self._embedded = None

    @torch.no_grad()
    def embed_catalog(self) -> tuple[Tensor, Tensor]:
        """The products' vectors, and the basis they are written in."""
        if self._embedded is None:
            vectors = self.network.embed(self.catalog)
            if self.network.pooling:
                chosen = [self._pooled.get(row, [])[:POOLED_OFFERS] for row in range(len(vectors))]
                flat = [tokens for offers in chosen for tokens in offers]
                stacked = _stacked(vectors, self.network.embed(flat) if flat else vectors[:0], chosen)
                vectors = torch.cat([self.network.pooling(part) for part in stacked.split(4_096)])
            self._embedded = vectors, self.network.basis()
        return self._embedded

    def validate(self) -> dict[str, float]:
        catalog, _ = self.embed_catalog()
        offers = self.network.embed(self._validation["tokens"])
        right = torch.tensor(self._validation["product"], device=catalog.device)
        ranks = []
        for vectors, rows in zip(offers.split(256), right.split(256), strict=True):
            cosines = vectors @ catalog.T
            ranks.append(1 + (cosines > cosines.gather(1, rows[:, None])).sum(1))
        rank = torch.cat(ranks).cpu().double()  # Apple's GPUs have no 64-bit floats
        return {"mrr": round((1 / rank).mean().item(), 5), "top1": round((rank == 1).double().mean().item(), 5)}


def _stacked(own: Tensor, offers: Tensor, chosen: Sequence[Sequence[object]]) -> Tensor:
    """Each product's own vector, then its offers', then zeros."""
    places = torch.arange(POOLED_OFFERS) < torch.tensor([len(one) for one in chosen])[:, None]
    slots = own.new_zeros(len(own), POOLED_OFFERS, own.shape[1])
    slots[places.to(own.device)] = offers
    return torch.cat([own[:, None], slots], 1)

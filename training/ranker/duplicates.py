"""Catalogs with known duplicates, made from confirmed matches."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from offermatch.core.records import ConfirmedOffer, Product, Record, text_of


class KnownCatalog(NamedTuple):
    """`products` gives each record's product."""

    records: list[Record]
    products: list[str]


def with_duplicates(
    products: Sequence[Product],
    matches: Sequence[ConfirmedOffer],
    share: float,
    most_products: int,
    seed: int,
    most_offers: int = 30,
) -> KnownCatalog:
    """Up to `most_products` products, and for `share` of them their offers, as far as there are any.

    A large catalog is sampled in runs of neighbouring titles, so that products keep their siblings.
    """
    rng = random.Random(seed)
    offers = defaultdict(list)
    for offer, product_id in matches:
        offers[product_id].append(offer)
    ordered = sorted(products, key=lambda product: text_of(product).casefold())
    length = 25 if len(offers) > len(products) / 10 else 5
    runs = [ordered[start : start + length] for start in range(0, len(ordered), length)]
    runs.sort(key=lambda run: rng.random() / (1 + min(sum(product.id in offers for product in run), 5)))
    chosen = [product for run in runs for product in run][:most_products]
    offered = [product.id for product in chosen if product.id in offers]
    listed: list[tuple[Record, str]] = [(product, product.id) for product in chosen]
    for product_id in rng.sample(offered, min(len(offered), round(share * len(chosen)))):
        listed += [(offer, product_id) for offer in offers[product_id][:most_offers]]
    listed += [(offer, f"none {offer.id}") for offer in offers[""]]
    return KnownCatalog(
        [replace(record, id=str(n)) for n, (record, _) in enumerate(listed)], [id_ for _, id_ in listed]
    )

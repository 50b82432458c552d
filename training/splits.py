"""What training is given: confirmed offers that are held out, and a sample of a large catalog."""

import random
from collections import defaultdict
from collections.abc import Sequence

from offermatch.core.records import ConfirmedOffer, Product
from offermatch.training.config import TrainingConfig

_RUN = 4


def validation_split(
    matches: Sequence[ConfirmedOffer], config: TrainingConfig
) -> tuple[list[ConfirmedOffer], list[ConfirmedOffer]]:
    size = min(round(config.validation_share * len(matches)), config.max_validation_offers)
    return split_by_product(matches, size, config.seed)


def encoder_sample(
    products: Sequence[Product], matches: Sequence[ConfirmedOffer], config: TrainingConfig
) -> Sequence[Product]:
    """What the encoder trains and mines on, which bounds their cost. Products with offers come first, in their order.

    The rest comes in runs of neighbouring titles, so that products keep the siblings that make hard negatives.
    """
    if len(products) <= config.max_encoder_products:
        return products
    ids = list(dict.fromkeys(match.product_id for match in matches))[: config.max_encoder_products * 2 // 3]
    ordered = sorted(products, key=lambda product: product.title.casefold())
    places, offered = list(range(0, len(ordered), _RUN)), set(ids)
    random.Random(config.seed).shuffle(places)
    places.sort(key=lambda start: not any(product.id in offered for product in ordered[start : start + _RUN]))
    ids += (product.id for start in places for product in ordered[start : start + _RUN])
    chosen = set(list(dict.fromkeys(ids))[: config.max_encoder_products])
    return [product for product in products if product.id in chosen]


def split_by_product(
    matches: Sequence[ConfirmedOffer], size: int, seed: int
) -> tuple[list[ConfirmedOffer], list[ConfirmedOffer]]:
    """Training offers and about `size` validation offers, half of them zero-shot.

    A zero-shot offer's product keeps no training offer; a seen one's keeps at least one. Where too few products
    have a second offer, zero-shot offers fill the gap.
    """
    rng = random.Random(seed)
    by_product: dict[str, list[int]] = defaultdict(list)
    for row in rng.sample(range(len(matches)), len(matches)):
        by_product[matches[row].product_id].append(row)
    groups = rng.sample(list(by_product.values()), len(by_product))
    held: set[int] = set()

    def hold_whole_products(limit: int) -> None:
        for rows in groups:
            if len(held) + len(rows) <= limit and held.isdisjoint(rows):
                held.update(rows)

    hold_whole_products((size + 1) // 2)
    spare = [row for rows in groups if rows[0] not in held for row in rows[1:]]
    held.update(rng.sample(spare, min(len(spare), size - len(held))))
    hold_whole_products(size)
    return [match for row, match in enumerate(matches) if row not in held], [matches[row] for row in sorted(held)]

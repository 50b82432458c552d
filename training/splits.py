"""Holding confirmed offers out of training."""

import random
from collections import defaultdict
from collections.abc import Sequence

from offermatch.records import ConfirmedOffer
from offermatch.training.config import TrainingConfig


def validation_split(
    matches: Sequence[ConfirmedOffer], config: TrainingConfig
) -> tuple[list[ConfirmedOffer], list[ConfirmedOffer]]:
    size = min(round(config.validation_share * len(matches)), config.max_validation_offers)
    return split_by_product(matches, size, config.seed)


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

"""Which answers to ask about. They are chosen by probability alone, so what they show holds for the others."""

import numpy as np

# Set by hand; the `feeds` benchmark shows a change.
BANDS = (0.03, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9)  # the borders between bands of probability
_ACCEPTED_SHARE = 0.5
_LEAST_PROBABILITY = 0.2  # what lies below can never be accepted, whatever the sample shows


def draw(probability: np.ndarray, accepted: np.ndarray, size: int, rng: "np.random.Generator") -> np.ndarray:
    """Up to `size` positions, in random order.

    Every accepted answer has the same chance, so their plain share of right ones estimates the precision without bias,
    even if only the first rows are answered. The others show how far the threshold could fall.
    """
    falling = np.argsort(-probability, kind="stable")
    above = falling[accepted[falling]]
    below = falling[~accepted[falling] & (probability[falling] >= _LEAST_PROBABILITY)]
    below = below[: max(len(above) // 2, size)]
    count = min(len(above), max(round(_ACCEPTED_SHARE * size), size - len(below)))
    return rng.permutation(np.concatenate([_spread(above, count, rng), _spread(below, size - count, rng)]))


def queues(probability: np.ndarray, lots: np.ndarray) -> list[np.ndarray]:
    """For each band, its positions in the order of their random `lots`. It needs no record of what was drawn."""
    order = np.argsort(lots, kind="stable")
    bands = np.digitize(probability[order], BANDS)
    return [order[bands == band] for band in range(len(BANDS) + 1)]


def _spread(items: np.ndarray, count: int, rng: "np.random.Generator") -> np.ndarray:
    """At even steps from a random start, so that every range of probability gets its share."""
    count = min(count, len(items))
    return items[((np.arange(count) + rng.random()) * len(items) / max(count, 1)).astype(int)]

"""How far a share that was counted in a sample may lie from the truth."""

import math
from typing import NamedTuple

_Z = 1.645  # nine times in ten


class Interval(NamedTuple):
    low: float
    high: float


def around(share: float, error: float) -> Interval:
    """The 90% interval for this standard error."""
    return Interval(max(share - _Z * error, 0), min(share + _Z * error, 1))


def wilson(right: int, count: int, population: float = math.inf) -> Interval:
    """The 90% interval. It closes as the sample nears the whole `population`."""
    if count >= population:
        return Interval(right / count, right / count)
    share, spread = right / count, _Z**2 / count * (1 - (count - 1) / (population - 1))
    centre, half = share + spread / 2, math.sqrt(spread * share * (1 - share) + spread**2 / 4)
    return Interval(max((centre - half) / (1 + spread), 0), min((centre + half) / (1 + spread), 1))

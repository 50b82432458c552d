"""The order of the review queue."""

from collections import Counter
from collections.abc import Hashable, Sequence


def uncertainty_sampling(probabilities: Sequence[float], candidates: Sequence[Hashable]) -> list[int]:
    """Positions: the most uncertain first, and no product twice before each had a turn."""
    doubtful = sorted(range(len(probabilities)), key=lambda place: abs(probabilities[place] - 0.5))
    seen: Counter[Hashable] = Counter()
    turn = {}
    for place in doubtful:
        seen[candidates[place]] += 1
        turn[place] = seen[candidates[place]]
    return sorted(doubtful, key=turn.__getitem__)

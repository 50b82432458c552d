"""The order of the review queue. Each order gives the places of the offers to review."""

from collections import Counter
from collections.abc import Sequence

from offermatch.records import Match


def as_in_file(matches: Sequence[Match]) -> list[int]:
    return [place for place, match in enumerate(matches) if match.decision == "review"]


def uncertainty_sampling(matches: Sequence[Match]) -> list[int]:
    """The most uncertain first, and no product twice before each had a turn."""
    doubtful = sorted(as_in_file(matches), key=lambda place: abs(matches[place].probability - 0.5))
    seen: Counter[str] = Counter()
    turn = {}
    for place in doubtful:
        product_id = matches[place].candidates[0].product.id
        seen[product_id] += 1
        turn[place] = seen[product_id]
    return sorted(doubtful, key=turn.__getitem__)


queue_order = uncertainty_sampling  # the benchmarks' review suite compares the two

"""The order of the review queue."""

from collections import Counter
from collections.abc import Sequence

from offermatch.records import Match


def queue_order(matches: Sequence[Match]) -> list[int]:
    """The places of the offers to review: the most uncertain first, and no product twice before each had a turn."""
    doubtful = [place for place, match in enumerate(matches) if match.decision == "review"]
    doubtful.sort(key=lambda place: abs(matches[place].probability - 0.5))
    seen: Counter[str] = Counter()
    turn = {}
    for place in doubtful:
        product_id = matches[place].candidates[0].product.id
        seen[product_id] += 1
        turn[place] = seen[product_id]
    return sorted(doubtful, key=turn.__getitem__)

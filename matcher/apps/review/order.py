"""The order of the review queue."""

import math
from collections import Counter
from collections.abc import Hashable, Sequence

from offermatch.model.weighing.vocabulary import FEWEST_PRODUCTS, MOST_SUSPECTS


def by_worth(
    probabilities: Sequence[float],
    candidates: Sequence[Hashable],
    words: Sequence[Sequence[int]],
    would_be_lowest: Sequence[bool],
) -> list[int]:
    """Positions: first those that would change a lowest price, or settle a word which holds up many others.

    Otherwise the most uncertain come first, and no product comes twice before each had a turn. `words` are each
    offer's unexplained ones, padded with zeros.
    """
    suspects = [own if len(own := set(one) - {0}) <= MOST_SUSPECTS else set() for one in words]
    waiting, asked = Counter(word for own in suspects for word in own), Counter[int]()
    worth, turns, seen = {}, {}, Counter[Hashable]()
    for place in sorted(range(len(probabilities)), key=lambda n: (not would_be_lowest[n], abs(probabilities[n] - 0.5))):
        seen[candidates[place]] += 1
        turns[place] = seen[candidates[place]]
        others = max(
            (waiting[word] - FEWEST_PRODUCTS for word in suspects[place] if asked[word] < FEWEST_PRODUCTS), default=0
        )
        asked.update(suspects[place] if turns[place] == 1 else ())
        taught = math.sqrt(1 + max(others, 0) / len(suspects[place] or [0]))
        worth[place] = (1 - abs(probabilities[place] - 0.5)) * taught * (2 if would_be_lowest[place] else 1)
    return sorted(worth, key=lambda place: (turns[place], -worth[place]))

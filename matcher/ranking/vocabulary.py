"""What the catalog alone tells about its words: how rare each is, and which ones separate siblings."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

from offermatch.facts.profile import Kind, Profile


class WordStats(NamedTuple):
    rarity: float  # 1 for a word that no product has, near 0 for one that all have
    separates: float  # the share of its products that have a sibling which differs in little but this word
    leads: float  # the share of its products whose name it begins, as a brand does


@dataclass
class Vocabulary:
    size: int  # products
    counts: dict[str, list[int]]  # word: [products that have it, that it separates from a sibling, that it leads]

    @classmethod
    def of(cls, profiles: Sequence[Profile]) -> Self:
        having = Counter(key for profile in profiles for key in profile.keys)
        leading = Counter(profile.atoms[0].key for profile in profiles if profile.atoms)
        separating = _separating_words(profiles)
        return cls(len(profiles), {key: [having[key], separating[key], leading[key]] for key in sorted(having)})

    @cached_property
    def _stats(self) -> dict[str, WordStats]:
        # A small catalog is treated as a sample of a larger one, so that its rarities are on the same scale.
        scale = math.log(self.size + 200)
        return {
            key: WordStats(1 - math.log(having + 0.5) / scale, separating / (having + 1), leading / (having + 1))
            for key, (having, separating, leading) in self.counts.items()
        }

    def stats(self, key: str) -> WordStats:
        return self._stats.get(key, _UNKNOWN)


_UNKNOWN = WordStats(1.0, 0.0, 0.0)


def _separating_words(profiles: Sequence[Profile]) -> Counter[str]:
    """Siblings are products that become equal when each leaves out one word, or a few glyphs, or nothing."""
    remainders: dict[int, set[tuple[str, ...]]] = defaultdict(set)
    for profile in profiles:
        if len(profile.keys) < 3:
            continue
        whole = sum(map(hash, profile.keys))
        remainders[whole].add(())
        for start, atom in enumerate(profile.atoms):
            for length in (1, 2, 3) if atom.kind == Kind.GLYPH else (1,):
                left_out = tuple(sorted({other.key for other in profile.atoms[start : start + length]}))
                remainders[whole - sum(map(hash, left_out))].add(left_out)
    separating: Counter[str] = Counter()
    for siblings in remainders.values():
        if len(siblings) > 1:
            shared = set.intersection(*map(set, siblings))
            separating.update(key for left_out in siblings for key in left_out if key not in shared)
    return separating

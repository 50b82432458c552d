"""Keeping records whose facts conflict out of one cluster, even where no index paired them."""

from collections.abc import Hashable, Sequence

from offermatch.facts.profile import Kind, Profile
from offermatch.facts.variants import EDITIONS
from offermatch.ranking.conflicts import conflicts
from offermatch.ranking.judge import ordered_pair, vetoed
from offermatch.ranking.vocabulary import Vocabulary


class Compatibility:
    """A gate for Linkage. In each group, one node speaks for all that state the same facts."""

    def __init__(self, profiles: Sequence[Profile | None], vocabulary: Vocabulary) -> None:
        self._profiles, self._vocabulary = profiles, vocabulary
        self._speakers: dict[int, dict[Hashable, Profile]] = {}

    def admits(self, first: int, second: int) -> bool:
        return not any(
            vetoed(conflicts(ordered_pair(one, other), self._vocabulary))
            for facts, one in self._of(first).items()
            for other_facts, other in self._of(second).items()
            if facts != other_facts
        )

    def joined(self, kept: int, gone: int) -> None:
        for facts, profile in self._of(gone).items():
            self._of(kept).setdefault(facts, profile)
        del self._speakers[gone]

    def _of(self, group: int) -> dict[Hashable, Profile]:
        if group not in self._speakers:
            profile = self._profiles[group]
            self._speakers[group] = {_facts(profile): profile} if profile else {}
        return self._speakers[group]


def _facts(profile: Profile) -> Hashable:
    amounts = frozenset((quantity.dimension, quantity.value, quantity.count) for quantity in profile.quantities)
    marks = frozenset(
        atom.key for atom in profile.atoms if atom.kind in (Kind.CODE, Kind.NUMBER) or atom.key in EDITIONS
    )
    return profile.barcodes, amounts, profile.colours, profile.sizes, marks, bool(profile.target)

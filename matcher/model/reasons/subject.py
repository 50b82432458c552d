"""The pair that is being explained."""

from offermatch._native import CitedConflict, CitedPair, Claim
from offermatch.model.reasons.quoting import Speaker

_VAGUE = "word", "number", "code"  # these kinds of conflict are found by place alone


class Subject:
    __slots__ = ("cited", "conflicts", "offer", "product")

    def __init__(self, cited: CitedPair, offer: Speaker, product: Speaker) -> None:
        self.cited, self.offer, self.product = cited, offer, product
        self.conflicts = self._distinct(cited.conflicts) if len(cited.conflicts) > 1 else cited.conflicts

    def has_conflict(self, kind: str) -> bool:
        return any(one.kind == kind for one in self.conflicts)

    def _distinct(self, conflicts: list[CitedConflict]) -> list[CitedConflict]:
        """Each difference once, under the kind that says most about it."""
        kept: list[CitedConflict] = []
        for one in sorted(conflicts, key=lambda one: (not one.hard, one.kind in _VAGUE)):
            if one.kind == "condition" or not any(self._repeats(one, earlier) for earlier in kept):
                kept.append(one)
        return kept

    def _repeats(self, one: CitedConflict, earlier: CitedConflict) -> bool:
        def is_within(speaker: Speaker, claim: Claim, other: Claim) -> bool:
            squeezed = speaker.squeeze(claim.value)
            return squeezed in speaker.squeeze(other.value) or (earlier.kind == "colour" and squeezed in other.pieces)

        return is_within(self.offer, one.offer, earlier.offer) and is_within(self.product, one.product, earlier.product)

"""Two records side by side, as native/compare/comparison.hpp aligned them."""

from typing import NamedTuple, Self

from offermatch._native import FOUND, NgramIndex
from offermatch.facts.parsing import ParsedRecord
from offermatch.facts.tokens import Token


class Side(NamedTuple):
    parsed: ParsedRecord
    qualities: list[float]  # for each token, how well the other side has it: 1 for exactly, 0 for not at all
    rarities: list[float]  # 1 for a word that no product has, near 0 for one that all have
    missing: list[Token]  # the tokens that the other side lacks

    @classmethod
    def of(cls, parsed: ParsedRecord, qualities: list[float], rarities: list[float]) -> Self:
        missing = [token for token, quality in zip(parsed.tokens, qualities, strict=True) if quality < FOUND]
        return cls(parsed, qualities, rarities, missing)


class Conflict(NamedTuple):
    """A fact that both records state, and state differently."""

    kind: str
    offer: str  # empty where the side is silent
    product: str
    hard: bool  # beyond doubt, so that it bars an automatic match


class Pair(NamedTuple):
    offer: Side
    product: Side
    conflicts: list[Conflict]

    @classmethod
    def aligned(cls, index: NgramIndex, offer: ParsedRecord, product: ParsedRecord) -> Self:
        """With the word statistics of `index`."""
        mine, theirs, conflicts = index.align(offer.packed, product.packed).alignment(0)
        return cls(Side.of(offer, *mine), Side.of(product, *theirs), list(map(Conflict._make, conflicts)))

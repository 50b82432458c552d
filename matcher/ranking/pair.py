"""Two records side by side, as native/comparison.hpp aligned them."""

from typing import TYPE_CHECKING, NamedTuple, Self

from offermatch._native import FOUND, NgramIndex
from offermatch.facts.parsing import Code, ParsedRecord
from offermatch.facts.tokens import Token

if TYPE_CHECKING:
    from offermatch._native import Alignment


class Side(NamedTuple):
    parsed: ParsedRecord
    qualities: list[float]  # for each token, how well the other side has it: 1 for exactly, 0 for not at all
    rarities: list[float]  # 1 for a word that no product has, near 0 for one that all have
    missing: list[Token]  # the tokens that the other side lacks

    @classmethod
    def of(cls, parsed: ParsedRecord, qualities: list[float], rarities: list[float]) -> Self:
        missing = [token for token, quality in zip(parsed.tokens, qualities, strict=True) if quality < FOUND]
        return cls(parsed, qualities, rarities, missing)


class SharedCode(NamedTuple):
    """Two codes laid side by side on a part that they share."""

    first: Code
    second: Code
    length: int
    leftover: int  # characters
    both_have_suffixes: bool


class Conflict(NamedTuple):
    """A fact that both records state, and state differently."""

    kind: str
    offer: str  # empty where the side is silent
    product: str
    hard: bool  # beyond doubt, so that it bars an automatic match


class Pair(NamedTuple):
    offer: Side
    product: Side
    code: SharedCode | None
    conflicts: list[Conflict]
    # Words in two scripts or languages that are the same: the offer's first and last token, and then the product's.
    bridges: list[tuple[int, int, int, int]]

    @classmethod
    def aligned(cls, index: NgramIndex, offer: ParsedRecord, product: ParsedRecord) -> Self:
        """With the word statistics of `index`."""
        return cls.of(offer, product, index.align(offer.packed, product.packed))

    @classmethod
    def of(cls, offer: ParsedRecord, product: ParsedRecord, alignment: "Alignment") -> Self:
        offer_side, product_side, code, conflicts, bridges = alignment
        shared = None
        if code:
            first, second, length, leftover, both_have_suffixes = code
            shared = SharedCode(offer.codes[first], product.codes[second], length, leftover, both_have_suffixes)
        sides = Side.of(offer, *offer_side), Side.of(product, *product_side)
        return cls(*sides, shared, list(map(Conflict._make, conflicts)), bridges)

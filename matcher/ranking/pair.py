"""Two records side by side, as native/comparison.hpp aligned them."""

from typing import TYPE_CHECKING, NamedTuple, Self

from offermatch.facts.atoms import Atom
from offermatch.facts.profile import Code, Profile

if TYPE_CHECKING:
    from offermatch._native import Alignment

FOUND = 0.6  # an atom of at least this quality counts as present


class Side(NamedTuple):
    profile: Profile
    qualities: list[float]  # for each atom, how well the other side has it: 1 for exactly, 0 for not at all
    rarities: list[float]  # 1 for a word that no product has, near 0 for one that all have
    missing: list[Atom]  # the atoms that the other side lacks

    @classmethod
    def of(cls, profile: Profile, qualities: list[float], rarities: list[float]) -> Self:
        missing = [atom for atom, quality in zip(profile.atoms, qualities, strict=True) if quality < FOUND]
        return cls(profile, qualities, rarities, missing)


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
    plain: bool  # beyond doubt, so that it bars an automatic match


class Pair(NamedTuple):
    offer: Side
    product: Side
    code: SharedCode | None
    conflicts: list[Conflict]

    @classmethod
    def of(cls, offer: Profile, product: Profile, alignment: "Alignment") -> Self:
        code = alignment[4]
        return cls(
            Side.of(offer, *alignment[:2]),
            Side.of(product, *alignment[2:4]),
            SharedCode(offer.codes[code[0]], product.codes[code[1]], *code[2:]) if code else None,
            list(map(Conflict._make, alignment[5])),
        )

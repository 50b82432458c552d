"""Two records side by side."""

from dataclasses import dataclass
from typing import Self

from offermatch.facts.profile import Atom, Profile
from offermatch.ranking.alignment import FOUND, SharedCode, qualities, shared_code


@dataclass(slots=True)
class Side:
    profile: Profile
    qualities: list[float]  # for each atom, how well the other side has it
    missing: list[Atom]  # the atoms that the other side lacks

    @classmethod
    def of(cls, mine: Profile, other: Profile) -> Self:
        found = qualities(mine, other)
        return cls(mine, found, [atom for atom, quality in zip(mine.atoms, found, strict=True) if quality < FOUND])


@dataclass(slots=True)
class Pair:
    offer: Side
    product: Side
    code: SharedCode | None

    @classmethod
    def of(cls, offer: Profile, product: Profile) -> Self:
        return cls(Side.of(offer, product), Side.of(product, offer), shared_code(offer, product))

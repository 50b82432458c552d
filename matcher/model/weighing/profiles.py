"""What files have shown about each seller. A seller with few offers leans on the others, and all on a careful guess."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from operator import add, sub
from typing import Any, Self

from offermatch.model.calibration.tallies import Tally

# With this share, single offers kept a precision of about 95% on the matches.csv of the `feeds` benchmark.
CAREFUL_ABSENT = 0.55
# These count offers, and were set by hand or with the constants of calibration/decoys.py.
_CAREFUL_OFFERS, _POOLED_OFFERS = 10, 15  # what the guess counts as, and what the other sellers do
LONG_FILE = 100  # from which a seller's earlier file no longer counts
_ENOUGH = 2_000  # up to which the other sellers' make up for what one lacks


@dataclass(frozen=True)
class Heard:
    """Of offers in files that a trusted judge has read. The tallies hold those that could be matched."""

    offers: float = 0.0
    unasked: Tally = field(default_factory=Tally)
    asked: Tally = field(default_factory=Tally)  # by their estimates with its opinion

    @property
    def tallies(self) -> tuple[Tally, Tally]:
        return self.unasked, self.asked

    def __add__(self, other: "Heard") -> "Heard":
        return Heard(self.offers + other.offers, *map(add, self.tallies, other.tallies)) if other.offers else self

    def __sub__(self, other: "Heard") -> "Heard":
        return Heard(self.offers - other.offers, *map(sub, self.tallies, other.tallies)) if other.offers else self

    def __mul__(self, factor: float) -> "Heard":
        return Heard(self.offers * factor, *(one * factor for one in self.tallies)) if self.offers else self


@dataclass(frozen=True)
class Profile:
    """Of some offers. Profiles add up, and their counts may be fractions."""

    offers: float = 0.0
    absent: float = 0.0
    scores: Tally = field(default_factory=Tally)  # of those that could be matched, with the wrong ones by their decoys
    heard: Heard = Heard()

    @property
    def _parts(self) -> tuple[Any, ...]:
        return self.offers, self.absent, self.scores, self.heard

    def __add__(self, other: "Profile") -> Self:
        return type(self)(*map(add, self._parts, other._parts))

    def __sub__(self, other: "Profile") -> Self:
        return type(self)(*map(sub, self._parts, other._parts))

    def __mul__(self, factor: float) -> Self:
        return type(self)(*(part * factor for part in self._parts))

    def at_most(self, offers: float) -> Self:
        return self * (max(offers, 0) / self.offers) if self.offers > max(offers, 0) else self

    def share(self, prior: float, weight: float) -> float:
        return (self.absent + weight * prior) / (self.offers + weight)

    def saved(self) -> dict[str, Any]:
        heard = [self.heard.offers, *(tally.rows() for tally in self.heard.tallies)]
        return {"offers": self.offers, "absent": self.absent, "scores": self.scores.rows(), "heard": heard}

    @classmethod
    def of_saved(cls, saved: Mapping[str, Any]) -> Self:
        offers, *tallies = saved["heard"]
        heard = Heard(offers, *map(Tally.from_rows, tallies))
        return cls(saved["offers"], saved["absent"], Tally.from_rows(saved["scores"]), heard)


class Profiles:
    def __init__(self, own: Mapping[str, Profile], careful: float = CAREFUL_ABSENT) -> None:
        self.own, self._careful = own, careful
        self._all = sum((own[seller] for seller in sorted(own)), Profile())

    def with_file(self, measured: Mapping[str, Profile]) -> Self:
        """A short file leans on its seller's earlier one, as far as that was longer. So a repeat changes nothing."""

        def blended(new: Profile, old: Profile) -> Profile:
            room = 4 * (LONG_FILE - new.offers) / new.offers if new.offers else old.offers
            return new + old.at_most(min(old.offers - new.offers, room))

        own = {seller: blended(new, self.own.get(seller, Profile())) for seller, new in measured.items()}
        return type(self)({**self.own, **own}, self._careful)

    def absent_share(self, seller: str) -> float:
        own = self.own.get(seller, Profile())
        others = self._all - own
        weight = _CAREFUL_OFFERS + min(others.offers, _POOLED_OFFERS - _CAREFUL_OFFERS)
        return round(min(own.share(others.share(self._careful, _CAREFUL_OFFERS), weight), 0.98), 3)

    def completed(self, seller: str) -> Profile:
        """With as many of the other sellers' offers as it lacks."""
        own = self.own.get(seller, Profile())
        return own + (self._all - own).at_most(_ENOUGH - own.offers)

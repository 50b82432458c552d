"""A judge is examined before it is believed, on questions whose answers are known or nearly so."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from statistics import median
from typing import Literal, NamedTuple, Self, TypeVar

import numpy as np

from offermatch.model.calibration.odds import log_odds
from offermatch.model.judging.questions import Chances, Question, likeness
from offermatch.model.opinions import Weights

T = TypeVar("T")
# A decoy is none of its candidates. A plain match is its first one, beyond doubt. A likely match is one that the ranker
# is sure of, and that a good judge may rightly refuse. A possible one is a pair in a catalog, where all may be wrong.
Kind = Literal["decoy", "plain", "likely", "possible"]
Trust = Literal["trusted", "failed", "undecided", "unexamined"]

# These were set by hand, on made-up judges and without any truth file. The `judge` benchmark shows a change.
FEWEST_DECOYS, FEWEST_MATCHES = 8, 4
_MOST_FALSE_YES, _MOST_FALSE_NO = 0.2, 0.5
_HARD_PAIRS = 0.25  # of all pairs of a match and a decoy
_FEWEST_WINS, _WINS_A_LOSS = 0.1, 4
_FEWEST_YESES, _MOST_BY_LETTERS = 3, 0.8
_SURE_MATCH, _LARGEST_SCALE = 0.99, 3  # how often the ranker and the judge are right together
_LEAST_ERROR, _PRIOR_CONTROLS = 0.01, 20  # even a faultless exam leaves this rate; and so many controls vouch for it


class Control(NamedTuple):
    question: Question
    kind: Kind
    chance: float = 0.0  # for a decoy, the ranker's probability that its first candidate is right after all


@dataclass(frozen=True)
class Standing:
    """How a judge did. Controls on which it had no opinion are left out."""

    decoys: int = 0
    agreed: int = 0  # to so many decoys
    boldness: float = 0.0  # the same, with a yes at 100% counted whole and one at 50% not at all
    excused: float = 0.0  # so many of the decoys are probably right after all
    plain: int = 0
    refused: int = 0  # so many plain matches
    matches: int = 0  # plain and likely
    # Of the pairs of a match and a decoy that looks as good, the shares that it told apart rightly and wrongly.
    wins: float = 0.0
    losses: float = 0.0
    usual_yes: float = 1.0  # the median of its chances for the matches that it agreed to
    # Only with possible matches: how often it agreed, and how well shared letters alone foretell when (as an AUC).
    yeses: int | None = None
    by_letters: float = 0.5

    @classmethod
    def of(cls, answered: Iterable[tuple[Control, Chances]]) -> Self:
        graded = [_Graded.of(control, chances) for control, chances in answered if chances[0] is not None]
        decoys, matches = ([one for one in graded if (one.kind == "decoy") == kind] for kind in (True, False))
        plain = [one for one in matches if one.kind == "plain"]
        boldness = sum(max(2 * one.given - 1, 0) for one in decoys)
        about_decoys = len(decoys), sum(one.is_yes for one in decoys), boldness, sum(one.chance for one in decoys)
        refused = sum(not one.is_yes for one in plain)
        sure = [one.given for one in matches if one.is_yes and one.kind != "possible"]
        usual_yes = median(sure) if len(sure) >= FEWEST_MATCHES else 1.0
        doubted = [one for one in matches if one.kind == "possible"]
        hard = _hard_pairs(doubted or matches, decoys)
        letters = _by_letters([*doubted, *decoys]) if doubted else ()
        return cls(*about_decoys, len(plain), refused, len(matches), *hard, usual_yes, *letters)

    @property
    def trust(self) -> Trust:
        """Whoever counts shared letters passes the easy controls, and so it is the hard pairs that decide."""
        if self.decoys < FEWEST_DECOYS or self.matches < FEWEST_MATCHES:
            return "unexamined"
        if self.refused > _MOST_FALSE_NO * self.plain:
            return "failed"
        is_discerning = self.wins >= max(_FEWEST_WINS, _WINS_A_LOSS * self.losses)
        if self.yeses is None:
            is_strict = self.boldness - self.excused <= _MOST_FALSE_YES * self.decoys
            return "trusted" if is_strict and is_discerning else "failed"
        # A catalog's decoys may be duplicates, and in a clean one a good judge refuses nearly every pair. It is then
        # known by its few yeses, which do not follow the letters.
        is_strict = self.agreed <= _MOST_FALSE_YES * self.decoys
        if not (is_strict or is_discerning):
            return "undecided" if self.wins >= max(_FEWEST_WINS, _WINS_A_LOSS / 2 * self.losses) else "failed"
        is_independent = self.by_letters <= _MOST_BY_LETTERS and self.losses <= self.wins + _FEWEST_WINS
        return "trusted" if is_independent and self.yeses >= _FEWEST_YESES else "undecided"

    @property
    def weights(self) -> Weights:
        """Each of the two error rates hints at the other."""
        agreed = max(self.boldness - self.excused, 0)
        pooled = (agreed + self.refused) / (self.decoys + self.plain + _PRIOR_CONTROLS)
        counts = (agreed, self.decoys), (self.refused, self.plain)
        rates = ((wrong + _PRIOR_CONTROLS * pooled) / (count + _PRIOR_CONTROLS) for wrong, count in counts)
        false_yes, false_no = (round(max(rate, _LEAST_ERROR), 4) for rate in rates)
        sure, usual = log_odds(np.array([_SURE_MATCH, self.usual_yes])).tolist()
        return Weights(false_yes, false_no, round(min(max(sure / usual, 1), _LARGEST_SCALE), 3))


class _Graded(NamedTuple):
    kind: Kind
    chance: float
    likeness: float
    given: float

    @property
    def is_yes(self) -> bool:
        return self.given > 0.5

    @classmethod
    def of(cls, control: Control, chances: Chances) -> "_Graded":
        return cls(control.kind, float(control.chance), control_likeness(control), chances[0] or 0)


def _hard_pairs(matches: Sequence[_Graded], decoys: Sequence[_Graded]) -> tuple[float, float]:
    if not matches or not decoys:
        return 0.0, 0.0
    leads = np.subtract.outer([one.likeness for one in matches], [one.likeness for one in decoys])
    told = np.subtract.outer([int(one.is_yes) for one in matches], [int(one.is_yes) for one in decoys])
    hard = told[leads <= np.quantile(leads, _HARD_PAIRS)]
    return float((hard > 0).mean()), float((hard < 0).mean())


def _by_letters(graded: Sequence[_Graded]) -> tuple[int, float]:
    agreed, refused = ([one.likeness for one in graded if one.is_yes == flag] for flag in (True, False))
    return len(agreed), float(np.greater.outer(agreed, refused).mean()) if agreed and refused else 0.5


def in_turn(*lists: Iterable[T]) -> list[T]:
    """One of each, while any has more. Every beginning of the result is then a fair mix."""
    return [one for one in chain.from_iterable(zip_longest(*lists)) if one is not None]


def control_likeness(control: Control) -> float:
    return likeness(control.question.record, control.question.candidates[0])

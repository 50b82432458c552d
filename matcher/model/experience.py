"""All that a model has learned about its own probabilities, and the policy that follows for each seller."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from offermatch.facts.boilerplate import Boilerplate
from offermatch.model.calibration.curve import Calibration, Evidence
from offermatch.model.calibration.decoys import decoy_evidence
from offermatch.model.calibration.odds import absent_odds, log_odds
from offermatch.model.calibration.tallies import STATED, Tally
from offermatch.model.deciding import Policy
from offermatch.model.weighing.habits import Habits
from offermatch.model.weighing.profiles import LONG_FILE, Profile, Profiles
from offermatch.model.weighing.vocabulary import Vocabulary

# How far each source of evidence may be off for one seller's offers, in log-odds. The first was chosen with the
# constants of calibration/decoys.py, and the others by hand.
_HELD_OUT_BIAS, _OTHER_SELLERS_BIAS, _CHOSEN_BIAS = 0.05, 0.35, 1.5
_MOSTLY_ABSENT, _BIAS_BY_ABSENT = 0.7, 10.0  # chosen on the matches.csv of the eight feeds, with half held out
_NEXT_TO_NONE = 1e-6  # offers; what rounding leaves of a difference
# What offers score by the general ranker: a bell in log-odds, as on the benchmarks' matches.csv. It counts as 90
# held-out offers.
_GENERAL_SCORES = 1.6 * np.exp(-(((log_odds(STATED) - 2.5) / 3) ** 2) / 2) * (log_odds(STATED) < 7)
_STEP = 20  # answers outside audits count in such steps, so that decisions do not change with every one
_REMEMBERED = 20_000  # policies


class Lesson(NamedTuple):
    """A person's answer, with what the model had stated."""

    label: int
    seller: str
    estimate: float
    is_right: bool
    is_drawn: bool  # by an audit, and not chosen by the person
    is_judged: bool = False  # the estimate held a judge's opinion


class Lessons:
    def __init__(self, lessons: Iterable[Lesson] = ()) -> None:
        self._given = given = sorted(lessons)
        self.drawn, chosen = ([one for one in given if one.is_drawn == kind] for kind in (True, False))
        chosen = chosen[: len(chosen) - len(chosen) % _STEP]
        self.key = f"{len(self.drawn) + len(chosen)} {sum(one.label for one in self.drawn + chosen)}"
        self._tallied = [
            _Tallied(*([one for one in own if one.is_judged == flag] for own in (self.drawn, chosen)))
            for flag in (False, True)
        ]

    def without(self, labels: Container[int]) -> "Lessons":
        return Lessons(one for one in self._given if one.label not in labels)

    def evidence(self, seller: str, is_judged: bool = False) -> list[Evidence]:
        return self._tallied[is_judged].evidence(seller)


class _Tallied:
    def __init__(self, drawn: list[Lesson], chosen: list[Lesson]) -> None:
        by_seller = defaultdict(list)
        for lesson in drawn:
            by_seller[lesson.seller].append(lesson)
        self._own, self._all = {name: _tally(own) for name, own in by_seller.items()}, _tally(drawn)
        # People who record only their yes, or only their no, show nothing about how common each is.
        right = sum(one.is_right for one in chosen) / max(len(chosen), 1)
        self._chosen = _tally(chosen) * (4 * right * (1 - right))

    def evidence(self, seller: str) -> list[Evidence]:
        own = self._own.get(seller, Tally())
        return [own.evidence(0), (self._all - own).evidence(_OTHER_SELLERS_BIAS), self._chosen.evidence(_CHOSEN_BIAS)]


def _tally(lessons: list[Lesson]) -> Tally:
    return Tally.of(np.array([one.estimate for one in lessons]), 1, np.array([not one.is_right for one in lessons]))


@dataclass(frozen=True)
class Experience:
    held_out: Tally = field(default_factory=Tally)  # what training's matches scored, at the usual absent share
    profiles: Profiles = field(default_factory=lambda: Profiles({}))
    boilerplate: Mapping[str, Boilerplate] = field(default_factory=dict)  # of each stored feed
    sellers: Mapping[str, str] = field(default_factory=dict)  # their spellings, by folded name
    habits: Habits = field(default_factory=Habits)
    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    lessons: Lessons = field(default_factory=Lessons)
    _policies: dict[tuple[str, float, float | None], Policy] = field(default_factory=dict, init=False)

    def policy(self, seller: str, precision: float, absent: float | None = None) -> Policy:
        """With `absent`, what files have shown about scores is left aside."""
        if (policy := self._policies.get(key := (seller, precision, absent))) is None:
            if len(self._policies) > _REMEMBERED:
                self._policies.clear()
            policy = self._policies[key] = self._policy(*key)
        return policy

    def _policy(self, seller: str, precision: float, absent: float | None) -> Policy:
        profile = self.profiles.completed(seller) if absent is None else Profile()
        absent = self.profiles.absent_share(seller) if absent is None else absent
        # Held-out matches say little about a file that is nearly all absent offers, so its own decoys count for more.
        bias = _HELD_OUT_BIAS + _BIAS_BY_ABSENT * max(absent - _MOSTLY_ABSENT, 0) * (profile.offers >= LONG_FILE)
        calibration = Calibration.fit(
            self.held_out.evidence(bias), decoy_evidence(profile.scores), *self.lessons.evidence(seller)
        )
        count = profile.scores.count + self._usual_scores(absent, profile.offers)
        plain = _policy_for(precision, absent, calibration, count)
        after_judge = Calibration.fit(*self.lessons.evidence(seller, is_judged=True))
        if (heard := profile.heard).offers < _NEXT_TO_NONE:
            return plain._replace(with_judge=plain._replace(calibration=after_judge))
        # The matches that it was not asked about stand, and leave what room they have to those that it was.
        true = calibration.applied(STATED)
        standing = (heard.unasked.count + self._usual_scores(absent, heard.offers)) * (true >= plain.threshold)
        mean = after_judge.stated_for(np.array([standing @ true / max(standing.sum(), _NEXT_TO_NONE)]))
        count = heard.asked.count + Tally.of(mean, standing.sum()).count
        return plain._replace(with_judge=_policy_for(precision, absent, after_judge, count))

    def _usual_scores(self, absent: float, offers: float) -> np.ndarray:
        """What makes up for so few offers, with this share absent. Every mistake counts as an absent offer."""
        weights = STATED + absent_odds(absent) * (1 - STATED)
        count = Tally.of(STATED / weights, (self.held_out.count + _GENERAL_SCORES) * weights).count
        return np.asarray(count * max(LONG_FILE - offers, 0) / count.sum())


def _policy_for(precision: float, absent: float, calibration: Calibration, count: np.ndarray) -> Policy:
    """Where so many offers have each of the STATED probabilities."""
    threshold = calibration.threshold(STATED, count, precision)
    passed = count * (calibration.applied(STATED) >= threshold)
    expected = calibration.expected(STATED, passed)[1] if passed.any() else None
    return Policy(precision, absent, calibration, round(threshold, 4), expected)

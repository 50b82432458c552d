"""The last stage: from an offer's odds to a calibrated probability, and to match, review or none."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from offermatch.core.records import Decision
from offermatch.model.calibration.curve import Calibration
from offermatch.model.calibration.intervals import Interval

# Why an offer's probability does not decide alone: a hard conflict, a person's answer, one that no longer holds, a
# person's no to another candidate, such a no in an audit, a script that the model cannot read, the judge's no,
# strong evidence from its file against a title that looked right, or a far price under the product's own title.
Hold = Literal["", "conflict", "answered", "outdated", "rejection", "audited", "unread", "disputed", "doubted", "price"]
FREE: tuple[Hold, ...] = "", "rejection", "doubted"  # which leave an automatic match possible

_CLOSE_RUNNER_UP = 0.25  # of the best candidate's probability; set by hand
# An offer goes to review if it is at least this many times as likely to be present as the seller's average one. A fixed
# line would drop most of the doubtful present offers wherever few are present. These were chosen with the constants of
# calibration/decoys.py, for the shortest queue that misses about 7% of the present offers.
_PLAUSIBLE, _LOWEST_LINE, _HIGHEST_LINE = 0.22, 0.03, 0.15
_JUDGED_LINE = 0.2  # an opinion outweighs how many are present; set by hand


class Odds(NamedTuple):
    """All that an offer's decision rests on, besides its seller's policy."""

    estimate: float  # the best candidate's probability, before calibration
    runner_up: float  # the second candidate's share of what the best one leaves
    others: float  # and that of all the other candidates
    hold: Hold
    is_judged: bool = False  # the three numbers hold a judge's opinion

    def has_close_runner_up(self, probability: float) -> bool:
        return self.runner_up * (1 - probability) > _CLOSE_RUNNER_UP * probability


class Policy(NamedTuple):
    """Where the lines between the three decisions lie, for one seller."""

    precision: float
    absent: float  # the share of the offers that are not in the catalog
    calibration: Calibration
    threshold: float  # the probability that a match needs
    expected: Interval | None  # where the precision of the matches probably lies, if it is known what offers score
    with_judge: "Policy | None" = None  # for the offers that a judge gave an opinion on; the others stay as they are

    def decision(self, probability: float, odds: Odds) -> Decision:
        # Sure matches leave room for less sure ones. That room is not spent on guessing between two products, on a
        # look-alike, or on a second choice, which was right far less often than a first one with its probability.
        is_guess = odds.has_close_runner_up(probability) or odds.hold != ""
        if probability >= max(self.threshold, self.precision * is_guess) and odds.hold in FREE:
            return "match"
        line = min(max(_PLAUSIBLE * (1 - self.absent), _LOWEST_LINE), _HIGHEST_LINE)
        line = _JUDGED_LINE if odds.is_judged else line
        is_plausible = odds.estimate + odds.others * (1 - odds.estimate) >= line or probability >= 0.5
        return "review" if is_plausible or odds.hold in ("outdated", "audited", "unread", "price") else "none"


def decide(odds: Sequence[Odds], policies: Sequence[Policy]) -> list[tuple[float, Decision]]:
    """For each offer, its probability as it is shown, and its decision."""
    policies = [one.is_judged and policy.with_judge or policy for one, policy in zip(odds, policies, strict=True)]
    estimates, places = np.array([one.estimate for one in odds]), defaultdict(list)
    for place, policy in enumerate(policies):
        places[id(policy)].append(place)
    for own in places.values():
        estimates[own] = policies[own[0]].calibration.applied(estimates[own])
    shown = zip(estimates.round(4).tolist(), odds, policies, strict=True)
    return [(probability, policy.decision(probability, one)) for probability, one, policy in shown]

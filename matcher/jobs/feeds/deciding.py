"""One seller's estimates to decisions, at the lowest threshold that keeps the precision."""

import math
from typing import NamedTuple

import numpy as np

from offermatch.core.records import Decision
from offermatch.model.calibration.correction import Correction
from offermatch.model.ranking.decisions import Policy, has_close_runner_up
from offermatch.store.feeds import Hold
from offermatch.store.model import Model

# An offer goes to review if it is at least this many times as likely to be present as the seller's average one. A fixed
# line would drop most of the doubtful present offers wherever few are present.
_PLAUSIBLE, _LOWEST_LINE, _HIGHEST_LINE = 0.45, 0.04, 0.2


class Decider(NamedTuple):
    policy: Policy
    correction: Correction
    seller: str

    @classmethod
    def of(
        cls,
        estimates: np.ndarray,
        runner_up: np.ndarray,
        precision: float,
        absent: float,
        correction: Correction,
        seller: str,
    ) -> "Decider":
        """The arrays are of the offers that nothing holds back. People's answers leave no room for more mistakes."""
        probability = correction.applied(estimates, seller)
        is_contested = has_close_runner_up([probability, runner_up * (1 - probability)])
        falling = np.sort(
            estimates[(probability >= min(precision, 0.5)) & (~is_contested | (probability >= precision))]
        )[::-1]
        keeps = np.flatnonzero((correction.assured(falling, seller) >= precision) & (precision < 1))
        corrected = correction.applied(falling, seller).round(4)
        # Equal probabilities pass together, so the last to pass must be above the next.
        ends = (end for end in reversed(keeps) if end + 1 == len(falling) or corrected[end] > corrected[end + 1])
        threshold = next((float(corrected[end]) for end in ends), math.inf)
        threshold = threshold if correction.answers or precision == 1 else min(threshold, precision)
        line = min(max(_PLAUSIBLE * (1 - absent), _LOWEST_LINE), _HIGHEST_LINE)
        return cls(Policy(precision, threshold, absent, line), correction, seller)

    def probabilities(self, estimates: np.ndarray) -> np.ndarray:
        return self.correction.applied(estimates, self.seller).round(4)

    def decision(self, probability: float, runner_up: float, others: float, hold: Hold) -> Decision:
        left = 1 - probability
        falling = [probability, runner_up * left, (others - runner_up) * left]
        return "review" if hold in ("outdated", "unread") else self.policy.decision(falling, hard_conflict=bool(hold))


def audit_correction(model: Model) -> Correction:
    """From all that audits have shown about these weights."""
    outcomes = model.catalog.store.audits.outcomes(model=model.fingerprint)
    return Correction.fit(*([getattr(one, name) for one in outcomes] for name in ("estimate", "is_right", "seller")))

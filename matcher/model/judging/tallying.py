"""What a file's offers score once the judge has spoken, which sets the threshold for those that it read."""

from array import array
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from offermatch.model.answering import Judged
from offermatch.model.calibration.tallies import Tally
from offermatch.model.deciding import FREE
from offermatch.model.judging.report import JudgeReport
from offermatch.model.weighing.profiles import Heard


def heard(judged: Iterable[Judged]) -> dict[str, Heard]:
    """By seller."""
    rows: dict[str, array[float]] = defaultdict(lambda: array("d"))
    for match, odds, *_ in judged:
        rows[match.offer.seller].extend((odds.estimate, odds.hold in FREE, odds.is_judged))
    found = {}
    for seller, values in rows.items():
        estimates, is_free, is_judged = np.array(values).reshape(-1, 3).T
        tallies = (Tally.of(estimates, is_free * flags) for flags in (1 - is_judged, is_judged))
        found[seller] = Heard(len(estimates), *tallies)
    return found


def count_changes(report: JudgeReport, before: Judged, after: Judged) -> None:
    old, new = before.match, after.match
    report.settled += old.decision == "review" != new.decision
    report.overturned += old.decision == "match" and new.product != old.product

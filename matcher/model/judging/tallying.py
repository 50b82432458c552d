"""What a file's offers score once the judge has spoken, which sets their threshold."""

from array import array
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from offermatch.model.answering import Judged
from offermatch.model.calibration.tallies import Tally
from offermatch.model.deciding import FREE
from offermatch.model.judging.report import JudgeReport
from offermatch.model.weighing.profiles import Heard


def heard(before: Iterable[Judged], after: Iterable[Judged]) -> dict[str, Heard]:
    """By seller, from the same offers without the judge's opinions and with them."""
    rows: dict[str, array[float]] = defaultdict(lambda: array("d"))
    for old, new in zip(before, after, strict=True):
        first = [one.product for one in old.match.candidates[:1]]
        right = sum(one.probability for one in new.match.candidates if one.product in first)
        about_old = old.odds.estimate, old.odds.hold in FREE, right
        rows[old.match.offer.seller].extend((*about_old, new.odds.estimate, new.odds.hold in FREE, new.odds.is_judged))
    found = {}
    for seller, values in rows.items():
        stated, was_free, right_share, estimate, is_free, is_judged = np.array(values).reshape(-1, 6).T
        unasked, asked = (Tally.of(estimate, is_free * flags) for flags in (1 - is_judged, is_judged))
        verdicts = Tally.of(stated, was_free * is_judged, was_free * is_judged * (1 - right_share))
        found[seller] = Heard(len(stated), unasked, asked, verdicts)
    return found


def count_changes(report: JudgeReport, before: Judged, after: Judged) -> None:
    old, new = before.match, after.match
    report.settled += old.decision == "review" != new.decision
    report.overturned += old.decision == "match" and new.product != old.product

"""Which offers the judge is asked about, and which serve as its controls."""

import heapq
import pickle
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from offermatch.core.labels import text_key
from offermatch.core.records import Match, Offer
from offermatch.model.answering import Judged
from offermatch.model.catalog import LiveCatalog
from offermatch.model.judging.consultation import SHORTEST_EXAM, Consultation
from offermatch.model.judging.exam import Control, control_likeness, in_turn
from offermatch.model.judging.questions import MOST_CANDIDATES, Question, record_key
from offermatch.model.opinions import Opinion
from offermatch.runtime.sequences import Computed, Spooled

# These were set by hand, without any truth file. The `judge` benchmark shows a change.
_SURE = 0.98  # from which a match is asked about only if something about it is odd
_SUSPECT = 0.97  # what such a one counts as, in the order of the questions
_WORTH_ASKING = 0.05  # the estimate of an offer that would be decided as having no product
_WORTH_SHOWING = 0.05  # a third candidate
_LEAST_WORTH = 0.001
_REVIEW = 0.1  # what sparing a review is worth, where an automatic match is worth 1
_LIKELY, _UNLIKELY = 0.8, 0.05  # a control's first candidate, and its second
_POOL = 600  # sure offers, among which the hardest controls are sought
_YES_TO_ALL = 0.9


class _Sure(NamedTuple):
    key: int
    match: Match
    is_suspect: bool


def hear(
    judged: Iterable[Judged],
    threshold_of: Callable[[str], float],
    consultation: Consultation,
    catalog: LiveCatalog,
    singly: Callable[[Sequence[Offer]], list[Judged]],
) -> dict[int, Opinion]:
    """By place, the opinions on offers that were `judged` without any. There are none unless the judge is trusted."""
    spooled, places, worths = Spooled[bytes](), list[int](), list[float]()
    pool = _Pool()
    for place, one in enumerate(judged):
        pool.add(one)
        if worth := _worth(one, threshold_of(one.match.offer.seller)):
            spooled.extend([pickle.dumps(_question(one.match))])
            places.append(place)
            worths.append(worth)
    order = np.argsort(-np.array(worths), kind="stable").tolist()
    questions = Computed(order, lambda number: pickle.loads(spooled[number]))

    is_short = len(pool.sure) < SHORTEST_EXAM // 2
    if is_short and questions and not consultation.earlier:
        stored = consultation.notebook.matched_offers(_POOL // 2)
        for one in singly(stored) if stored else ():
            pool.add(one)
    controls = [] if is_short and consultation.earlier else pool.controls(consultation.notebook.peoples_answers())
    chances, opinions = consultation.consult(controls, questions), {}
    consultation.keep_standing()
    weights = consultation.report.standing.weights
    for number in np.flatnonzero(_are_opinions(chances)).tolist():
        given = zip(questions[number].candidates, chances[number].round(4).tolist(), strict=False)
        rated = {catalog.row_of(one.id): (one, chance) for one, chance in given if not np.isnan(chance)}
        by_row = {row: chance for row, (_, chance) in rated.items() if row is not None}
        opinions[places[order[number]]] = Opinion(by_row, weights, {row: record_key(rated[row][0]) for row in by_row})
    return opinions


def _worth(judged: Judged, threshold: float) -> float:
    """What the answer is expected to gain: a right match that waits, or the room that a wrong one takes up."""
    match, hold = judged.match, judged.odds.hold
    if not match.candidates or hold in ("answered", "outdated", "audited"):
        return 0
    if match.decision == "match":
        if match.probability >= _SURE and not judged.is_suspect:
            return 0
        return min((1 - min(match.probability, _SUSPECT)) * threshold / max(1 - threshold, 0.01), threshold)
    chance = sum(one.probability for one in match.candidates[judged.is_firmly_barred : 2])
    if match.decision == "none":
        return max(chance, _LEAST_WORTH) * (judged.odds.estimate >= _WORTH_ASKING and not judged.is_firmly_barred)
    return chance + _REVIEW


def _question(match: Match) -> Question:
    further = [one for one in match.candidates[2:MOST_CANDIDATES] if one.probability >= _WORTH_SHOWING]
    return Question(match.offer, [one.product for one in (*match.candidates[:2], *further)])


def _are_opinions(chances: np.ndarray) -> np.ndarray:
    """An offer is one product at most. The same yes to all candidates is what a title that gives orders brings."""
    is_given = ~np.isnan(chances)
    lowest, highest = np.fmin.reduce(chances, 1), np.fmax.reduce(chances, 1)
    is_yes_to_all = (is_given.sum(1) > 1) & ((lowest >= _YES_TO_ALL) | ((lowest > 0.5) & (lowest == highest)))
    return np.asarray((is_given[:, 0] | (chances > 0.5).any(1)) & ~is_yes_to_all)


class _Pool:
    """A sample of the sure offers that depends on their texts alone, so that next week's exam is mostly known."""

    def __init__(self) -> None:
        self.sure: dict[int, _Sure] = {}
        self._keys: list[int] = []  # a heap

    def add(self, judged: Judged) -> None:
        match, (key, seen) = judged.match, (text_key(judged.match.offer), self.sure)
        if len(match.candidates) < 2 or judged.odds.hold or key in seen:
            return
        if match.probability >= _LIKELY and match.candidates[1].probability <= _UNLIKELY:
            seen[key] = _Sure(key, match, judged.is_suspect)
            heapq.heappush(self._keys, key)
            if len(seen) > _POOL:
                del seen[heapq.heappop(self._keys)]

    def controls(self, peoples: Sequence[Control]) -> list[Control]:
        """Every other one is a decoy: a sure offer without its product, which is what an absent offer looks like."""
        sure = sorted(self.sure.values(), key=lambda one: one.key)
        decoys = [
            Control(Question(match.offer, [one.product for one in match.candidates[1:3]]), "decoy", chance)
            for _, match, _ in sure
            for chance in [match.candidates[1].probability]
        ]
        matches = [
            Control(_question(one.match), "likely" if one.is_suspect or one.match.probability < 0.95 else "plain")
            for one in sure
        ]
        by_letters = sorted(range(len(decoys)), key=lambda n: -control_likeness(decoys[n]))
        by_ranker = sorted(range(len(decoys)), key=lambda n: -decoys[n].chance)
        hardest = [decoys[n] for n in dict.fromkeys(in_turn(by_letters, by_ranker))]
        plain = [one for one in matches if one.kind == "plain"]
        likely = sorted((one for one in matches if one.kind == "likely"), key=control_likeness)
        return in_turn(hardest, in_turn(likely, plain), peoples)

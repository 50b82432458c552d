"""Each offer's final answer: its decision and reasons, and how it has changed since the seller's previous feed."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from offermatch.core.records import Candidate, Change, Offer, Product, variant_title
from offermatch.facts.boilerplate import Boilerplate
from offermatch.jobs.feeds.deciding import Decider
from offermatch.jobs.feeds.estimates import Estimates
from offermatch.jobs.feeds.results import FeedMatch, SellerSummary
from offermatch.jobs.feeds.scoring import NO_ROW, Scores, reasons_for
from offermatch.jobs.feeds.spool import Spool
from offermatch.model.calibration.correction import Correction
from offermatch.model.explaining import could_also_be
from offermatch.model.labels.scope import ABSENT, CONFIRMED, OfferLabels
from offermatch.model.ranking.decisions import has_close_runner_up
from offermatch.runtime.parallel import batched
from offermatch.store.feeds import Answer, Hold, Listing
from offermatch.store.model import Model

_BATCH = 2_000
_NOTHING_SAID = OfferLabels()
_JUDGED = 0.25  # from this probability on, an offer in another script has enough in common to be judged as any other


class _Judged(NamedTuple):
    """One offer. The first three are catalog rows: the ranker's favourite, and the best two after competition."""

    first: int
    best: int
    second: int
    has_conflict: bool
    is_unread: bool
    is_contested: bool
    probability: float
    estimate: float
    runner_up: float
    others: float


class Answers:
    def __init__(
        self,
        model: Model,
        scores: Scores,
        estimates: Estimates,
        labelled: Mapping[int, OfferLabels],
        sellers: Mapping[str, np.ndarray],
        precision: float,
        correction: Correction,
    ) -> None:
        self._model, self._estimates, self._labelled, self._sellers = model, estimates, labelled, sellers
        self.correction, everyone = correction, np.arange(len(scores.rows))
        self._first, self._best = scores.rows[:, 0].copy(), scores.rows[everyone, estimates.best]
        self._second = scores.rows[everyone, estimates.second]
        self._has_conflict = scores.hard_conflict[everyone, estimates.best]
        self._is_unread = scores.is_unread[everyone, estimates.best] & (estimates.probability < _JUDGED)
        is_free = ~self._has_conflict
        is_free[[place for place, said in labelled.items() if said.confirmed or said.outdated]] = False
        self._deciders, self._probability = {}, np.zeros(len(everyone))
        for seller, places in sellers.items():
            free, absent = places[is_free[places]], round(1 - float(estimates.present[places].mean()), 3)
            decider = Decider.of(
                estimates.probability[free], estimates.runner_up[free], precision, absent, correction, seller
            )
            self._deciders[seller], self._probability[places] = (
                decider,
                decider.probabilities(estimates.probability[places]),
            )
        self._counts: dict[str, Counter[str]] = defaultdict(Counter)
        self._before = {seller: model.catalog.store.feeds.counts(seller).total() for seller in sellers}

    def write(self, spool: Spool, sellers: np.ndarray, plain: Callable[[Offer], Offer]) -> None:
        """`sellers` gives each offer's position among the spool's."""
        for number, batch in enumerate(batched(spool.scored(), _BATCH)):
            span = slice(number * _BATCH, number * _BATCH + len(batch))
            names = [spool.sellers[seller] for seller in sellers[span].tolist()]
            identities, digests, reasons = map(list, zip(*batch, strict=True))
            moved = np.flatnonzero((self._best[span] != self._first[span]) & (self._best[span] != NO_ROW))
            if len(moved):
                offers = [plain(listing.offer) for listing in spool.listings((span.start + moved).tolist())]
                with self._model.catalog.indexes() as indexes:
                    for place, said in zip(
                        moved, reasons_for(self._model, indexes, offers, self._best[span][moved]), strict=True
                    ):
                        reasons[place] = "\n".join(said)
            answers = self._answers(span, names, reasons)
            changes = self._changes(names, identities, digests, answers)
            spool.add_answers(one._replace(change=change) for one, change in zip(answers, changes, strict=True))

    def _answers(self, span: slice, sellers: Sequence[str], reasons: Sequence[str]) -> list[Answer]:
        estimates, rows = self._estimates, np.unique([self._first[span], self._best[span], self._second[span]])
        products = self._model.catalog.at_rows(rows[rows != NO_ROW].tolist())
        columns = self._first, self._best, self._second, self._has_conflict, self._is_unread, estimates.is_contested
        shares = self._probability, estimates.probability, estimates.runner_up, estimates.others
        judged = map(_Judged, *(column[span].tolist() for column in (*columns, *shares)))
        return [
            self._answer(one, self._labelled.get(place, _NOTHING_SAID), self._deciders[seller], why, products)
            for place, (one, seller, why) in enumerate(zip(judged, sellers, reasons, strict=True), span.start)
        ]

    def _answer(
        self, one: _Judged, said: OfferLabels, decider: Decider, why: str, products: Mapping[int, Product]
    ) -> Answer:
        candidate = products[one.best].id if one.best != NO_ROW else ""
        if candidate in said.rejected:
            candidate, why = "", "a person rejected every product that it resembles"
        if answer := persons_answer(self._model, said, candidate):
            return answer
        hold: Hold = "unread" if one.is_unread else "conflict" if one.has_conflict else ""
        hold = "outdated" if said.outdated else hold
        decision, remarks = decider.decision(one.probability, one.runner_up, one.others, hold), [said.outdated, why]
        is_shown = decision == "review" or (decision == "none" and one.first == one.best)
        if one.is_contested and is_shown and one.first != NO_ROW:
            remarks.append(f'another offer of this seller fits "{variant_title(products[one.first])}"')
        is_close = has_close_runner_up([one.probability, one.runner_up * (1 - one.probability)])
        if decision == "review" and is_close and one.second != NO_ROW:
            remarks.append(could_also_be(variant_title(products[one.second])))
        why = "\n".join(filter(None, remarks))
        return Answer(decision, candidate, one.probability, why, one.estimate, one.runner_up, one.others, hold)

    def _changes(
        self, sellers: Sequence[str], identities: Sequence[str], digests: Sequence[int], answers: Sequence[Answer]
    ) -> list[Change]:
        asked = defaultdict(list)
        for seller, identity in zip(sellers, identities, strict=True):
            asked[seller].append(identity)
        feeds, changes = self._model.catalog.store.feeds, list[Change]()
        earlier = {seller: feeds.earlier(seller, own) if self._before[seller] else {} for seller, own in asked.items()}
        for seller, identity, digest, answer in zip(sellers, identities, digests, answers, strict=True):
            old_digest, old_decision = earlier[seller].get(identity, (None, None))
            changes.append("new" if old_digest is None else "same" if old_digest == digest else "changed")
            counts = self._counts[seller]
            for name in (changes[-1], answer.decision, answer.hold):
                counts[name] += 1
            counts["found"] += (old_decision, answer.decision, answer.hold) == ("none", "match", "")
        return changes

    def summary(self, seller: str, boilerplate: Boilerplate, is_foreign: bool) -> SellerSummary:
        places, counts = self._sellers[seller], self._counts[seller]
        return SellerSummary(
            seller=seller,
            offers=len(places),
            absent_share=self._deciders[seller].policy.absent,
            threshold=self._deciders[seller].policy.threshold,
            matched=counts["match"],
            review=counts["review"],
            none=counts["none"],
            new=counts["new"],
            changed=counts["changed"],
            gone=self._before[seller] - counts["same"] - counts["changed"],
            found_since=counts["found"],
            outdated=counts["outdated"],
            boilerplate=boilerplate.openings + boilerplate.endings,
            is_foreign=is_foreign,
        )


def persons_answer(model: Model, said: OfferLabels, candidate_id: str) -> Answer | None:
    if said.confirmed:
        return Answer("match", said.confirmed.id, 1.0, CONFIRMED, 1.0, 0.0, 0.0, "answered")
    if said.is_absent(model.catalog, candidate_id):
        return Answer("none", candidate_id, 0.0, ABSENT, 0.0, 0.0, 0.0, "answered")
    return None


def feed_matches(model: Model, answered: Iterable[tuple[Listing, Answer]], width: int) -> Iterator[FeedMatch]:
    """Rows from memory may have fewer cells than later ones, so they are filled up to `width`."""
    for batch in batched(answered, _BATCH):
        products = model.catalog.store.latest({answer.candidate_id for _, answer in batch})
        for listing, answer in batch:
            product, cells = products.get(answer.candidate_id), json.loads(listing.cells)
            candidates, cells = (Candidate(product, answer.probability),) if product else (), (*cells, *[""] * width)
            reasons = tuple(answer.reasons.split("\n"))
            yield FeedMatch(listing.offer, answer.decision, reasons, candidates, answer.change, cells[:width])

"""Drawing a sample from the stored feeds, and learning from its answers."""

from collections.abc import Iterator, Sequence

import numpy as np

from offermatch.core.errors import InputError, Remedy
from offermatch.core.records import variant_title
from offermatch.io.reading import read_rows
from offermatch.io.sources import Source, source_name
from offermatch.io.writing import price_cell
from offermatch.jobs.feeds.deciding import Decider, audit_correction
from offermatch.jobs.feeds.results import Audit
from offermatch.jobs.feeds.stored import current_answers
from offermatch.model.calibration.correction import Correction
from offermatch.model.calibration.intervals import wilson
from offermatch.model.calibration.sampling import draw
from offermatch.store.audits import Question, Reply
from offermatch.store.feeds import Answer, Listing, StoredFeed
from offermatch.store.model import Model

AUDIT_COLUMNS = ("seller", "offer_id", "candidate_id", "answer")
_SHOWN = ("offer_title", "candidate_title", "offer_price", "candidate_price", "link")
SAMPLE_COLUMNS = (*AUDIT_COLUMNS, *_SHOWN)
_ANSWERS = {"yes": True, "y": True, "true": True, "1": True, "no": False, "n": False, "false": False, "0": False}


def draw_sample(model: Model, size: int, feeds: Sequence[StoredFeed]) -> list[dict[str, str]]:
    """The sample shows no decision, which would sway the answer."""
    if size < 1:
        raise InputError(f"The size is {size}, but must be 1 or more, such as 200.")
    audits = model.catalog.store.audits
    if stale := [feed for feed in feeds if feed.model != model.fingerprint]:
        raise InputError(
            f"{stale[0].file} was judged before the model was retrained.",
            Remedy("Run `offermatch feed` on it again.", "Upload it again."),
        )

    def open_offers() -> Iterator[tuple[tuple[int, int], Listing, Answer]]:
        for number, feed in enumerate(feeds):
            pairs = current_answers(model, feed.seller)
            yield from (((number, listing.place), listing, answer) for listing, answer in pairs if not answer.hold)

    fields = [("key", int, 2), ("probability", float), ("is_match", bool)]
    offers = np.fromiter(((key, one.probability, one.decision == "match") for key, _, one in open_offers()), fields)
    rng = np.random.default_rng([audits.next_sample(), len(offers)])
    drawn = dict.fromkeys(
        map(tuple, offers["key"][draw(offers["probability"], offers["is_match"], size, rng)].tolist())
    )
    found = {key: (listing, answer) for key, listing, answer in open_offers() if key in drawn}
    if not found:
        raise InputError("The stored feeds have no unanswered offer that may be a match, so there is nothing to audit.")
    products, matches = (
        model.catalog.store.latest(answer.candidate_id for _, answer in found.values()),
        int(offers["is_match"].sum()),
    )
    questions, rows = [], []
    distinct = {(one[0].offer.seller, one[0].offer.id): one for key in drawn if (one := found.get(key))}
    for listing, answer in distinct.values():  # an answer names its offer by its id, which a file may repeat
        offer, product = listing.offer, products[answer.candidate_id]
        questions.append(Question(offer, product.id, answer.estimate, matches * (answer.decision == "match")))
        prices = price_cell(offer.price), price_cell(product.price)
        cells = offer.seller, offer.id, product.id, "", variant_title(offer), variant_title(product), *prices
        rows.append(dict(zip(SAMPLE_COLUMNS, (*cells, listing.link), strict=True)))
    audits.ask(questions, model.fingerprint)
    return rows


def import_answers(model: Model, source: Source) -> Audit:
    return conclude(model, model.catalog.store.audits.answer(_replies(source)))


def conclude(model: Model, sample: int) -> Audit:
    """Measures the precision by the sample's answers, and moves the stored feeds' thresholds."""
    store, correction = model.catalog.store, audit_correction(model)
    outcomes = store.audits.outcomes(sample=sample)
    counts = [_decide_again(model, feed, correction) for feed in store.feeds.all() if feed.model == model.fingerprint]
    before, after = (sum(pair[side] for pair in counts) for side in (0, 1))
    checked = [outcome for outcome in outcomes if outcome.matches]
    if not checked:
        return Audit(len(outcomes), 0, None, None, None, before, after)
    right = sum(outcome.is_right for outcome in checked)
    interval = wilson(right, len(checked), checked[0].matches)
    return Audit(len(outcomes), len(checked), right / len(checked), *interval, before, after)


def _replies(source: Source) -> list[Reply]:
    replies = []
    for place, cells in read_rows(source, "sample", AUDIT_COLUMNS):
        if answer := cells["answer"].casefold():
            if answer not in _ANSWERS:
                raise InputError(f"{place}: the answer is '{cells['answer']}'. Write yes or no, or leave it empty.")
            replies.append(Reply(place, cells["seller"], cells["offer_id"], cells["candidate_id"], _ANSWERS[answer]))
    if not replies:
        raise InputError(f"{source_name(source, 'sample')} has no answers. Write yes or no in the column 'answer'.")
    return replies


def _decide_again(model: Model, feed: StoredFeed, correction: Correction) -> tuple[int, int]:
    """Returns the automatic matches before and after."""
    fields = [
        ("place", int),
        ("estimate", float),
        ("runner_up", float),
        ("others", float),
        ("is_free", bool),
        ("was_matched", bool),
    ]
    offers = np.fromiter(
        (
            (
                listing.place,
                answer.estimate,
                answer.runner_up,
                answer.others,
                not answer.hold,
                answer.decision == "match",
            )
            for listing, answer in current_answers(model, feed.seller)
            if answer.hold in ("", "conflict")
        ),
        fields,
    )
    free = offers[offers["is_free"]]
    decider = Decider.of(
        free["estimate"], free["runner_up"], feed.precision, feed.absent_share, correction, feed.seller
    )
    probabilities = decider.probabilities(offers["estimate"]).tolist()
    decisions = [
        decider.decision(probability, one["runner_up"], one["others"], "" if one["is_free"] else "conflict")
        for probability, one in zip(probabilities, offers, strict=True)
    ]
    answers = zip(decisions, probabilities, offers["place"].tolist(), strict=True)
    model.catalog.store.feeds.decide_again(feed, decider.policy.threshold, answers)
    return int(offers["was_matched"].sum()), decisions.count("match")

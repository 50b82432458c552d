"""Drawing a sample from the stored feeds, and learning from its answers."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace

import numpy as np

from offermatch.core.errors import InputError, Remedy
from offermatch.core.records import variant_title
from offermatch.io.reading import read_rows
from offermatch.io.sources import Source, source_name
from offermatch.io.writing import price_cell
from offermatch.jobs.feeds.results import Audit
from offermatch.jobs.feeds.stored import StoredFeeds
from offermatch.model.calibration.intervals import wilson
from offermatch.model.calibration.sampling import draw
from offermatch.model.deciding import FREE
from offermatch.store.audits import Question, Reply
from offermatch.store.feeds import Answer, Listing, StoredFeed
from offermatch.store.journal import changing

AUDIT_COLUMNS = ("seller", "offer_id", "candidate_id", "answer")
_SHOWN = ("offer_title", "candidate_title", "offer_price", "candidate_price", "link")
SAMPLE_COLUMNS = (*AUDIT_COLUMNS, *_SHOWN)
_ANSWERS = {"yes": True, "y": True, "true": True, "1": True, "no": False, "n": False, "false": False, "0": False}


def draw_sample(stored: StoredFeeds, size: int, feeds: Sequence[StoredFeed]) -> list[dict[str, str]]:
    rows, questions = drawn_sample(stored, size, feeds)
    stored.store.audits.ask(questions, stored.fingerprint)
    return rows


def drawn_sample(
    stored: StoredFeeds, size: int, feeds: Sequence[StoredFeed]
) -> tuple[list[dict[str, str]], list[Question]]:
    """Its rows show no decision, which would sway the answer. The questions are still to be stored."""
    if size < 1:
        raise InputError(f"The size is {size}, but must be 1 or more, such as 200.")
    audits = stored.store.audits
    if stale := [feed for feed in feeds if feed.model != stored.fingerprint]:
        raise InputError(
            f"{stale[0].file} was judged before the model was retrained.",
            Remedy("Run `offermatch feed` on it again.", "Upload it again."),
        )

    def open_offers() -> Iterator[tuple[tuple[int, int], Listing, Answer]]:
        for number, feed in enumerate(feeds):
            pairs = stored.answers(feed.seller)
            yield from (((number, listing.place), listing, answer) for listing, answer in pairs if answer.hold in FREE)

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
        stored.store.latest(answer.candidate_id for _, answer in found.values()),
        int(offers["is_match"].sum()),
    )
    questions, rows = [], []
    distinct = {(one[0].offer.seller, one[0].offer.id): one for key in drawn if (one := found.get(key))}
    for listing, answer in distinct.values():  # an answer names its offer by its id, which a file may repeat
        offer, product = listing.offer, products[answer.candidate_id]
        population = matches * (answer.decision == "match")
        questions.append(Question(offer, product.id, answer.estimate, population, answer.odds.is_judged))
        prices = price_cell(offer.price), price_cell(product.price)
        cells = offer.seller, offer.id, product.id, "", variant_title(offer), variant_title(product), *prices
        rows.append(dict(zip(SAMPLE_COLUMNS, (*cells, listing.link), strict=True)))
    return rows, questions


def import_answers(stored: StoredFeeds, source: Source) -> Audit:
    earlier = {lesson.label for lesson in stored.pipeline.experience().lessons.drawn}
    replies = read_replies(source)
    with changing(stored.store.database, "import") as (_, steps):
        sample = stored.store.audits.answer(replies, steps=steps)
        steps.summary = f"{len(replies):,} answers of an audit were imported."
    return conclude(stored, sample, earlier)


def conclude(stored: StoredFeeds, sample: int, earlier: Container[int] = ()) -> Audit:
    """The precision by the sample's answers, and what they changed. The labels in `earlier` had counted before."""
    outcomes = stored.store.audits.outcomes(sample)
    before, after = _automatic_matches(stored, {one.label for one in outcomes if one.label not in earlier})
    checked = [outcome for outcome in outcomes if outcome.matches]
    if not checked:
        return Audit(len(outcomes), 0, None, None, None, before, after)
    right = sum(outcome.is_right for outcome in checked)
    interval = wilson(right, len(checked), checked[0].matches)
    return Audit(len(outcomes), len(checked), right / len(checked), *interval, before, after)


def read_replies(source: Source) -> list[Reply]:
    replies = []
    for place, cells in read_rows(source, "sample", AUDIT_COLUMNS):
        if answer := cells["answer"].casefold():
            if answer not in _ANSWERS:
                raise InputError(f"{place}: the answer is '{cells['answer']}'. Write yes or no, or leave it empty.")
            replies.append(Reply(place, cells["seller"], cells["offer_id"], cells["candidate_id"], _ANSWERS[answer]))
    if not replies:
        raise InputError(f"{source_name(source, 'sample')} has no answers. Write yes or no in the column 'answer'.")
    return replies


def _automatic_matches(stored: StoredFeeds, labels: Container[int]) -> tuple[int, int]:
    """Of the stored offers that nobody has answered: without what these labels teach, and with it."""
    now, before, after = stored.pipeline.experience(), 0, 0
    then = replace(now, lessons=now.lessons.without(labels))
    for feed in (feed for feed in stored.store.feeds.all() if feed.model == stored.fingerprint):
        for batch in stored.store.feeds.offers(feed.seller):
            pairs = zip(batch, stored.as_they_stand(batch), strict=True)
            free = [(first, answer) for (_, first), (_, answer) in pairs if not answer.said]
            decisions = [first.decision for first, _ in free]
            if stored.has_learned_since(feed, then):
                decisions = [decision for _, decision in stored.decided(feed, [one.odds for _, one in free], then)]
            before, after = before + decisions.count("match"), after + sum(one.decision == "match" for _, one in free)
    return before, after

"""The stored feeds as they stand: with what people have said since, and without products that have left."""

from collections.abc import Iterator, Sequence

from offermatch.core.errors import InputError, Remedy
from offermatch.jobs.feeds.answers import persons_answer
from offermatch.model.labels.scope import OfferLabels, labels_of
from offermatch.store.feeds import Answer, Listing, StoredFeed
from offermatch.store.model import Model

_CHANGED = "its answer or its product has changed since the feed was judged"


def stored_feeds(model: Model, seller: str | None = None) -> list[StoredFeed]:
    feeds = model.catalog.store.feeds.all()
    if not feeds:
        raise InputError(
            "The model has no stored feed.",
            Remedy("Run `offermatch feed MODEL OFFERS --out FILE` first.", "Upload a file of offers first."),
        )
    chosen = [feed for feed in feeds if seller in (None, feed.seller)]
    if not chosen:
        listed = ", ".join(repr(feed.seller) for feed in feeds)
        raise InputError(f"There is no feed of the seller '{seller}'; the model has {listed}. Name one of them.")
    return chosen


def current_answers(model: Model, seller: str, last: int = -1) -> Iterator[tuple[Listing, Answer]]:
    """Of the offers after the place `last`."""
    for batch in model.catalog.store.feeds.offers(seller, last):
        yield from as_they_stand(model, batch)


def as_they_stand(model: Model, stored: Sequence[tuple[Listing, Answer]]) -> Iterator[tuple[Listing, Answer]]:
    catalog = model.catalog
    with catalog.indexes() as indexes:
        labelled = labels_of(catalog, indexes, [listing.offer for listing, _ in stored])
    gone = {id_ for id_ in {answer.candidate_id for _, answer in stored} if id_ and catalog.row_of(id_) is None}
    for place, (listing, answer) in enumerate(stored):
        said = labelled.get(place, OfferLabels())
        if answered := persons_answer(model, said, answer.candidate_id):
            yield listing, answered._replace(change=answer.change)
        elif answer.candidate_id in said.rejected:
            yield listing, answer._replace(decision="none", hold="answered", reasons="a person rejected this product")
        elif answer.hold == "answered" or answer.candidate_id in gone:  # it must be judged again
            yield listing, answer._replace(decision="review", hold="answered", reasons=_CHANGED)
        else:
            yield listing, answer


def is_persons(answer: Answer) -> bool:
    """Of an answer as it stands."""
    return answer.hold == "answered" and answer.decision != "review"

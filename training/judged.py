"""What a trusted judge's answers about the stored feeds can teach. They are never stored as labels."""

from dataclasses import replace

from offermatch.core.labels import text_key
from offermatch.core.records import ConfirmedOffer
from offermatch.jobs.feeds.stored import StoredFeeds

_CLEAR = 0.25  # how near to 0 or 1 its chance must be; set by hand


def judged_offers(feeds: StoredFeeds) -> list[ConfirmedOffer]:
    """Those that nobody has answered, and whose decision follows the judge. Each text counts once."""
    found: dict[int, ConfirmedOffer] = {}
    for feed in (feed for feed in feeds.store.feeds.all() if feed.judge_summary):
        for listing, answer in feeds.answers(feed.seller):
            if answer.opinion is None or answer.said:
                continue
            offer = replace(listing.offer, title=feed.boilerplate.stripped(listing.offer.title))
            if answer.decision == "match" and answer.opinion >= 1 - _CLEAR:
                found[text_key(offer)] = ConfirmedOffer(offer, answer.candidate_id)
            elif answer.decision == "none" and answer.opinion <= _CLEAR:
                found[text_key(offer)] = ConfirmedOffer(offer, "")
    return list(found.values())

"""The public routes for feeds and audits."""

from itertools import islice
from typing import Annotated

from fastapi import APIRouter, Query

from offermatch.apps.service import limits, schemas
from offermatch.apps.service.api import Limit, public_router
from offermatch.apps.service.refusals import Refusal, blaming
from offermatch.apps.service.workroom import Workroom
from offermatch.core.records import Decision
from offermatch.engine import Matcher
from offermatch.io.sources import Table
from offermatch.io.values import text
from offermatch.store.feeds import StoredFeed
from offermatch.store.sellers import remove_feeds

Seller = Annotated[str, Query(description="Empty for the feed that names none")]


def feed_routes(room: Workroom) -> APIRouter:
    router, feeds = public_router("Feeds"), room.store.feeds

    def decisions(seller: str) -> dict[str, int]:
        return {name: count for name, count in room.board.counts([seller]).items() if count and name != "answered"}

    def listed(stored: list[StoredFeed]) -> schemas.FeedList:
        return schemas.FeedList.of({"feeds": [{**one._asdict(), "decisions": decisions(one.seller)} for one in stored]})

    def known(seller: str) -> str:
        if not feeds.of_sellers([name := room.store.spellings().name(text(seller))]):
            raise Refusal(404, f"There is no feed of the seller '{seller}'. /v1/feeds lists them.", "seller")
        return name

    @router.get("/feeds", summary="List the stored feeds")
    def list_feeds() -> schemas.FeedList:
        """Each seller's latest."""
        return listed(feeds.all())

    @router.post("/feeds", summary="Judge and store a feed", status_code=201)
    def store_feed(asked: schemas.FeedRequest) -> schemas.FeedResult:
        """The offers are weighed as a whole, with the judge if there is one, and replace their sellers' feeds."""
        with blaming("offers"):
            rows = Table("offers", lambda: enumerate(offer.cells() for offer in asked.offers), unit="offer")
            judge, limit = room.judging
            given = asked.model_dump(exclude={"offers", "seller"})
            feed = room.matcher.feed(rows, seller=asked.seller or "", judge=judge, llm_limit=limit, **given)
        sellers = {one.seller for one in feed.sellers}
        stored = listed([one for one in feeds.all() if one.seller in sellers]).feeds
        return schemas.FeedResult.of({"feeds": stored, "sellers": feed.sellers})

    @router.delete("/feeds", summary="Remove a seller's feed", status_code=204)
    def remove_feed(seller: Seller) -> None:
        """Its history goes too. People's decisions about its offers are kept."""
        remove_feeds(room.store.database, [known(seller)])

    @router.get("/feeds/offers", summary="List a feed's offers")
    def list_feed_offers(
        seller: Seller = "",
        decision: Decision | None = None,
        after: Annotated[int, Query(ge=-1, lt=2**62, description="Only those at a later place")] = -1,
        limit: Limit = limits.LISTED,
    ) -> schemas.FeedOfferList:
        """In the file's order, each with its answer as it stands after people's decisions."""
        wanted = (pair for pair in room.feeds.answers(known(seller), after) if decision in (None, pair[1].decision))
        later = [
            {**answer._asdict(), **listing._asdict(), "reasons": answer.reasons.split("\n")}
            for listing, answer in islice(wanted, limit + 1)
        ]
        next_after = later[limit - 1]["place"] if len(later) > limit else None
        return schemas.FeedOfferList.of({"offers": later[:limit], "next_after": next_after})

    return router


def audit_routes(matcher: Matcher) -> APIRouter:
    router = public_router("Audits")

    @router.post("/audits", summary="Draw a sample from the stored feeds", status_code=201)
    def draw_audit(asked: schemas.AuditRequest) -> schemas.AuditSample:
        """Each question is whether an offer is the candidate beside it."""
        with blaming("seller"):
            return schemas.AuditSample.of({"questions": matcher.audit(size=asked.size, seller=asked.seller)})

    @router.post("/audits/answers", summary="Answer a sample")
    def answer_audit(given: schemas.AuditAnswers) -> schemas.AuditResult:
        """This measures the precision, and moves the thresholds of the stored feeds and of later matches."""
        with blaming("answers"):
            return schemas.AuditResult.of(matcher.import_audit([one.model_dump() for one in given.answers]))

    return router

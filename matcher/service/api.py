"""The public routes, under /v1."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Security
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPBearer

from offermatch.engine import Matcher, model_of
from offermatch.formats.reading import as_offer, read_products
from offermatch.formats.values import text
from offermatch.records import Match, Offer, has_title
from offermatch.service import limits, schemas
from offermatch.service.batching import Batcher, match_all
from offermatch.service.metrics import Metrics
from offermatch.service.refusals import Refusal, blaming

ProductId = Annotated[str, Path(max_length=limits.ID_CHARACTERS, description="It may hold slashes")]
_PRODUCT = "/products/{id:path}"


def _router(tag: str) -> APIRouter:
    described = Security(HTTPBearer(auto_error=False, description="If the service has a token"))  # Guard enforces it
    refused = {"model": schemas.Error, "description": "The request is refused"}
    failed = {"model": schemas.Error, "description": "The model cannot be read or written"}
    return APIRouter(prefix="/v1", tags=[tag], dependencies=[described], responses={"4XX": refused, "5XX": failed})


def matching_routes(matcher: Matcher, metrics: Metrics) -> APIRouter:
    router, batcher = _router("Matching"), Batcher(matcher)

    @router.post("/match", summary="Match one offer")
    async def match(asked: schemas.MatchRequest) -> schemas.MatchResult:
        found = await batcher.match(_offer(asked.offer, "offer", asked.seller), asked.precision, asked.absent)
        metrics.count([found])
        return _result(found, asked.candidates)

    @router.post("/match/batch", summary="Match many offers")
    async def match_batch(asked: schemas.BatchRequest) -> schemas.BatchResult:
        """Each answer is the same as the offer gets by itself."""

        def work() -> tuple[list[Match], schemas.BatchResult]:
            offers = [_offer(offer, f"offers[{place}]", asked.seller) for place, offer in enumerate(asked.offers)]
            found = match_all(matcher, offers, asked.precision, asked.absent)
            return found, schemas.BatchResult(results=[_result(one, asked.candidates) for one in found])

        found, result = await run_in_threadpool(work)
        metrics.count(found)
        return result

    return router


def product_routes(matcher: Matcher) -> APIRouter:
    router = _router("Products")

    @router.put(_PRODUCT, summary="Add or replace a product")
    def put_product(id: ProductId, given: schemas.RecordInput) -> schemas.Record:
        """It is on disk, and can be matched, when the answer comes."""
        if not text(id):
            raise Refusal(422, "The id is empty. Put the product at /v1/products/ID.", "id")
        if given.id and text(given.id) != text(id):
            raise Refusal(422, f"The body's id is '{given.id}', but the address says '{id}'. Leave it out.", "id")
        with blaming("body"):
            [product] = read_products([{**given.cells(), "id": id}])
        if not has_title(product):
            raise Refusal(422, "The title has no letter or digit, so nothing could match it.", "title")
        matcher.add(product)
        return schemas.Record.of(product)

    @router.get(_PRODUCT, summary="Read a product")
    def get_product(id: ProductId) -> schemas.Record:
        if (product := model_of(matcher).catalog.product(text(id))) is None:
            raise Refusal(404, f"The product '{id}' is not in the catalog. Check the id.", "id")
        return schemas.Record.of(product)

    @router.delete(_PRODUCT, summary="Remove a product", status_code=204)
    def delete_product(id: ProductId) -> None:
        """Its decisions are kept, and count again if it returns."""
        with blaming("id", 404):
            matcher.remove(id)

    return router


def decision_routes(matcher: Matcher) -> APIRouter:
    router = _router("Decisions")

    @router.post("/decisions", summary="Record a person's decision", status_code=201)
    def record_decision(given: schemas.DecisionRequest) -> schemas.RecordedDecision:
        """It takes effect at once, and retraining learns from it."""
        offer, product_id = _offer(given.offer, "offer", given.seller), given.product_id or ""
        if bool(product_id) == (given.kind == "absent"):
            raise Refusal(422, f"'{given.kind}' {'takes no' if product_id else 'needs a'} product_id.", "product_id")
        with blaming("product_id" if has_title(offer) else "offer.title"):
            if given.kind == "reject":
                return schemas.RecordedDecision.of(matcher.reject(offer, product_id))
            return schemas.RecordedDecision.of(matcher.confirm(offer, product_id or None))

    @router.get("/decisions", summary="List the decisions that stand")
    def list_decisions(
        after: Annotated[int, Query(ge=0, description="Only those with a higher number")] = 0,
        limit: Annotated[int, Query(ge=1, le=limits.DECISIONS_LISTED)] = limits.DECISIONS_LISTED,
    ) -> schemas.DecisionList:
        """Oldest first."""
        later = [verdict for verdict in matcher.decisions() if verdict.number > after]
        next_after = later[limit - 1].number if len(later) > limit else None
        return schemas.DecisionList.of({"decisions": later[:limit], "next_after": next_after})

    @router.delete("/decisions/{number}", summary="Undo a decision", status_code=204)
    def undo_decision(number: int) -> None:
        """What it overruled stands again."""
        with blaming("number", 404):
            matcher.undo(number)

    return router


def feed_routes(matcher: Matcher) -> APIRouter:
    router, feeds = _router("Feeds"), model_of(matcher).catalog.store.feeds

    @router.get("/feeds", summary="List the stored feeds")
    def list_feeds() -> schemas.FeedList:
        """Each seller's latest, as `offermatch feed` stored it."""
        listed = [{**feed._asdict(), "decisions": feeds.counts(feed.seller)} for feed in feeds.all()]
        return schemas.FeedList.of({"feeds": listed})

    return router


def _offer(given: schemas.OfferInput, field: str, seller: str | None) -> Offer:
    with blaming(field):
        return as_offer(given.cells(), seller or "")


def _result(match: Match, candidates: int) -> schemas.MatchResult:
    same = {name: getattr(match, name) for name in ("decision", "product", "probability", "reasons")}
    return schemas.MatchResult.of({**same, "offer_id": match.offer.id, "candidates": match.candidates[:candidates]})

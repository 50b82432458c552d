"""The routes that match offers. They are the busy ones, so they take the shortest way in and out."""

from typing import Any

from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool
from pydantic_core import to_json

from offermatch.apps.service import schemas
from offermatch.apps.service.api import offer_of, public_router
from offermatch.apps.service.batching import Batcher
from offermatch.apps.service.fast_lane import MatchOne
from offermatch.apps.service.metrics import Metrics
from offermatch.core.records import Match
from offermatch.engine import Matcher, model_of

_SHOWN = tuple(schemas.Record.model_fields)


def matching_routes(matcher: Matcher, metrics: Metrics) -> tuple[APIRouter, MatchOne]:
    router, pipeline = public_router("Matching"), model_of(matcher).pipeline
    batcher = Batcher(pipeline)

    @router.post("/match", summary="Match one offer", response_model=schemas.MatchResult)
    async def match(asked: schemas.MatchRequest) -> Response:
        found = await batcher.match(offer_of(asked.offer, "offer", asked.seller), asked.precision, asked.absent)
        metrics.count([found])
        return _json(_result(found, asked.candidates))

    @router.post("/match/batch", summary="Match many offers", response_model=schemas.BatchResult)
    async def match_batch(asked: schemas.BatchRequest) -> Response:
        """Each answer is the same as the offer gets by itself."""

        def work() -> tuple[list[Match], Response]:
            offers = [offer_of(offer, f"offers[{place}]", asked.seller) for place, offer in enumerate(asked.offers)]
            found = list(pipeline.each(offers, asked.precision, asked.absent))
            return found, _json({"results": [_result(one, asked.candidates) for one in found]})

        found, response = await run_in_threadpool(work)
        metrics.count(found)
        return response

    return router, match


def _json(value: object) -> Response:
    return Response(to_json(value), media_type="application/json")


def _result(match: Match, count: int) -> dict[str, Any]:
    """A MatchResult. Checking it against that schema would take longer than the rest of the answer."""
    shown = [
        {"product": {name: getattr(one.product, name) for name in _SHOWN}, "probability": one.probability}
        for one in match.candidates[: count or 1]
    ]
    return {
        "offer_id": str(match.offer.id),
        "decision": match.decision,
        "product": shown[0]["product"] if match.product else None,
        "probability": match.probability,
        "reasons": match.reasons,
        "candidates": shown[:count],
    }

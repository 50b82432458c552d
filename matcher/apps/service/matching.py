"""The routes that match offers. They are the busy ones, so they take the shortest way in and out."""

from typing import Any

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool
from pydantic_core import to_json

from offermatch.apps.review.judging import Judging
from offermatch.apps.service import schemas
from offermatch.apps.service.api import offer_of, public_router
from offermatch.apps.service.batching import Batcher
from offermatch.apps.service.fast_lane import MatchOne
from offermatch.apps.service.metrics import Metrics
from offermatch.apps.service.refusals import Refusal
from offermatch.core.records import Match, Offer
from offermatch.engine import Matcher, model_of

_SHOWN = tuple(schemas.Record.model_fields)
_WAITING_FOR_THE_JUDGE = 8  # requests; set by hand


def matching_routes(matcher: Matcher, metrics: Metrics, judging: Judging) -> tuple[APIRouter, MatchOne]:
    router, pipeline = public_router("Matching"), model_of(matcher).pipeline
    batcher, waiting = Batcher(pipeline), CapacityLimiter(_WAITING_FOR_THE_JUDGE)

    async def with_judge(
        offers: list[Offer], asked: schemas.MatchRequest | schemas.BatchRequest
    ) -> list[dict[str, Any]]:
        """On threads of its own, so that a slow judge holds up no other request."""

        def work() -> tuple[list[Match], list[str]]:
            with judging.consulting(model_of(matcher).notebook) as consultation:
                found = list(pipeline.each(offers, asked.precision, asked.absent, consultation))
            return found, consultation.report.warnings() if consultation else []

        if judging.judge is None:
            raise Refusal(422, "The service has no judge. Start it with --llm, or leave this out.", "judge")
        found, warnings = await to_thread.run_sync(work, limiter=waiting)
        metrics.count(found)
        return [{**_result(one, asked.candidates), "opinion": one.opinion, "warnings": warnings} for one in found]

    @router.post("/match", summary="Match one offer", response_model=schemas.MatchResult)
    async def match(asked: schemas.MatchRequest) -> Response:
        offer = offer_of(asked.offer, "offer", asked.seller)
        if asked.judge:
            return _json(*await with_judge([offer], asked))
        found = await batcher.match(offer, asked.precision, asked.absent)
        metrics.count([found])
        return _json(_result(found, asked.candidates))

    @router.post("/match/batch", summary="Match many offers", response_model=schemas.BatchResult)
    async def match_batch(asked: schemas.BatchRequest) -> Response:
        """Each answer is the same as the offer gets by itself."""

        def offers() -> list[Offer]:
            return [offer_of(offer, f"offers[{place}]", asked.seller) for place, offer in enumerate(asked.offers)]

        def work() -> tuple[list[Match], Response]:
            found = list(pipeline.each(offers(), asked.precision, asked.absent))
            return found, _json({"results": [_result(one, asked.candidates) for one in found]})

        if asked.judge:
            return _json({"results": await with_judge(await run_in_threadpool(offers), asked)})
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

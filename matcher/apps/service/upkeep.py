"""The public routes for the model itself: its figures, its changes, its sellers, and retraining."""

from typing import Literal

from fastapi import APIRouter
from pydantic import Field

from offermatch.apps.review.training import Training
from offermatch.apps.service import limits, schemas
from offermatch.apps.service.api import Limit, Offset, page_of, public_router
from offermatch.apps.service.refusals import Refusal, blaming
from offermatch.engine import Matcher


class Info(schemas.Response):
    trained_at: str
    release: str
    encoder: str
    assumed_absent_share: float
    products: int
    confirmed_offers: int
    decisions: int
    decisions_since_training: int
    feeds: int
    offers_in_feeds: int


class UndoneChange(schemas.Response):
    later_changes: list[int] = Field(description="The numbers of those that stay whole")
    later_decisions: int


class Renaming(schemas.Request):
    old: schemas.Text
    new: schemas.Text


class RetrainingRequest(schemas.Request):
    force: bool = Field(False, description="Replace the model even if the new one is worse")


class Retraining(schemas.Response):
    state: Literal["idle", "running", "done", "failed"]
    lines: list[str] = Field(description="What training has said so far")


def upkeep_routes(matcher: Matcher, training: Training) -> APIRouter:
    router = public_router("Upkeep")

    @router.get("/info", summary="Describe the model")
    def get_info() -> Info:
        """The figures of `offermatch info`."""
        return Info.of(matcher.info())

    @router.get("/changes", summary="List the changes")
    def list_changes(offset: Offset = 0, limit: Limit = limits.LISTED) -> schemas.Rows:
        """Each feed, sync, add, removal, import, merge, renaming and retraining, oldest first."""
        return page_of(matcher.changes(), offset, limit)

    @router.delete("/changes/{number}", summary="Undo a change")
    def undo_change(number: int) -> UndoneChange:
        """Later changes stay whole, or else it is refused."""
        with blaming("number", 409):
            return UndoneChange.of(matcher.undo_change(number))

    @router.get("/sellers", summary="List the sellers")
    def list_sellers(offset: Offset = 0, limit: Limit = limits.LISTED) -> schemas.Rows:
        """Those that have a feed, or that a decision names."""
        return page_of(matcher.sellers(), offset, limit)

    @router.post("/sellers/rename", summary="Rename a seller", status_code=204)
    def rename_seller(given: Renaming) -> None:
        """Their feed, history and decisions follow."""
        matcher.rename_seller(given.old, given.new)

    @router.post("/retraining", summary="Retrain the model in place", status_code=202)
    def start_retraining(given: RetrainingRequest) -> Retraining:
        """It takes minutes. The service goes on meanwhile, and then takes up the new model with every change."""
        if not training.start(force=given.force):
            raise Refusal(409, "The model is being retrained already.")
        return get_retraining()

    @router.get("/retraining", summary="How retraining stands")
    def get_retraining() -> Retraining:
        """Of the latest one that was asked for here."""
        return Retraining.of(training)

    return router

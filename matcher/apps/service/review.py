"""The review page's routes for queues and lists. They are no promise, and are left out of OpenAPI."""

import json
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import AfterValidator, BaseModel, Field

from offermatch.apps.review.audit import AuditQueue
from offermatch.apps.review.board import Filter
from offermatch.apps.review.cards import View
from offermatch.apps.review.files import feeds_beside
from offermatch.apps.review.queue import Action
from offermatch.apps.service import schemas
from offermatch.apps.service.page import page_router
from offermatch.apps.service.refusals import Refusal
from offermatch.apps.service.workroom import QueueName, Workroom
from offermatch.core.records import Decision
from offermatch.io.values import text
from offermatch.jobs.feeds.audit import draw_sample

Reviewer = Annotated[str, Query(min_length=1, max_length=100)]
_PARTS = {
    "offers": 2,
    "audit": 3,
    "pairs": 2,
    "sample": 2,
    "proposals": 1,
}  # of a subject; that of "products" has any number


def _is_list(subject: str) -> str:
    parts = json.loads(subject or "[]")
    if not isinstance(parts, list) or not all(isinstance(part, str | int) for part in parts):
        raise ValueError("this is no subject of a question")
    return subject


Subject = Annotated[str, Field(max_length=50_000), AfterValidator(_is_list)]


class ActionRequest(BaseModel):
    kind: Literal["answer", "skip", "restore", "undo"]
    key: Annotated[str, Field(pattern=r"^\w{1,100}$")]
    subject: Subject = ""
    value: str = ""
    seen: schemas.Text = ""
    quantity: int | None = None


class StartRequest(BaseModel):
    size: int = Field(200, ge=1, le=10_000)  # of an audit
    after: int = 0  # the number of the sample that the person saw, so that a repeat draws no second one


def review_routes(room: Workroom) -> APIRouter:
    router = page_router()

    @router.get("/queues/{name}")
    def show_queue(name: QueueName, reviewer: Reviewer, feed: str | None = None, opening: bool = False) -> View:
        if (queue := room.queue(name, feed, opening)) is None:
            search = room.search_of(name)
            return {"cards": [], "history": [], "status": None, "error": search.error if search else ""}
        return room.desk.state(queue, text(reviewer))

    @router.post("/queues/{name}/actions")
    def act(name: QueueName, reviewer: Reviewer, asked: ActionRequest, feed: str | None = None) -> View:
        parts = len(json.loads(asked.subject or "[]"))
        if asked.kind in ("answer", "skip") and not 0 < parts == _PARTS.get(name, parts):
            raise Refusal(422, "This is no question of that queue.", "subject")
        if (queue := room.queue(name, feed)) is None:
            raise Refusal(503, "The questions are being searched for again.")
        conflicts = room.desk.act(queue, text(reviewer), Action(**asked.model_dump()))
        if isinstance(queue, AuditQueue) and not any(queue.waiting()):
            queue.finish(text(reviewer))
        return {**show_queue(name, reviewer, feed), "conflicts": [one._asdict() for one in conflicts]}

    @router.post("/queues/{name}/start")
    def start(name: QueueName, reviewer: Reviewer, asked: StartRequest, feed: str | None = None) -> View:
        if room.search_of(name):
            room.start_search(name)
        elif name == "audit" and asked.after == room.store.audits.next_sample() - 1:
            draw_sample(room.feeds, asked.size, feeds_beside(room.store, feed) or room.feeds.required())
        return show_queue(name, reviewer, feed, opening=name == "proposals")

    @router.post("/queues/audit/finish")
    def finish_audit(reviewer: Reviewer) -> View:
        AuditQueue(room.feeds, room.catalog).finish(text(reviewer))
        return show_queue("audit", reviewer)

    @router.get("/offers")
    def list_offers(
        decision: Decision,
        feed: str | None = None,
        seller: str | None = None,
        words: Annotated[str, Query(max_length=1_000)] = "",
        lowest: float = 0,
        highest: float = 1,
        offset: Annotated[int, Query(ge=0)] = 0,
    ) -> View:
        return room.offers(feed).listed(Filter(decision, text(words), lowest, highest), seller, offset)

    @router.get("/offers/counts")
    def count_offers(feed: str | None = None) -> View:
        return {"status": room.offers(feed).status()}

    @router.get("/offers/card")
    def show_offer(subject: Subject) -> list[View]:
        return room.offers(None).cards([subject])

    @router.get("/offers/search")
    def search(subject: Subject, words: Annotated[str, Query(max_length=1_000)]) -> list[View]:
        return room.offers(None).search(subject, text(words))

    return router

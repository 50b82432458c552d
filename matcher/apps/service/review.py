"""The review page's routes for queues and lists. They are no promise, and are left out of OpenAPI."""

import json
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import AfterValidator, BaseModel, Field

from offermatch.apps.review.audit import AuditQueue
from offermatch.apps.review.board import Board, Filter
from offermatch.apps.review.cards import View
from offermatch.apps.review.desk import Action, Desk, Queue
from offermatch.apps.review.files import feeds_beside
from offermatch.apps.review.judging import NO_JUDGE, Judging
from offermatch.apps.review.offers import OfferQueue
from offermatch.apps.review.pairs import Found, PairQueue, find_duplicates
from offermatch.apps.review.proposals import ProposalQueue, Proposals, find_proposals
from offermatch.apps.service import schemas
from offermatch.apps.service.page import page_router
from offermatch.apps.service.refusals import Refusal
from offermatch.core.records import Decision
from offermatch.engine import Matcher, model_of
from offermatch.io.values import text
from offermatch.jobs.feeds.audit import draw_sample
from offermatch.jobs.feeds.stored import StoredFeeds
from offermatch.runtime.background import Background

QueueName = Literal["offers", "audit", "pairs", "sample", "proposals"]
Reviewer = Annotated[str, Query(min_length=1, max_length=100)]
_PARTS = {"offers": 2, "audit": 3, "pairs": 2, "sample": 2, "proposals": 1}  # of a subject


def _is_list(subject: str) -> str:
    parts = json.loads(subject or "[]")
    if not isinstance(parts, list) or not all(isinstance(part, str | int) for part in parts):
        raise ValueError("this is no subject of a question")
    return subject


Subject = Annotated[str, Field(max_length=10_000), AfterValidator(_is_list)]


class ActionRequest(BaseModel):
    kind: Literal["answer", "skip", "restore", "undo"]
    key: Annotated[str, Field(pattern=r"^\w{1,100}$")]
    subject: Subject = ""
    value: schemas.Id = ""
    seen: schemas.Text = ""


class StartRequest(BaseModel):
    size: int = Field(200, ge=1, le=10_000)  # of an audit
    after: int = 0  # the number of the sample that the person saw, so that a repeat draws no second one


@dataclass
class Workroom:
    """What the page's routes share."""

    matcher: Matcher
    judging: Judging = NO_JUDGE
    duplicates: Background[Found] = field(default_factory=Background)
    proposals: Background[Proposals] = field(default_factory=Background)

    def __post_init__(self) -> None:
        model = model_of(self.matcher)
        self.catalog, self.store, self.feeds = model.catalog, model.catalog.store, StoredFeeds.of(model)
        self.consulting = partial(self.judging.consulting, model.notebook)
        self.board, self.desk = Board(self.feeds), Desk(self.store)

    def offers(self, feed: str | None) -> OfferQueue:
        return OfferQueue(self.feeds, self.catalog, self.board, feeds_beside(self.store, feed))

    def search_of(self, name: QueueName) -> Background[Any] | None:
        return self.proposals if name == "proposals" else self.duplicates if name in ("pairs", "sample") else None

    def start_search(self, name: QueueName) -> None:
        if name == "proposals":
            self.proposals.start(self._proposals)
        else:
            self.duplicates.start(lambda: find_duplicates(self.matcher, self.judging))

    def _proposals(self) -> Proposals:
        with self.consulting() as consultation:
            return find_proposals(self.feeds, model_of(self.matcher).classifier, consultation)

    def queue(self, name: QueueName, feed: str | None) -> Queue | None:
        """None while its questions are being searched for, which the first request for them starts."""
        if (search := self.search_of(name)) is None:
            return self.offers(feed) if name == "offers" else AuditQueue(self.feeds, self.catalog)
        if search.result is None and not search.error:
            self.start_search(name)
        if search.is_running or search.result is None:
            return None
        if name == "proposals":
            return ProposalQueue(self.catalog, search.result)
        return PairQueue(self.catalog, search.result, is_sample=name == "sample")


def review_routes(room: Workroom) -> APIRouter:
    router = page_router()

    @router.get("/queues/{name}")
    def show_queue(name: QueueName, reviewer: Reviewer, feed: str | None = None) -> View:
        if (queue := room.queue(name, feed)) is None:
            search = room.search_of(name)
            return {"cards": [], "history": [], "status": None, "error": search.error if search else ""}
        return room.desk.state(queue, text(reviewer))

    @router.post("/queues/{name}/actions")
    def act(name: QueueName, reviewer: Reviewer, asked: ActionRequest, feed: str | None = None) -> View:
        if asked.kind in ("answer", "skip") and len(json.loads(asked.subject or "[]")) != _PARTS[name]:
            raise Refusal(422, "This is no question of that queue.", "subject")
        if (queue := room.queue(name, feed)) is None:
            raise Refusal(503, "The questions are being searched for again.")
        conflict = room.desk.act(queue, text(reviewer), Action(**asked.model_dump()))
        if isinstance(queue, AuditQueue) and not any(queue.waiting()):
            queue.finish(text(reviewer))
        return {**room.desk.state(queue, text(reviewer)), "conflict": conflict and conflict._asdict()}

    @router.post("/queues/{name}/start")
    def start(name: QueueName, reviewer: Reviewer, asked: StartRequest, feed: str | None = None) -> View:
        if room.search_of(name):
            room.start_search(name)
        elif name == "audit" and asked.after == room.store.audits.next_sample() - 1:
            draw_sample(room.feeds, asked.size, feeds_beside(room.store, feed) or room.feeds.required())
        return show_queue(name, reviewer, feed)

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

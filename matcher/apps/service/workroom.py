"""What the routes of one model share: its queues, its searches and its prices."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from offermatch.apps.review.audit import AuditQueue
from offermatch.apps.review.board import Board
from offermatch.apps.review.desk import Desk
from offermatch.apps.review.files import feeds_beside
from offermatch.apps.review.judging import NO_JUDGE, Judging
from offermatch.apps.review.offers import OfferQueue
from offermatch.apps.review.pairs import Found, PairQueue, find_duplicates
from offermatch.apps.review.prices import Prices
from offermatch.apps.review.products import ProductQueue
from offermatch.apps.review.proposals import ProposalQueue, Proposals
from offermatch.apps.review.queue import Queue
from offermatch.engine import Matcher, model_of
from offermatch.jobs.feeds.stored import StoredFeeds
from offermatch.runtime.background import Background
from offermatch.store.database import Version

QueueName = Literal["products", "offers", "audit", "pairs", "sample", "proposals"]


@dataclass
class Workroom:
    matcher: Matcher
    judging: Judging = NO_JUDGE
    duplicates: Background[Found] = field(default_factory=Background)
    proposals: Background[Proposals] = field(default_factory=Background)

    def __post_init__(self) -> None:
        model = model_of(self.matcher)
        self.catalog, self.store, self.feeds = model.catalog, model.catalog.store, StoredFeeds.of(model)
        self.consulting = partial(self.judging.consulting, model.notebook)
        self.board, self.desk, self.prices = Board(self.feeds), Desk(self.store), Prices(self.feeds)
        self._searched_at: dict[bool, Version] = {}  # by whether it was for proposals

    def offers(self, feed: str | None) -> OfferQueue:
        return OfferQueue(self.feeds, self.catalog, self.board, feeds_beside(self.store, feed))

    def search_of(self, name: QueueName) -> Background[Any] | None:
        return self.proposals if name == "proposals" else self.duplicates if name in ("pairs", "sample") else None

    def start_search(self, name: QueueName) -> None:
        self._searched_at[name == "proposals"] = self.store.database.version()
        if name == "proposals":
            self.proposals.start(self._proposals)
        else:
            self.duplicates.start(lambda: find_duplicates(self.matcher, self.judging))

    def _proposals(self) -> Proposals:
        absent, (judge, limit) = self.board.absent_texts(), self.judging
        return Proposals.of(self.matcher.propose(judge=judge, llm_limit=limit), absent)

    def queue(self, name: QueueName, feed: str | None, is_opening: bool = False) -> Queue | None:
        """None while its questions are being searched for, which the first request for them starts."""
        if name == "products":
            return ProductQueue(self.catalog, self.board, feeds_beside(self.store, feed))
        if (search := self.search_of(name)) is None:
            return self.offers(feed) if name == "offers" else AuditQueue(self.feeds, self.catalog)
        has_changed = self._searched_at.get(name == "proposals") != self.store.database.version()
        if has_changed if search.error else search.result is None:
            self.start_search(name)
        if name == "proposals":
            return self._proposal_queue(is_opening)
        if search.is_running or search.result is None:
            return None
        return PairQueue(self.catalog, search.result, is_sample=name == "sample")

    def _proposal_queue(self, is_opening: bool) -> ProposalQueue | None:
        """A stale list is made anew when the tab is opened, or is worked through. Others keep theirs meanwhile."""
        is_running, found = self.proposals.is_running, self.proposals.result
        if found is None or self.proposals.error:
            return None
        queue = ProposalQueue(self.feeds, found, absent := self.board.absent_texts())
        if not is_opening and any(queue.waiting()):
            return queue
        if not is_running and found.is_stale(absent):
            self.start_search("proposals")
            return None
        return None if is_running else queue

"""The review page's routes for what is read rather than answered: prices, duplicates, changes and sellers."""

from typing import Annotated

from fastapi import APIRouter, Query

from offermatch.apps.review.cards import View, record_view
from offermatch.apps.review.files import feeds_beside
from offermatch.apps.review.offers import LISTED
from offermatch.apps.review.pairs import PairQueue, standing_clusters
from offermatch.apps.review.prices import PriceFilter
from offermatch.apps.service.catalog import MergeRequest, cluster_rows
from offermatch.apps.service.page import page_router
from offermatch.apps.service.upkeep import Renaming
from offermatch.apps.service.workroom import Workroom
from offermatch.store.sellers import remove_feeds

Offset = Annotated[int, Query(ge=0)]


def table_routes(room: Workroom) -> APIRouter:
    router = page_router()

    @router.get("/news")
    def show_news(feed: str | None = None) -> View:
        sellers = [one.seller for one in feeds_beside(room.store, feed)]
        return {**room.prices.news(sellers), "counts": room.board.counts(sellers)}

    @router.get("/prices")
    def show_prices(
        words: Annotated[str, Query(max_length=1_000)] = "",
        seller: str | None = None,
        brand: str | None = None,
        category: str | None = None,
        undercut: bool = False,
        sort: str = "",
        falling: bool = False,
        offset: Offset = 0,
    ) -> View:
        return room.prices.table(PriceFilter(words, seller, brand, category, undercut), sort, falling, offset)

    @router.get("/prices/product")
    def show_product(id: str) -> View:
        return room.prices.product(id)

    @router.get("/clusters")
    def show_clusters(offset: Offset = 0) -> View:
        queue, found = room.queue("pairs", None), room.duplicates.result
        if not isinstance(queue, PairQueue) or found is None:
            return {"status": None, "error": room.duplicates.error}
        clusters = standing_clusters(room.store, found)
        shown = [list(map(record_view, own)) for own in clusters[offset : offset + LISTED]]
        return {"status": queue.status(), "total": len(clusters), "page": LISTED, "clusters": shown}

    @router.post("/clusters/search", status_code=204)
    def search_again() -> None:
        room.start_search("pairs")

    @router.post("/clusters/merge")
    def merge_clusters(asked: MergeRequest) -> View:
        return room.matcher.merge(cluster_rows(asked.clusters))._asdict()

    @router.get("/changes")
    def show_changes(offset: Offset = 0) -> View:
        changes = room.matcher.changes()[::-1]
        return {"total": len(changes), "page": LISTED, "rows": changes[offset : offset + LISTED]}

    @router.delete("/changes/{number}", status_code=204)
    def undo_change(number: int) -> None:
        room.matcher.undo_change(number)

    @router.get("/sellers")
    def show_sellers(offset: Offset = 0) -> View:
        sellers = room.matcher.sellers()
        return {"total": len(sellers), "page": LISTED, "rows": sellers[offset : offset + LISTED]}

    @router.post("/sellers/rename", status_code=204)
    def rename_seller(asked: Renaming) -> None:
        room.matcher.rename_seller(asked.old, asked.new)

    @router.delete("/sellers/feed", status_code=204)
    def remove_feed(seller: str) -> None:
        remove_feeds(room.store.database, [seller])

    return router

"""The public routes for prices."""

from collections.abc import Collection, Iterable, Sequence
from typing import Annotated

from fastapi import APIRouter, Query

from offermatch.apps.service import limits, schemas
from offermatch.apps.service.api import Limit, public_router
from offermatch.apps.service.refusals import blaming
from offermatch.io.writing import typed_rows
from offermatch.jobs.feeds.stored import StoredFeeds
from offermatch.jobs.prices import answers
from offermatch.jobs.prices.market import Market
from offermatch.jobs.prices.table import PriceTable, price_warnings

Offset = Annotated[int, Query(ge=0, lt=2**62, description="How many rows to pass over")]
Rates = Annotated[tuple[str, ...], Query(description="What a unit is worth in the catalog's currency, as USD:0.92")]


def price_routes(feeds: StoredFeeds) -> APIRouter:
    router = public_router("Prices")

    def market_with(rates: Sequence[str]) -> Market:
        with blaming("rate"):
            return Market(
                feeds, [dict(zip(("currency", "rate"), one.partition(":")[::2], strict=True)) for one in rates] or None
            )

    @router.get("/prices", summary="A row for each product")
    def list_prices(
        status: str | None = None, rate: Rates = (), offset: Offset = 0, limit: Limit = limits.LISTED
    ) -> schemas.Rows:
        """With `status=undercut`, only the products that someone sells for less."""
        table = PriceTable(market := market_with(rate))
        rows = (row for row in table.rows() if status in (None, row[table.columns.index("status")]))
        return _page(market, table.columns, rows, table.numbers, slice(offset, offset + limit))

    @router.get("/prices/offers", summary="A row for each stored offer")
    def list_price_offers(rate: Rates = (), offset: Offset = 0, limit: Limit = limits.LISTED) -> schemas.Rows:
        """`gap` and `undercut_since` say by how much it undercuts you, and since when."""
        rows = answers.offer_rows(market := market_with(rate))
        return _page(market, answers.OFFER_COLUMNS, rows, answers.NUMBERS, slice(offset, offset + limit))

    @router.get("/prices/history", summary="A row for each change of an offer")
    def list_price_history(since: str | None = None, offset: Offset = 0, limit: Limit = limits.LISTED) -> schemas.Rows:
        """Oldest first. `since` is the first day that counts, or `last` for each seller's latest feed."""
        market = market_with(())
        with blaming("since"):
            rows = answers.history_rows(market, since)
        return _page(market, answers.HISTORY_COLUMNS, rows, answers.NUMBERS, slice(offset, offset + limit))

    @router.get("/prices/index", summary="Your prices against each seller's")
    def list_price_index(rate: Rates = (), offset: Offset = 0, limit: Limit = limits.LISTED) -> schemas.Rows:
        """Over all products, and by brand and category. The seller's prices are 100."""
        rows = answers.index_rows(market := market_with(rate))
        return _page(market, answers.INDEX_COLUMNS, rows, answers.NUMBERS, slice(offset, offset + limit))

    return router


def _page(
    market: Market, columns: Sequence[str], rows: Iterable[Sequence[str]], numbers: Collection[str], part: slice
) -> schemas.Rows:
    listed = list(rows)
    return schemas.Rows(
        rows=typed_rows(columns, listed[part], numbers), total=len(listed), warnings=price_warnings(market)
    )

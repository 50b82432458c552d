"""The public routes for prices."""

from collections.abc import Iterable, Sequence
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse

from offermatch.apps.pages.price_report import as_html
from offermatch.apps.service import limits, schemas
from offermatch.apps.service.api import Limit, Offset, page_of, public_router
from offermatch.apps.service.refusals import blaming
from offermatch.apps.service.workroom import Workroom
from offermatch.io.writing import typed_rows
from offermatch.jobs.prices import answers
from offermatch.jobs.prices.market import Market
from offermatch.jobs.prices.table import PriceStatus, PriceTable, price_warnings

Rates = Annotated[tuple[str, ...], Query(description="What a unit is worth in the catalog's currency, as USD:0.92")]


def price_routes(room: Workroom) -> APIRouter:
    router = public_router("Prices")

    def market_with(rates: Sequence[str]) -> Market:
        with blaming("rate"):
            given = [dict(zip(("currency", "rate"), one.partition(":")[::2], strict=True)) for one in rates]
            return Market(room.feeds, given) if given else room.prices.market()

    def named(seller: str | None) -> str | None:
        with blaming("seller", 404):
            return seller and room.feeds.required(seller)[0].seller

    @router.get("/prices", summary="A row for each product")
    def list_prices(
        status: PriceStatus | None = None,
        brand: str | None = None,
        category: str | None = None,
        rate: Rates = (),
        offset: Offset = 0,
        limit: Limit = limits.LISTED,
    ) -> schemas.Rows:
        """With `status=undercut`, only the products that someone sells for less."""
        table = PriceTable(market := market_with(rate))
        rows = _matching(table.columns, table.rows(), status=status, brand=brand, category=category)
        return page_of(typed_rows(table.columns, rows, table.numbers), offset, limit, warnings=price_warnings(market))

    def page(market: Market, columns: Sequence[str], rows: list[Sequence[str]], *part: int) -> schemas.Rows:
        return page_of(typed_rows(columns, rows, answers.NUMBERS), *part, warnings=price_warnings(market))

    @router.get("/prices/offers", summary="A row for each stored offer")
    def list_price_offers(
        seller: str | None = None,
        product_id: str | None = None,
        rate: Rates = (),
        offset: Offset = 0,
        limit: Limit = limits.LISTED,
    ) -> schemas.Rows:
        """`gap` and `undercut_since` say by how much it undercuts you, and since when."""
        columns, market = answers.OFFER_COLUMNS, market_with(rate)
        rows = _matching(columns, answers.offer_rows(market), seller=named(seller), product_id=product_id)
        return page(market, columns, rows, offset, limit)

    @router.get("/prices/history", summary="A row for each change of an offer")
    def list_price_history(
        since: str | None = None,
        seller: str | None = None,
        product_id: str | None = None,
        offset: Offset = 0,
        limit: Limit = limits.LISTED,
    ) -> schemas.Rows:
        """Oldest first. `since` is the first day that counts, or `last` for each seller's latest feed."""
        columns, market = answers.HISTORY_COLUMNS, market_with(())
        with blaming("since"):
            events = answers.history_rows(market, since)
        return page(
            market, columns, _matching(columns, events, seller=named(seller), product_id=product_id), offset, limit
        )

    @router.get("/prices/index", summary="Your prices against each seller's")
    def list_price_index(
        seller: str | None = None, rate: Rates = (), offset: Offset = 0, limit: Limit = limits.LISTED
    ) -> schemas.Rows:
        """Over all products, and by brand and category. The seller's prices are 100."""
        columns, market = answers.INDEX_COLUMNS, market_with(rate)
        return page(
            market, columns, _matching(columns, answers.index_rows(market), seller=named(seller)), offset, limit
        )

    @router.get("/prices/report", summary="One page about prices", response_class=HTMLResponse)
    def get_price_report(since: str = answers.LAST_FEED, rate: Rates = ()) -> HTMLResponse:
        """As a file, to send to a manager."""
        market = market_with(rate)
        with blaming("since"):
            return HTMLResponse(
                as_html(market, since), headers={"Content-Disposition": 'attachment; filename="prices.html"'}
            )

    return router


def _matching(columns: Sequence[str], rows: Iterable[Sequence[str]], **filters: str | None) -> list[Sequence[str]]:
    wanted = [(columns.index(name), value) for name, value in filters.items() if value is not None]
    return [row for row in rows if all(row[place] == value for place, value in wanted)]

"""One page about prices, to send to a manager."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date

from offermatch.apps.pages import price_charts
from offermatch.apps.pages.layout import Html, card, note, page, section, side_by_side, table, tiles, warning
from offermatch.core.records import variant_title
from offermatch.engine import Matcher, RatesSource, model_of
from offermatch.io.writing import price_cell
from offermatch.jobs.feeds.stored import StoredFeeds
from offermatch.jobs.prices.answers import LAST_FEED, Event, Index, events, indexes
from offermatch.jobs.prices.market import Market, Quote, undercut
from offermatch.jobs.prices.table import UNNAMED, price_warnings

_ROWS, _CHARTS, _SELLERS = 12, 6, 15


def price_report(matcher: Matcher, *, since: str | date = LAST_FEED, rates: RatesSource = None) -> str:
    """The page of `offermatch prices --report`, as HTML."""
    return as_html(Market(StoredFeeds.of(model_of(matcher)), rates), since)


def as_html(market: Market, since: str | date = LAST_FEED) -> Html:
    found, quotes = indexes(market), [quote for own in market.quotes.values() for quote in own]
    cheaper = sorted((one for one in quotes if undercut(one) > 0), key=_gap_share, reverse=True)
    changes = [one for one in events(market, since) if one.quote.product]
    moves = heapq.nlargest(_ROWS, filter(_move, changes), key=lambda one: abs(_move(one)))
    period = "in the latest feeds" if since == LAST_FEED else f"since {since}"
    waiting = sum(
        bool(count) and id_ not in market.quotes for id_, count in market.waiting.items() if id_ in market.products
    )
    counts = Counter(one.name for one in changes)
    figures = tiles(
        ("Products that others sell", f"{len(market.quotes):,}", f"of {len(market.products):,}"),
        ("Undercut", f"{len({one.candidate_id for one in cheaper}):,}", "someone is cheaper than we are")
        if found
        else ("Undercut", "–", "no price could be compared"),
        ("Price changes", f"{counts['price changed']:,}", period),
        ("Waiting for review", f"{waiting:,}", "products that others may sell too"),
    )
    others = ", ".join(f"{name}: {counts[name]:,}" for name in ("listed", "gone", "sold out", "back"))
    return page(
        "Prices against our competitors",
        f"As of {market.today}. Only offers that are matched to our products count.",
        figures,
        _index_section(found),
        *([section("Where we are undercut most", _gaps(market, cheaper[:_ROWS]))] if found else []),
        section(
            f"The largest moves {period}", _moves(moves), note(f"Other changes of these offers. {others.capitalize()}.")
        ),
        _lines_section(market, [*(one.quote for one in moves[: _CHARTS * 2 // 3]), *cheaper]),
        *([section("Left out", *map(warning, lines))] if (lines := price_warnings(market)) else []),
    )


def _gap_share(quote: Quote) -> float:
    return undercut(quote) / (quote.price.amount or 1)


def _move(event: Event) -> float:
    """As a share of the earlier price. An offer that is held back for an unusual price has not moved."""
    now, then = event.point.price.amount, event.before and event.before.price.amount
    is_move = event.name == "price changed" and not event.quote.price.caveat
    return now / then - 1 if is_move and now and then else 0


def _index_section(found: Sequence[Index]) -> Html:
    overall = sorted((one for one in found if one.group == "all"), key=lambda one: -one.products)[:_SELLERS]
    if not overall:
        return section("Price index", note("No product has both a price of ours and one to compare it with."))
    bars = [(f"{one.seller or UNNAMED} ({one.products:,})", one.value) for one in overall]
    about = "Our prices where each seller's are 100, over the number of products in brackets. Above 100, we are dearer."
    cards = []
    for group in ("brand", "category"):
        largest = heapq.nlargest(_ROWS, (one for one in found if one.group == group), key=lambda one: one.products)
        rows = [(one.name, one.seller or UNNAMED, f"{one.products:,}", f"{one.value:.1f}") for one in largest]
        columns = group.capitalize(), "Seller", "Products", "Index"
        cards += [card(f"By {group}", "Those with most products in common.", table(columns, rows, (2, 3)))] * bool(rows)
    return section("Price index", card("By seller", about, price_charts.index_bars(bars)), side_by_side(*cards))


def _gaps(market: Market, quotes: Sequence[Quote]) -> Html:
    since = market.undercut_since(quotes)
    rows = [
        (variant_title(product), one.seller or UNNAMED, *map(price_cell, (product.price, one.price.amount)))
        + (market.currency_of(product), f"+{_gap_share(one):.1%}", since[one.track])
        for one in quotes
        if (product := one.product)
    ]
    columns = "Product", "Seller", "Our price", "Theirs", "", "Our gap", "Since"
    return table(columns, rows, (2, 3, 5, 6)) if rows else note("Nobody is cheaper than we are.")


def _moves(moves: Sequence[Event]) -> Html:
    rows = [
        (variant_title(product), one.quote.seller or UNNAMED, price_cell(one.before.price.amount))
        + (price_cell(one.point.price.amount), f"{_move(one):+.1%}", price_cell(product.price), one.point.day)
        for one in moves
        if (product := one.quote.product) and one.before
    ]
    columns = "Product", "Seller", "Before", "After", "Change", "Our price", "Date"
    return table(columns, rows, range(2, 7)) if rows else note("No price has changed.")


def _lines_section(market: Market, notable: Sequence[Quote]) -> Html:
    products = list({one.product.id: one.product for one in notable if one.product}.values())[:_CHARTS]
    wanted, quotes = {one.id for one in products}, defaultdict(list)
    for quote in (*(one for id_ in wanted for one in market.quotes.get(id_, ())), *market.gone()):
        if quote.product and quote.product.id in wanted and not quote.price.caveat.startswith("unusual"):
            quotes[quote.product.id].append(quote)
    sellers = sorted({one.seller for own in quotes.values() for one in own})
    last = {seller: market.store.history.stamps(seller)[-1][0] for seller in sellers}
    cards = [
        card(
            variant_title(product),
            f"{product.id}, in {market.currency_of(product)}".removesuffix(", in "),
            price_charts.price_lines(list(market.past(quotes[product.id])), product.price, last),
        )
        for product in products
    ]
    return section("Prices over time", side_by_side(*cards) if cards else note("There is nothing to draw yet."))

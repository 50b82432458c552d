"""A feed and an audit in a few lines."""

import math

from offermatch.io.values import printable
from offermatch.jobs.feeds.results import Audit, Feed, SellerSummary

_SELLERS_LISTED = 20
_ENOUGH_TO_MEASURE = 100


def feed_summary(feed: Feed, model: str) -> list[str]:
    listed = sorted(feed.sellers, key=lambda seller: -seller.offers)[:_SELLERS_LISTED]
    lines = [line for seller in listed for line in _seller_lines(seller, is_alone=len(listed) == 1)]
    if len(feed.sellers) > len(listed):
        lines.append(f"And {len(feed.sellers) - len(listed):,} smaller sellers.")
    if len(feed.sellers) > 1:
        matched, review, none = (
            sum(getattr(one, name) for one in feed.sellers) for name in ("matched", "review", "none")
        )
        lines.append(f"In all, {_decisions(len(feed), matched, review, none)}")
    if len(feed) < _ENOUGH_TO_MEASURE:
        lines.append("With so few offers the absent share is rough, and the threshold errs on the careful side.")
    if feed.audited:
        return [
            *lines,
            f"The thresholds for a precision of {100 * feed.precision:g}% rest on {feed.audited:,} audited answers.",
        ]
    return [
        *lines,
        f"The precision of {100 * feed.precision:g}% is an estimate. "
        f"To measure it: offermatch audit {model} --out sample.csv",
    ]


def _seller_lines(seller: SellerSummary, is_alone: bool) -> list[str]:
    name = "" if is_alone and not seller.seller else f"{seller.seller or 'No seller'}: "
    needs = (
        f"a match needs a probability of {seller.threshold:.2f}"
        if seller.threshold < math.inf
        else "no offer is sure enough for an automatic match"
    )
    lines = [
        f"{name}{_decisions(seller.offers, seller.matched, seller.review, seller.none)}",
        f"  About {seller.absent_share:.0%} are absent from the catalog, and {needs}.",
    ]
    if seller.is_foreign:
        lines.append("  Its titles seem to be in another language than the catalog, so that share may be too high.")
    if seller.boilerplate:
        lines.append(f"  Ignored in titles: {', '.join(map(repr, seller.boilerplate))}.")
    lines.append(f"  Since the last feed: {seller.new:,} new, {seller.changed:,} changed, {seller.gone:,} gone.")
    if seller.new == seller.offers and not seller.gone:
        lines[-1] = "  This is its first feed."
    if seller.found_since:
        lines.append(f"  Matched now, though they had no product before: {seller.found_since:,}.")
    if seller.outdated:
        lines.append(f"  Back in review, because they no longer say what a person answered: {seller.outdated:,}.")
    return list(map(printable, lines))


def _decisions(offers: int, matched: int, review: int, none: int) -> str:
    return (
        f"{offers:,} offer{'s' * (offers != 1)}: {matched:,} matched, {review:,} to review, {none:,} with no product."
    )


def audit_summary(audit: Audit) -> list[str]:
    lines = [f"Answers: {audit.answers:,}. About automatic matches: {audit.checked:,}."]
    if audit.precision is not None:
        interval = (
            "all were checked" if audit.low == audit.high else f"90% interval: {audit.low:.1%} to {audit.high:.1%}"
        )
        lines.append(f"Precision of the automatic matches: {audit.precision:.1%} ({interval}).")
    before, after = audit.matched_before, audit.matched_after
    moved = "stays" if before == after else "moves down" if after > before else "moves up"
    counts = f"Automatic matches among the offers that nobody has answered: {before:,} before, {after:,} now."
    return [*lines, f"The threshold {moved}, also for later feeds. {counts}"]

"""A feed and an audit in a few lines."""

from offermatch.jobs.feeds.results import Audit, Feed, SellerSummary
from offermatch.jobs.sellers import sellers_summary


def feed_summary(feed: Feed, model: str) -> list[str]:
    asked = f"precision of {100 * feed.precision:g}%"
    if feed.audited:
        closing = f"The thresholds for a {asked} rest on {feed.audited:,} audited answers."
    else:
        closing = f"The {asked} is an estimate. To measure it: offermatch audit {model} --out sample.csv"
    update = ["The file is an update, so the stored offers that it does not name were left alone."] * feed.is_partial
    return [*sellers_summary(feed.sellers, _changes), *update, closing]


def _changes(seller: SellerSummary) -> list[str]:
    lines = [f"  Since the last feed: {seller.new:,} new, {seller.changed:,} changed, {seller.gone:,} gone."]
    if seller.is_late:
        return ["  This file is older than the stored feed, so it changed only the history."]
    if seller.is_first:
        lines = ["  This is its first feed."]
    if seller.found_since:
        lines.append(f"  Matched now, though they had no product before: {seller.found_since:,}.")
    if seller.outdated:
        lines.append(f"  Back in review, because they no longer say what a person answered: {seller.outdated:,}.")
    return lines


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
    return [*lines, f"The threshold {moved}, also for later matches. {counts}"]

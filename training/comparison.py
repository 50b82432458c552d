"""How a retrained model compares with the one before it: on held-out answers, and on the stored feeds."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from offermatch.core.records import ConfirmedOffer
from offermatch.model.calibration.curve import DEFAULT_PRECISION
from offermatch.store.model import Model

_HELD_OUT_ROWS = {
    "first": "right product first",
    "matched": "matched rightly",
    "wrong": "matched wrongly",
    "missed": "dropped wrongly",
}
_FEED_ROWS = {"matched": "matched", "review": "sent to review", "none": "dropped, as absent"}
_ERRORS = 1.645  # standard ones; chance alone goes beyond that once in twenty times
_NOTABLE_FALL = 0.15  # of the feeds' matches


def held_out_figures(model: Model, asked: Sequence[ConfirmedOffer], absent: float) -> dict[str, int]:
    counts = Counter[str]()
    answers = model.pipeline.each((match.offer for match in asked), DEFAULT_PRECISION, absent)
    for answer, (_, product_id) in zip(answers, asked, strict=True):
        is_right = bool(answer.candidates) and answer.candidates[0].product.id == product_id
        counts["first"] += is_right
        counts["matched" if is_right else "wrong"] += answer.decision == "match"
        counts["missed"] += bool(product_id) and answer.decision == "none"
    return {name: counts[name] for name in _HELD_OUT_ROWS}


def feed_figures(model: Model) -> dict[str, int]:
    """The stored feeds, judged again without storing anything. The offers that people answered are left out."""
    counts, feeds = Counter[str](), model.catalog.store.feeds
    for precision in {feed.precision for feed in feeds.all()}:
        sellers = [feed.seller for feed in feeds.all() if feed.precision == precision]
        offers = (listing.offer for seller in sellers for batch in feeds.offers(seller) for listing, _ in batch)
        judged = model.pipeline.file(offers).judged(precision, shown=2)
        counts.update(one.match.decision for one in judged if one.odds.hold != "answered")
    return {"matched": counts["match"], "review": counts["review"], "none": counts["none"]}


def shortcomings(compared: dict[str, Any]) -> Iterator[str]:
    """Where the new model is worse by more than chance."""
    old, new = compared["old"], compared["new"]

    def exceeds(larger: int, smaller: int, least: float = 0) -> bool:
        return larger - smaller > max(_ERRORS * math.sqrt(min(larger, compared["offers"] - smaller)), least, 1)

    if exceeds(old["first"], new["first"]):
        yield "it puts the right product first less often"
    if exceeds(new["wrong"], old["wrong"]):
        yield "it makes more wrong matches"
    # No synthetic offer is absent, so a model that is only more careful would look worse.
    notable = _NOTABLE_FALL * compared["offers"] * compared["made"]
    if exceeds(new["missed"], old["missed"], notable):
        yield "it drops more offers that are in the catalog"
    is_safer = exceeds(old["wrong"], new["wrong"])
    if exceeds(old["matched"], new["matched"], notable) and not is_safer:
        yield "it matches fewer offers automatically"
    elif (feeds := compared.get("feeds")) and not is_safer:
        before, after = feeds["old"]["matched"], feeds["new"]["matched"]
        if before - after > max(_NOTABLE_FALL * before, _ERRORS * math.sqrt(before), 1):
            yield "it matches fewer offers of your feeds, and the held-out answers do not show it to be safer"


def comparison(compared: dict[str, Any]) -> str:
    what = "synthetic offers, made from the catalog," if compared["made"] else "recent answers"
    lines = _table(f"On {compared['offers']:,} {what} that neither model was trained on:", compared, _HELD_OUT_ROWS)
    if compared["made"]:
        lines.append("Synthetic offers are easier than real ones. From 25 new answers on, a fifth of those is used.")
    if feeds := compared.get("feeds"):
        heading = f"On the {sum(feeds['new'].values()):,} offers of the stored feeds that nobody has answered:"
        lines += _table(heading, feeds, _FEED_ROWS)
        lines.append("The stored feeds keep their answers until you run `feed` again. Audits of the old model lapse.")
    if worse := list(shortcomings(compared)):
        return "\n".join([*lines, f"\nThe new model is worse: {'; '.join(worse)}."])
    return "\n".join([*lines, "\nNothing here shows the new model to be worse."])


def _table(heading: str, figures: dict[str, Any], rows: dict[str, str]) -> list[str]:
    cells = (f"  {name:<27}{figures['old'][key]:>9,}{figures['new'][key]:>9,}" for key, name in rows.items())
    return [f"\n{heading}", f"{'old':>38}{'new':>9}", *cells]

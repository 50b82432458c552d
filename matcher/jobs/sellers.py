"""What a file showed about each of its sellers, as figures and in a few lines. `match` and `feed` share it."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from offermatch.io.values import printable
from offermatch.model.catalog import LiveCatalog
from offermatch.model.file import WeighedFile
from offermatch.model.weighing.language import is_foreign
from offermatch.model.weighing.profiles import LONG_FILE

_SELLERS_LISTED = 20


@dataclass(frozen=True, slots=True)
class SellerFindings:
    """All the whole numbers count offers."""

    seller: str
    offers: int
    absent_share: float  # estimated
    threshold: float  # infinite where no offer is sure enough
    precision_interval: tuple[float, float] | None  # where the precision of its automatic matches probably lies
    matched: int
    review: int
    none: int
    boilerplate: tuple[str, ...]
    is_foreign: bool  # its titles seem to be in another language than the catalog


S = TypeVar("S", bound=SellerFindings)


def findings(
    file: WeighedFile, catalog: LiveCatalog, seller: str, precision: float, decisions: Counter[str]
) -> SellerFindings:
    policy, boilerplate = file.policy(seller, precision), file.boilerplate[seller]
    return SellerFindings(
        seller=seller,
        offers=len(file.sellers[seller]),
        absent_share=policy.absent,
        threshold=policy.threshold,
        precision_interval=policy.expected and (round(policy.expected.low, 4), round(policy.expected.high, 4)),
        matched=decisions["match"],
        review=decisions["review"],
        none=decisions["none"],
        boilerplate=boilerplate.openings + boilerplate.endings,
        is_foreign=is_foreign(catalog, file.survey.titles[seller]),
    )


def sellers_summary(sellers: Sequence[S], further: Callable[[S], list[str]] = lambda _: []) -> list[str]:
    """The largest sellers, each with the lines that `further` adds."""
    listed, lines = sorted(sellers, key=lambda seller: -seller.offers)[:_SELLERS_LISTED], list[str]()
    for seller in listed:
        lines += map(printable, (*_seller_lines(seller, is_alone=len(listed) == 1), *further(seller)))
    if len(sellers) > len(listed):
        lines.append(f"And {len(sellers) - len(listed):,} smaller sellers.")
    counts = [sum(getattr(one, name) for one in sellers) for name in ("matched", "review", "none")]
    if len(sellers) > 1:
        lines.append(f"In all, {decisions_line(*counts)}")
    if sum(counts) < LONG_FILE:
        lines.append("With so few offers the absent share is rough, and the threshold errs on the careful side.")
    return lines


def totals(sellers: Sequence[SellerFindings]) -> dict[str, Any]:
    counts = {name: sum(getattr(one, name) for one in sellers) for name in ("offers", "matched", "review", "none")}
    return {**counts, "sellers": sellers}


def across_languages(model: str, is_multilingual: bool) -> str:
    return (
        "To match more across languages, confirm a few hundred offers or list translations in a glossary, and retrain: "
        f"offermatch train {model}{' --multilingual' * (not is_multilingual)} --out NEW"
    )


def decisions_line(matched: int, review: int, none: int) -> str:
    offers = matched + review + none
    return (
        f"{offers:,} offer{'s' * (offers != 1)}: {matched:,} matched, {review:,} to review, {none:,} with no product."
    )


def _seller_lines(seller: SellerFindings, is_alone: bool) -> list[str]:
    name = "" if is_alone and not seller.seller else f"{seller.seller or 'No seller'}: "
    needs = (
        f"a match needs a probability of {seller.threshold:.2f}"
        if seller.threshold < math.inf
        else "no offer is sure enough for an automatic match"
    )
    lines = [
        f"{name}{decisions_line(seller.matched, seller.review, seller.none)}",
        f"  About {seller.absent_share:.0%} are absent from the catalog, and {needs}.",
    ]
    if seller.matched and seller.precision_interval:
        lines.append(
            "  Probably {:.0%} to {:.0%} of the automatic matches are right.".format(*seller.precision_interval)
        )
    if seller.is_foreign:
        lines.append("  Its titles seem to be in another language than the catalog, so that share may be too high.")
    if seller.boilerplate:
        lines.append(f"  Ignored in titles: {', '.join(map(repr, seller.boilerplate))}.")
    return lines

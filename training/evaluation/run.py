"""Matching labelled offers once, and keeping what every figure needs."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from offermatch.core.errors import InputError
from offermatch.core.records import Match, Product, text_of
from offermatch.engine import Matcher, model_of
from offermatch.io.reading import read_matches
from offermatch.io.sources import Source
from offermatch.jobs.matching import match_stream
from offermatch.model.ranking.decisions import Policy
from offermatch.model.thresholds import DEFAULT_PRECISION, Thresholds, check_precision
from offermatch.runtime.progress import progress_bar
from offermatch.training.evaluation.metrics import Answer, Kind

# At this precision only a hard conflict bars a match, so the decision at any other follows from the probability.
_ANY_PRECISION = 1e-9


class Mistake(NamedTuple):
    match: Match
    right_product: Product | None  # None if the offer is not in the catalog
    answer: Answer

    @property
    def chosen(self) -> Product | None:
        return self.match.candidates[0].product if self.match.candidates else None


@dataclass(frozen=True)
class Evaluation:
    precision: float  # asked for
    matches: list[Match]  # decided at `_ANY_PRECISION`
    truth: list[tuple[Product | None, Kind]]
    trained_on: int
    thresholds: Thresholds
    absent: float  # the share that the model assumes
    log: list[dict[str, Any]]

    def answers(self, precision: float | None = None) -> list[Answer]:
        """As `match` decides at this precision, or else at the one asked for."""
        policy = Policy.of(self.thresholds, precision or self.precision, self.absent)
        answers = (
            Answer.of(match, product.id if product else "", kind)
            for match, (product, kind) in zip(self.matches, self.truth, strict=True)
        )
        return [
            answer._replace(
                matched=policy.decision([one.probability for one in match.candidates], not answer.matched) == "match"
            )
            for answer, match in zip(answers, self.matches, strict=True)
        ]

    def mistakes(self) -> list[Mistake]:
        """Wrong best candidates, and absent offers that were matched. Automatic matches first, then the surest."""
        found = [
            Mistake(match, product, answer)
            for match, (product, _), answer in zip(self.matches, self.truth, self.answers(), strict=True)
            if not answer.right and (product or answer.matched)
        ]
        return sorted(found, key=lambda mistake: (not mistake.answer.matched, -mistake.answer.probability))


def evaluate(
    matcher: Matcher, matches: Source, *, precision: float = DEFAULT_PRECISION, progress: bool = False
) -> Evaluation:
    """`matches` holds offers with their `product_id`, which is empty for an offer that is not in the catalog."""
    check_precision(precision)
    model = model_of(matcher)
    products, confirmed = (
        {product.id: product for product in model.catalog.store.all_products()},
        model.catalog.store.confirmed(),
    )
    labelled = read_matches(matches, products)
    if not labelled:
        raise InputError("There are no offers to evaluate. Add a row for each offer, with a title and a product_id.")

    answered = []
    with progress_bar("matching", len(labelled), "offer", show=progress and len(labelled) > 1000) as bar:
        for match in match_stream(model, [offer for offer, _ in labelled], _ANY_PRECISION):
            answered.append(match)
            bar.update()

    seen = {product_id for _, product_id in confirmed}
    truth: list[tuple[Product | None, Kind]] = []
    for _, product_id in labelled:
        if product_id:
            truth.append((products[product_id], "seen" if product_id in seen else "zero-shot"))
        else:
            truth.append((None, "absent"))
    # By text, because ids are often mere row numbers.
    known = {(text_of(offer), product_id) for offer, product_id in confirmed}
    trained_on = sum((text_of(offer), product_id) in known for offer, product_id in labelled)
    return Evaluation(precision, answered, truth, trained_on, model.thresholds, model.absent_share, model.log)

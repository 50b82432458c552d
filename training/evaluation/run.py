"""Matching labelled offers once, and keeping what every figure needs."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from offermatch.core.errors import InputError
from offermatch.core.records import Match, Product, text_of
from offermatch.engine import Matcher, model_of
from offermatch.io.reading import read_matches
from offermatch.io.sources import Source
from offermatch.model.answering import Judged
from offermatch.model.calibration.curve import DEFAULT_PRECISION, check_precision
from offermatch.model.deciding import decide
from offermatch.model.experience import Experience
from offermatch.model.judging.consultation import Consultation, consulting
from offermatch.model.judging.questions import Judge
from offermatch.runtime.progress import counting
from offermatch.store.model import Model
from offermatch.training.evaluation.metrics import Answer, Kind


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
    judged: list[Judged]
    truth: list[tuple[Product | None, Kind]]
    trained_on: int
    experience: Experience  # with what these offers showed
    log: list[dict[str, Any]]

    @property
    def matches(self) -> list[Match]:
        return [one.match for one in self.judged]

    def answers(self, precision: float | None = None) -> list[Answer]:
        """As `match` decides at this precision, or else at the one asked for."""
        policies = [self.experience.policy(match.offer.seller, precision or self.precision) for match in self.matches]
        decided, answers = decide([one.odds for one in self.judged], policies), []
        for (match, odds, *_), (_, decision), (product, kind) in zip(self.judged, decided, self.truth, strict=True):
            answer = Answer.of(match, product.id if product else "", kind)
            answers.append(answer if odds.hold == "answered" else answer._replace(matched=decision == "match"))
        return answers

    def mistakes(self) -> list[Mistake]:
        """Wrong best candidates, and absent offers that were matched. Automatic matches first, then the surest."""
        found = [
            Mistake(match, product, answer)
            for match, (product, _), answer in zip(self.matches, self.truth, self.answers(), strict=True)
            if not answer.right and (product or answer.matched)
        ]
        return sorted(found, key=lambda mistake: (not mistake.answer.matched, -mistake.answer.probability))


def evaluate(
    matcher: Matcher,
    matches: Source,
    *,
    precision: float = DEFAULT_PRECISION,
    progress: bool = False,
    judge: Judge | None = None,
    llm_limit: int | None = None,
) -> Evaluation:
    """`matches` holds offers with their `product_id`, which is empty for an offer that is not in the catalog."""
    model = model_of(matcher)
    with consulting(judge, llm_limit, model.notebook) as consultation:
        return evaluation_of(model, matches, precision, progress, consultation)


def evaluation_of(
    model: Model, matches: Source, precision: float, progress: bool, consultation: Consultation | None
) -> Evaluation:
    check_precision(precision)
    products, confirmed = (
        {product.id: product for product in model.catalog.store.all_products()},
        model.catalog.store.confirmed(),
    )
    labelled = read_matches(matches, products)
    if not labelled:
        raise InputError("There are no offers to evaluate. Add a row for each offer, with a title and a product_id.")

    with counting("matching", "offer", progress) as count:
        file = model.pipeline.file((offer for offer, _ in labelled), count)
    file.consult(consultation, precision)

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
    return Evaluation(precision, list(file.judged(precision)), truth, trained_on, file.experience, model.log)

"""Answers by the encoder alone, as the eComBERT paper gives them: the nearest product, and its cosine."""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from offermatch.core.records import Candidate, Match, Offer, has_title
from offermatch.facts.boilerplate import Boilerplate
from offermatch.model.answering import without_candidates
from offermatch.model.catalog import LiveCatalog
from offermatch.model.labels.applying import apply_labels
from offermatch.model.labels.scope import OfferLabels, labels_of
from offermatch.model.scored import CANDIDATES_SHOWN


@dataclass(frozen=True)
class CosineThresholds:
    """A cosine is no probability, so its precision is counted on held-out offers."""

    steps: list[list[float]]  # [cosine, the precision to count on at or above it]; both rise

    @classmethod
    def fit(cls, cosines: np.ndarray, right: np.ndarray, weights: np.ndarray, caution: float) -> Self:
        """`right` is each answer's outcome. Precision is counted `caution` standard errors low (Wilson's bound)."""
        order = np.argsort(-cosines, kind="stable")
        falling, count = cosines[order], np.cumsum(weights[order])
        share = np.cumsum((weights * right)[order]) / count
        spread = caution * np.sqrt(np.maximum(share * (1 - share), 0) / count + (caution / count) ** 2 / 4)
        precision = (share + caution**2 / count / 2 - spread) / (1 + caution**2 / count)
        steps: list[list[float]] = []
        for row in np.flatnonzero(np.diff(falling, append=-np.inf))[::-1]:  # equal cosines pass together
            if not steps or precision[row] > steps[-1][1]:
                steps.append([float(falling[row]), float(precision[row])])
        return cls(steps)

    def at(self, precision: float) -> float:
        """The lowest cosine that keeps this precision; infinite where none does."""
        place = bisect_left(self.steps, precision, key=lambda step: step[1])
        return self.steps[place][0] if place < len(self.steps) else math.inf


def nearest_matches(
    catalog: LiveCatalog, boilerplate: Mapping[str, Boilerplate], threshold: float, offers: Sequence[Offer]
) -> list[Match]:
    assert catalog.encoder
    matches = []
    with catalog.indexes() as indexes:
        labelled = labels_of(catalog, indexes.ngrams.products, offers, boilerplate)
        for place, (offer, vector) in enumerate(zip(offers, catalog.encoder.encode(offers), strict=True)):
            said = labelled.get(place, OfferLabels())
            [rows] = indexes.vectors.search(vector[None], CANDIDATES_SHOWN + len(said.rejected))
            rows = [row for row in rows if row not in said.rejected and has_title(offer)][:CANDIDATES_SHOWN]
            products = list(catalog.at_rows(rows).values())
            if (ruling := apply_labels(said, offer, products, catalog)).settled or not rows:
                matches.append(ruling.settled or without_candidates(offer, ruling))
                continue
            cosines = (indexes.vectors.vectors(np.array(rows)) @ vector).clip(0, 1).tolist()
            candidates = tuple(
                Candidate(product, round(one, 4)) for product, one in zip(products, cosines, strict=True)
            )
            reasons = *ruling.remarks, f"nearest product, at cosine {cosines[0]:.2f}"
            is_match = cosines[0] >= threshold and ruling.hold != "outdated"
            matches.append(Match(offer, "match" if is_match else "review", reasons, candidates))
    return matches

"""The ranker's stages for one catalog: query groups, adaptation, the encoder's share, calibration."""

import random
from collections.abc import Container, Sequence
from typing import Any, NamedTuple

import numpy as np

from offermatch.core.records import ConfirmedOffer
from offermatch.model.calibration.curve import DEFAULT_PRECISION, Calibration, Evidence
from offermatch.model.calibration.odds import USUAL_ABSENT
from offermatch.model.calibration.tallies import Tally
from offermatch.model.encoding.encoder import Encoder
from offermatch.model.experience import Experience
from offermatch.model.ranking.features import MATCH_FEATURES
from offermatch.model.ranking.ranker import USUAL_COSINE, Ranker
from offermatch.model.ranking.reach import is_spared, measured_reach
from offermatch.model.ranking.scorer import Scorer
from offermatch.model.retrieval.cells import Vectors
from offermatch.runtime.progress import progress_bar, step
from offermatch.training.config import TrainingConfig
from offermatch.training.ranker.adaptation import adapt, top_candidates
from offermatch.training.ranker.blending import expected_blend, fit_blend
from offermatch.training.ranker.prevalence import as_reviewed, as_sampled, at_usual_share
from offermatch.training.ranker.ranking_data import LabelledCatalog, QueryGroup, RankingData, query_groups

_JUDGES_WEIGHT = 0.5  # of an answer, where a person's counts 1; set by hand
_LARGEST_WITH_REACH = 250_000  # products; beyond that, searching is the main cost, and it misses more already


class FittedRanker(NamedTuple):
    ranker: Ranker
    held_out: Tally
    expected: dict[str, Any]  # what the held-out offers showed; empty without labels


def fit_ranker(
    catalog: LabelledCatalog,
    encoder: Encoder,
    vectors: Vectors,
    seen: Sequence[ConfirmedOffer],
    unseen: Sequence[ConfirmedOffer],
    config: TrainingConfig,
    show: bool,
    reviewed: Container[ConfirmedOffer] = (),
    judged: Container[ConfirmedOffer] = (),
) -> FittedRanker:
    """The encoder was not trained on the `unseen` offers. People answered the `reviewed`, and a judge the `judged`."""
    general = Scorer.untrained("ranker", config.general_ranker)
    prior = expected_blend(sum(bool(match.product_id) for match in seen))
    ranker = Ranker(general, prior)
    room = max(config.max_ranker_offers - len(unseen), 0)
    offers = [*unseen, *random.Random(config.seed).sample(list(seen), min(len(seen), room))]
    by_people = [number for number, match in enumerate(offers) if match in reviewed]
    by_judge = [number for number, match in enumerate(offers) if match in judged]
    given = sorted(set(range(len(offers))).difference(by_people, by_judge))
    with progress_bar("candidates", len(offers), "offer", show and bool(offers)) as bar:

        def groups_of(numbers: Sequence[int]) -> list[QueryGroup]:
            kept, done = [], bar.n
            for group in query_groups(catalog, [offers[number] for number in numbers], config.seed, general=general):
                kept.append(top_candidates(group)._replace(offer=numbers[group.offer]))
                bar.update(done + group.offer + 1 - bar.n)
            return kept

        weaker = [one._replace(weight=one.weight * _JUDGES_WEIGHT) for one in as_sampled(groups_of(by_judge))]
        data = RankingData.of(as_sampled(groups_of(given)) + as_reviewed(groups_of(by_people)) + weaker)
    catalog.ngrams.let_go()
    if not data.groups:
        return FittedRanker(ranker, Tally(), {})
    ranker.scorer, scores = step("ranker", show, lambda: adapt(general, data))
    data = at_usual_share(data)

    # The encoder knows its own training offers by heart, so only the others can show what its opinion is worth.
    is_unseen = np.array([group.offer < len(unseen) for group in data.groups])
    if is_unseen.any():
        part, rows = data.part(is_unseen), is_unseen[data.owner]
        encoded = encoder.encode([match.offer for match in unseen])
        cosines = np.concatenate([vectors.vectors(np.array(one.rows)) @ encoded[one.offer] for one in part.groups])
        ranker.blend, scores[rows] = fit_blend(part, scores[rows], cosines, prior)
        if len(catalog.ngrams.products) <= _LARGEST_WITH_REACH:
            ranker.reach = _reach(part, scores[rows], cosines, encoded, vectors)
        if not is_unseen.all():  # the blend also rescales, and calibration must not make that correction again
            scores[~rows] = fit_blend(data.part(~is_unseen), scores[~rows], np.full((~rows).sum(), USUAL_COSINE))[1]

    best = data.best(scores)
    raw, right = data.probabilities(scores)[best], data.right[best]
    hard_conflict = np.array([flag for group in data.groups for flag in group.hard_conflict])[best]
    calibration = Calibration.fit(Evidence(raw, data.weights * right, data.weights))
    ranker.calibration, stated = calibration.values.tolist(), calibration.applied(raw)
    held_out = Tally.as_stated(stated, data.weights * ~hard_conflict)
    threshold = Experience(held_out).policy("", DEFAULT_PRECISION, USUAL_ABSENT).threshold
    matched = data.weights * ((stated >= threshold) & ~hard_conflict)
    matchable = sum(group.weight for group in data.groups if not group.is_absent)
    expected = {
        "offers": len(offers),
        "automated": float(matched @ right / matchable) if matchable else 0.0,
        "precision": float(matched @ right / matched.sum()) if matched.any() else None,
    }
    return FittedRanker(ranker, held_out, expected)


def _reach(
    data: RankingData, scores: np.ndarray, cosines: np.ndarray, encoded: np.ndarray, vectors: Vectors
) -> float | None:
    """The lists that training ranks lack the encoder's own proposals, so its favourites are looked up."""
    favourites = np.einsum("ij,ij->i", vectors.vectors(np.ravel(vectors.search(encoded, 1))), encoded)
    lags = favourites[[group.offer for group in data.groups]][data.owner] - cosines
    columns = (data.features[:, MATCH_FEATURES.columns[name]] for name in ("known_ngrams", "ngrams", "barcode_agrees"))
    lags[is_spared(data.spans, *columns)] = 0
    best = data.best(scores)
    return measured_reach(lags[best[data.right[best]]])

"""Fitting the general ranker to one catalog's confirmed matches.

Each part only corrects the ones before it, and is cross-validated in folds by product, so that few labels change
little. The same folds give scores for offers that no part has seen, which calibration needs.
"""

import zlib
from dataclasses import replace

import lightgbm
import numpy as np
from scipy import optimize, sparse

from offermatch._native import TOP_CANDIDATES
from offermatch.model.ranking.features import FeatureSet
from offermatch.model.ranking.scorer import Scorer
from offermatch.model.ranking.trees import Trees
from offermatch.training.ranker.blending import fit_terms
from offermatch.training.ranker.boosting import booster, frozen, grow
from offermatch.training.ranker.ranking_data import NONE, QueryGroup, RankingData

# Set by hand; the `labels` benchmark shows a change.
_FOLDS = 4
_FEWEST_FOR_SPARSE_WEIGHTS = 30
_FEWEST_FOR_TREES = 200
_SPARSE_WEIGHTS_PENALTY = 1.5
_ROUNDS_A_CHECK = 15
_MOST_ROUNDS = 195
# What catalogs differ in most across languages, and how far the weight of each may stray.
_LINEAR_SPREADS = {"meaning": 0.4, "meaning_weight": 1.5, "product_translated": 0.5, "offer_missing_translations": 0.5}


def top_candidates(group: QueryGroup) -> QueryGroup:
    """The best few. A right product behind them goes too: kept, it would teach that poor candidates are right."""
    order = np.argsort(-np.array(group.general), kind="stable")
    return group.among(order[:TOP_CANDIDATES].tolist())


def adapt(general: Scorer, data: RankingData) -> tuple[Scorer, np.ndarray]:
    """The adapted scorer, and each candidate's score from one that never saw its offer's product."""
    scores = data.general
    offers = len({group.offer for group in data.groups})
    keys = (group.offer if group.product == NONE else group.product for group in data.groups)
    folds = np.array([zlib.crc32(str(key).encode()) % _FOLDS for key in keys])
    sparse_weights: dict[str, float] = {}
    local = None
    linear: dict[str, float] = {}
    if offers >= _FEWEST_FOR_SPARSE_WEIGHTS:
        linear, scores = _linear(general, data, scores)
        sparse_weights, scores = _sparse_weights(data, scores, folds)
    if offers >= _FEWEST_FOR_TREES and len(set(folds)) == _FOLDS:
        local, scores = _trees(data, scores, folds, general.general.features.with_score())
    return replace(general, sparse_weights=sparse_weights, local=local, linear=linear), scores


def _linear(general: Scorer, data: RankingData, scores: np.ndarray) -> tuple[dict[str, float], np.ndarray]:
    """So few weights need no folds."""
    columns = general.general.features.columns
    values = {name: np.nan_to_num(data.features[:, columns[name]]) for name in _LINEAR_SPREADS if name in columns}
    if not (names := [name for name, column in values.items() if column.any()]):
        return {}, scores
    terms, spreads = np.column_stack([values[name] for name in names]), [_LINEAR_SPREADS[name] for name in names]
    weights = fit_terms(data, scores, terms, np.zeros(len(names)), np.array(spreads))
    return dict(zip(names, weights.tolist(), strict=True)), scores + terms @ weights


def _sparse_weights(data: RankingData, scores: np.ndarray, folds: np.ndarray) -> tuple[dict[str, float], np.ndarray]:
    columns: dict[str, int] = {}
    rows = [names for group in data.groups for names in group.differences]
    entries = np.array([columns.setdefault(name, len(columns)) for names in rows for name in names], dtype=np.int32)
    starts = np.cumsum([0, *map(len, rows)])
    present = sparse.csr_array((np.ones(len(entries)), entries, starts), shape=(len(rows), len(columns)))
    # A difference that was never in play gets no weight anyway, and most are of that sort.
    in_play = np.flatnonzero(present.T @ np.abs(data.gradients(scores)[0]) > 0.1)
    present = present[:, in_play]
    if not len(in_play):
        return {}, scores

    def fit(used: np.ndarray) -> np.ndarray:
        part = replace(data, weights=data.weights * used)

        def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
            moved = scores + present @ weights
            loss = part.losses(moved).sum() + _SPARSE_WEIGHTS_PENALTY / 2 * weights @ weights
            return loss, present.T @ part.gradients(moved)[0] + _SPARSE_WEIGHTS_PENALTY * weights

        start = np.zeros(len(in_play))
        return optimize.minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": 40}).x

    unseen = np.zeros(len(scores))
    for fold in range(_FOLDS):
        unseen += (present @ fit(folds != fold)) * (folds == fold)[data.owner]
    trust = min((0, 0.5, 0.75, 1), key=lambda share: data.losses(scores + share * unseen).sum())
    names = list(columns)
    weights = zip(in_play, trust * fit(np.ones(len(folds))), strict=True)
    return {
        names[column]: round(weight, 3) for column, weight in weights if abs(weight) > 0.005
    }, scores + trust * unseen


def _trees(
    data: RankingData, scores: np.ndarray, folds: np.ndarray, names: FeatureSet
) -> tuple[Trees | None, np.ndarray]:
    features = np.column_stack([data.features, scores.astype(np.float32)])
    # The trees correct a score that is already there, so they must be free to take back some of its evidence. Only
    # the evidence from confirmed offers stays one-way.
    directions = [one.direction * ("known_" in one.name) for one in names.features]
    leaves = int(np.clip(np.sqrt(len(data.groups)) / 6, 6, 31))

    def start(used: np.ndarray) -> tuple[lightgbm.Booster, RankingData]:
        part, rows = data.part(used), used[data.owner]
        settings = {"learning_rate": 0.12, "num_leaves": leaves, "lambda_l2": 20, "feature_fraction": 0.25}
        return booster(part, features[rows], names, scores[rows], monotone_constraints=directions, **settings), part

    models = [start(folds != fold) for fold in range(_FOLDS)]
    held_out = [np.flatnonzero((folds == fold)[data.owner]) for fold in range(_FOLDS)]
    unseen = scores.copy()
    best_loss, best_rounds, best_scores = data.losses(scores).sum(), 0, scores
    for done in range(0, _MOST_ROUNDS, _ROUNDS_A_CHECK):
        for (trees, part), rows in zip(models, held_out, strict=True):
            before = trees.current_iteration()
            if grow(trees, part, _ROUNDS_A_CHECK).current_iteration() > before:
                unseen[rows] += trees.predict(features[rows], start_iteration=before, raw_score=True)
        if (loss := data.losses(unseen).sum()) > 0.998 * best_loss:
            break
        best_loss, best_rounds, best_scores = loss, done + _ROUNDS_A_CHECK, unseen.copy()
    models.clear()
    if not best_rounds:
        return None, scores
    final = grow(*start(np.ones(len(folds), dtype=bool)), best_rounds)
    return frozen(final, names), best_scores

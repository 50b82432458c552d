"""Fitting the general ranker to one catalog's confirmed matches.

Each part only corrects the ones before it, and is cross-validated in folds by product, so that few labels change
little. The same folds give scores for offers that no part has seen, which calibration needs.
"""

import zlib
from dataclasses import replace

import lightgbm
import numpy as np
from scipy import optimize, sparse

from offermatch._native import CONTENDERS
from offermatch.ranking.features import FeatureTable
from offermatch.ranking.scorer import Scorer
from offermatch.ranking.trees import Trees
from offermatch.training.ranker.boosting import booster, frozen, grow
from offermatch.training.ranker.lists import NONE, Exercise, Lists

_FOLDS = 4
_FEWEST_FOR_LEXICON = 30
_FEWEST_FOR_TREES = 200
_LEXICON_PENALTY = 1.5
_ROUNDS_A_CHECK = 15
_MOST_ROUNDS = 195


def contenders(exercise: Exercise, scorer: Scorer) -> Exercise:
    """The best few. A right product behind them goes too: kept, it would teach that poor candidates are right."""
    order = np.argsort(-scorer.general.scores(exercise.features), kind="stable")
    return exercise.among(order[:CONTENDERS].tolist())


def adapt(general: Scorer, lists: Lists, table: FeatureTable) -> tuple[Scorer, np.ndarray]:
    """The adapted scorer, and each candidate's score from one that never saw its offer's product."""
    scores = general.general.scores(lists.features)
    offers = len({exercise.offer for exercise in lists.exercises})
    keys = (exercise.offer if exercise.product == NONE else exercise.product for exercise in lists.exercises)
    folds = np.array([zlib.crc32(str(key).encode()) % _FOLDS for key in keys])
    lexicon: dict[str, float] = {}
    local = None
    if offers >= _FEWEST_FOR_LEXICON:
        lexicon, scores = _lexicon(lists, scores, folds)
    if offers >= _FEWEST_FOR_TREES and len(set(folds)) == _FOLDS:
        local, scores = _trees(lists, scores, folds, table)
    return Scorer(general.general, lexicon, local), scores


def _lexicon(lists: Lists, scores: np.ndarray, folds: np.ndarray) -> tuple[dict[str, float], np.ndarray]:
    columns: dict[str, int] = {}
    rows = [names for exercise in lists.exercises for names in exercise.differences]
    entries = np.array([columns.setdefault(name, len(columns)) for names in rows for name in names], dtype=np.int32)
    starts = np.cumsum([0, *map(len, rows)])
    present = sparse.csr_array((np.ones(len(entries)), entries, starts), shape=(len(rows), len(columns)))
    # A difference that was never in play gets no weight anyway, and most are of that sort.
    in_play = np.flatnonzero(present.T @ np.abs(lists.gradients(scores)[0]) > 0.1)
    present = present[:, in_play]
    if not len(in_play):
        return {}, scores

    def fit(used: np.ndarray) -> np.ndarray:
        part = replace(lists, weights=lists.weights * used)

        def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
            moved = scores + present @ weights
            loss = part.losses(moved).sum() + _LEXICON_PENALTY / 2 * weights @ weights
            return loss, present.T @ part.gradients(moved)[0] + _LEXICON_PENALTY * weights

        start = np.zeros(len(in_play))
        return optimize.minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": 40}).x

    unseen = np.zeros(len(scores))
    for fold in range(_FOLDS):
        unseen += (present @ fit(folds != fold)) * (folds == fold)[lists.owner]
    trust = min((0, 0.5, 0.75, 1), key=lambda share: lists.losses(scores + share * unseen).sum())
    names = list(columns)
    weights = zip(in_play, trust * fit(np.ones(len(folds))), strict=True)
    return {
        names[column]: round(weight, 3) for column, weight in weights if abs(weight) > 0.005
    }, scores + trust * unseen


def _trees(lists: Lists, scores: np.ndarray, folds: np.ndarray, table: FeatureTable) -> tuple[Trees | None, np.ndarray]:
    features = np.column_stack([lists.features, scores.astype(np.float32)])
    # The trees correct a score that is already there, so they must be free to take back some of its evidence. Only
    # the evidence from confirmed offers stays one-way.
    directions = [direction * ("known_" in name) for name, (_, direction) in table.items()] + [0]
    leaves = int(np.clip(np.sqrt(len(lists.exercises)) / 6, 6, 31))

    def start(used: np.ndarray) -> tuple[lightgbm.Booster, Lists]:
        part, rows = lists.part(used), used[lists.owner]
        settings = {"learning_rate": 0.12, "num_leaves": leaves, "lambda_l2": 20, "feature_fraction": 0.25}
        return booster(part, features[rows], directions, scores[rows], **settings), part

    models = [start(folds != fold) for fold in range(_FOLDS)]
    held_out = [np.flatnonzero((folds == fold)[lists.owner]) for fold in range(_FOLDS)]
    unseen = scores.copy()
    best_loss, best_rounds, best_scores = lists.losses(scores).sum(), 0, scores
    for done in range(0, _MOST_ROUNDS, _ROUNDS_A_CHECK):
        for (trees, part), rows in zip(models, held_out, strict=True):
            before = trees.current_iteration()
            if grow(trees, part, _ROUNDS_A_CHECK).current_iteration() > before:
                unseen[rows] += trees.predict(features[rows], start_iteration=before, raw_score=True)
        if (loss := lists.losses(unseen).sum()) > 0.998 * best_loss:
            break
        best_loss, best_rounds, best_scores = loss, done + _ROUNDS_A_CHECK, unseen.copy()
    models.clear()
    if not best_rounds:
        return None, scores
    final = grow(*start(np.ones(len(folds), dtype=bool)), best_rounds)
    return frozen(final), best_scores

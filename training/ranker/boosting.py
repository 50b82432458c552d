"""Gradient-boosted trees under a softmax over each query group and its "none"."""

from typing import Any

import lightgbm
import numpy as np

from offermatch.model.ranking.features import FeatureSet
from offermatch.model.ranking.trees import Trees
from offermatch.training.ranker.ranking_data import RankingData

REPRODUCIBLE = {"num_threads": 1}  # sums in another order choose other splits
_PARAMETERS = {
    "verbosity": -1,
    "deterministic": True,
    "force_row_wise": True,
    "max_bin": 63,
    "feature_fraction": 0.4,
    "min_data_in_leaf": 20,
    "min_sum_hessian_in_leaf": 1.0,
    "max_delta_step": 2.0,
    "feature_pre_filter": False,
}


def booster(
    data: RankingData, values: np.ndarray, features: FeatureSet, start: np.ndarray, **parameters: Any
) -> lightgbm.Booster:
    """A booster with no trees yet, which adds to the scores in `start`."""
    directions = [feature.direction for feature in features.features]
    parameters = {**_PARAMETERS, "objective": "none", "monotone_constraints": directions, **parameters}
    names = list(features.columns)
    rows = lightgbm.Dataset(values, data.right, init_score=start, feature_name=names, params=parameters)
    return lightgbm.Booster(parameters, rows)


def frozen(trees: lightgbm.Booster, features: FeatureSet) -> Trees:
    return Trees(trees.model_to_string().partition("\nfeature_importances:")[0], features)


def grow(trees: lightgbm.Booster, data: RankingData, rounds: int) -> lightgbm.Booster:
    for _ in range(rounds):
        trees.update(fobj=lambda scores, _: data.gradients(scores))
    return trees

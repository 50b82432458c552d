"""Gradient-boosted trees under a softmax over each list and its "none"."""

from collections.abc import Sequence
from typing import Any

import lightgbm
import numpy as np

from offermatch.ranking.trees import Trees
from offermatch.training.ranker.lists import Lists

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
    lists: Lists, features: np.ndarray, directions: Sequence[int], start: np.ndarray, **parameters: Any
) -> lightgbm.Booster:
    """A booster with no trees yet, which adds to the scores in `start`."""
    parameters = {**_PARAMETERS, "objective": "none", "monotone_constraints": list(directions), **parameters}
    return lightgbm.Booster(parameters, lightgbm.Dataset(features, lists.right, init_score=start, params=parameters))


def frozen(trees: lightgbm.Booster) -> Trees:
    return Trees(trees.model_to_string().partition("\nfeature_importances:")[0])


def grow(trees: lightgbm.Booster, lists: Lists, rounds: int) -> lightgbm.Booster:
    for _ in range(rounds):
        trees.update(fobj=lambda scores, _: lists.gradients(scores))
    return trees

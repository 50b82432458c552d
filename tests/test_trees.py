"""The compiled trees against LightGBM, which grew them."""

import lightgbm
import numpy as np
import pytest

from offermatch.ranking.trees import Trees


def rows_of(count, seed):
    """Few distinct values, so that many lie on a threshold; the last column is unknown only outside training."""
    rng = np.random.default_rng(seed)
    rows = rng.integers(-8, 9, (count, 5)).astype(np.float32) / 3
    rows[:, : 4 + bool(seed)][rng.random((count, 4 + bool(seed))) < 0.2] = np.nan
    return rows


def booster(leaves):
    rows = rows_of(3_000, 0)
    target = np.sin(np.nan_to_num(rows, nan=1.0) @ np.arange(1, 6))
    parameters = {"num_leaves": leaves, "min_data_in_leaf": 2, "verbosity": -1, "deterministic": True}
    return lightgbm.train(parameters, lightgbm.Dataset(rows, target), 12)


@pytest.mark.parametrize("leaves", [2, 15, 32])
def test_any_number_of_rows_scores_as_in_lightgbm(leaves):
    grown = booster(leaves)
    trees = Trees(grown.model_to_string())
    for count in range(1, 40):
        rows = rows_of(count, count)
        np.testing.assert_allclose(trees.scores(rows), grown.predict(rows), atol=1e-9)


def test_a_tree_with_too_many_leaves_is_refused():
    with pytest.raises(ValueError, match="too many leaves"):
        Trees(booster(33).model_to_string())

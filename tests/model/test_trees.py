"""The compiled trees against LightGBM, which grew them."""

import json
from importlib import resources

import lightgbm
import numpy as np
import pytest

from offermatch.model.ranking.features import CONTEXT_FEATURES, MATCH_FEATURES, PAIR_FEATURES, FeatureSet
from offermatch.model.ranking.trees import GENERAL_TREES, Trees, general_trees
from offermatch.store.directory import checksum


def feature_set(names):
    return FeatureSet([(name, "words", 0) for name in names], unnamed=list("abcde"))


FEATURES = feature_set("abcde")


def rows_of(count, seed):
    """Few distinct values, so that many lie on a threshold; the last column is unknown only outside training."""
    rng = np.random.default_rng(seed)
    rows = rng.integers(-8, 9, (count, 5)).astype(np.float32) / 3
    rows[:, : 4 + bool(seed)][rng.random((count, 4 + bool(seed))) < 0.2] = np.nan
    return rows


def booster(leaves, names="auto", categorical="auto", **settings):
    rows = rows_of(3_000, 0)
    if categorical != "auto":
        rows = np.abs(3 * rows).round()
    target = np.sin(np.nan_to_num(rows, nan=1.0) @ np.arange(1, 6))
    parameters = {"num_leaves": leaves, "min_data_in_leaf": 2, "verbosity": -1, "deterministic": True}
    return lightgbm.train(
        parameters | settings, lightgbm.Dataset(rows, target, feature_name=names, categorical_feature=categorical), 12
    )


@pytest.mark.parametrize("leaves", [2, 15, 32])
def test_any_number_of_rows_scores_as_in_lightgbm(leaves):
    grown = booster(leaves)
    trees = Trees(grown.model_to_string(), FEATURES)
    for count in range(1, 40):
        rows = rows_of(count, count)
        np.testing.assert_allclose(trees.scores(rows), grown.predict(rows), atol=1e-9)


@pytest.mark.parametrize("names", ["auto", list("abcde")], ids=["as format 1 saved them", "named"])
def test_new_and_moved_features_leave_saved_trees_as_they_were(names):
    grown, rows = booster(15, names), rows_of(50, 1)
    trees = Trees(Trees(grown.model_to_string(), FEATURES).text, feature_set("xedcyba"))
    later = np.column_stack([rows[:, 0] + 1, rows[:, 4], rows[:, 3], rows[:, 2], -rows[:, 1], rows[:, 1], rows[:, 0]])
    np.testing.assert_allclose(trees.scores(later), grown.predict(rows), atol=1e-9)
    assert list(trees.contributions(later, range(later.shape[1])).any(0)) == [
        False,
        True,
        True,
        True,
        False,
        True,
        True,
    ]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"leaves": 33}, "too many leaves"),
        ({"leaves": 8, "categorical": [0, 1, 2]}, "categorical"),
        ({"leaves": 8, "zero_as_missing": True}, "zero_as_missing"),
        ({"leaves": 8, "linear_tree": True}, "only plain"),
        ({"leaves": 8, "boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.5}, "only plain"),
        ({"leaves": 8, "names": list("abcdz")}, "unknown feature 'z'"),
    ],
)
def test_trees_that_would_be_scored_wrongly_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        Trees(booster(**settings).model_to_string(), FEATURES)


@pytest.mark.parametrize("features", [MATCH_FEATURES, PAIR_FEATURES, CONTEXT_FEATURES])
def test_every_feature_of_format_1_is_still_computed_under_a_name_of_its_own(features):
    assert len(features.columns) == len(features.features)
    assert set(features.unnamed) <= features.columns.keys()


@pytest.mark.parametrize("name", GENERAL_TREES)
def test_the_shipped_trees_are_those_whose_provenance_is_recorded(name):
    folder = resources.files("offermatch.model.ranking") / "general"
    assert json.loads((folder / "provenance.json").read_text())["trees"][f"{name}.txt"] == checksum(
        folder / f"{name}.txt"
    )
    for network in folder.glob(f"{name}-network.json"):
        assert json.loads((folder / "provenance.json").read_text())["trees"][network.name] == checksum(network)
    assert set(general_trees(name).names) == GENERAL_TREES[name].columns.keys()

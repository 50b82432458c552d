"""The features stage: the numbers that the trees read, as a table with named columns.

native/score/pair_features.cpp and list_features.cpp declare those of pairs and of candidates, and
native/weigh/stage.cpp those that a file adds.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from offermatch import _native
from offermatch.model.ranking import format_1
from offermatch.model.retrieval.candidates import Candidates
from offermatch.model.retrieval.ngrams import NgramIndexes

HURTS, EITHER, HELPS = -1, 0, 1
ODD_PRICE = math.log(2.5)  # the log of a ratio between two prices that casts doubt on a match


class Feature(NamedTuple):
    name: str
    topic: str  # under which the reasons explain it
    direction: int  # what more of it can do to a score


class FeatureSet:
    """The columns of a table of features. `unnamed` are the features that trees without names read, in their order."""

    def __init__(self, features: Iterable[tuple[str, str, int]], unnamed: Sequence[str]) -> None:
        self.features, self.unnamed = list(map(Feature._make, features)), unnamed
        self.columns = {feature.name: column for column, feature in enumerate(self.features)}
        self.topics = list(dict.fromkeys(feature.topic for feature in self.features))
        self.topic_numbers = [self.topics.index(feature.topic) for feature in self.features]

    def with_score(self) -> "FeatureSet":
        """For trees that correct a score: it is their last column."""
        return FeatureSet([*self.features, ("score", "", EITHER)], [*self.unnamed, "score"])

    def stack(self, columns: Mapping[str, np.ndarray]) -> np.ndarray:
        return np.column_stack([columns[name] for name in self.columns])


MATCH_FEATURES = FeatureSet(_native.MATCH_FEATURES, format_1.MATCH_FEATURES.split())
PAIR_FEATURES = FeatureSet(_native.PAIR_FEATURES, format_1.PAIR_FEATURES.split())
TOKEN_FEATURES = FeatureSet(_native.TOKEN_FEATURES, ())
WEIGHING_FEATURES = FeatureSet(_native.WEIGHING_FEATURES, ())
_OF_SIDES = (
    "cover",
    "weight",
    "respelled",
    *(f"missing_{name}" for name in ("words", "rarest", "known", "separator", "unknown", "numbers")),
)
KEPT_PAIR_FEATURES = (
    *(f"{side}_{name}" for side in ("offer", "product") for name in _OF_SIDES),
    *("frame", "swapped_rarity", "swapped_separator", "shared_code", "shared_weight", "amount_agrees", "ngrams"),
    *("price_distance", "word_conflict", "barcode_agrees", "hard_conflicts"),
)
CONTEXT_FEATURES = FeatureSet(  # computed in dedup/context.py
    [
        ("score", "pair", EITHER),  # the trees add to it, so they may take some of it back
        ("smaller_lead", "neighbours", HELPS),
        ("larger_lead", "neighbours", HELPS),
        ("weaker_runner_up", "neighbours", EITHER),
        ("stronger_runner_up", "neighbours", EITHER),
        ("smaller_degree", "neighbours", EITHER),
        ("larger_degree", "neighbours", EITHER),
        ("shared", "neighbours", HELPS),
        ("shared_share", "neighbours", HELPS),
        ("disputed", "neighbours", HURTS),
        ("frame_of_longer", "wording", EITHER),
        ("frame_of_shorter", "wording", EITHER),
        ("frame_of_shared", "wording", EITHER),
        ("shared_in_order", "wording", EITHER),
        ("fewer_own_words", "wording", EITHER),
        ("more_own_words", "wording", EITHER),
        ("written_otherwise", "wording", HELPS),
        ("other_fields", "wording", HELPS),
        ("reordered", "wording", HELPS),
        ("stretches", "wording", EITHER),
        ("other_letters", "wording", EITHER),
        ("other_marks", "style", HELPS),
        *(
            (f"{name}_{way}", "style", EITHER)
            for name in ("rarest_mark", "marks", "fields")
            for way in ("surprise", "gap")
        ),
        *((name, "pair", EITHER) for name in KEPT_PAIR_FEATURES),
        *((name, "words", EITHER) for name in ("same_difference", "most_habitual", "least_habitual", "separating")),
        ("shape", "catalog", EITHER),
        ("listings", "catalog", EITHER),
    ],
    (),
)


@dataclass(frozen=True)
class Features:
    """A row for each pair of records. `features["ngrams"]` is a column."""

    names: FeatureSet
    evidence: _native.Evidence  # the pairs' alignments and conflicts

    @cached_property
    def values(self) -> np.ndarray:
        return self.evidence.features

    def __getitem__(self, name: str) -> np.ndarray:
        return self.values[:, self.names.columns[name]]

    def among(self, kept: np.ndarray, wanted: np.ndarray | None = None) -> Self:
        """The candidates that `kept` flags, as if the others had never been found. Only `wanted` ones get a row."""
        return type(self)(self.names, self.evidence.among(kept, kept if wanted is None else wanted))


def candidate_features(candidates: Candidates, ngrams: NgramIndexes) -> Features:
    offers = candidates.queries.packed
    return Features(
        MATCH_FEATURES, _native.candidate_evidence(offers, candidates.table, ngrams.products, ngrams.confirmed)
    )


def pair_features(pairs: np.ndarray, index: _native.NgramIndex) -> Features:
    """For pairs of the index's own rows."""
    return Features(PAIR_FEATURES, index.compare(pairs))

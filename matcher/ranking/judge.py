"""Whether two records are one product. Unlike the ranker, this allows a record any number of right partners."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

import lightgbm
import numpy as np

from offermatch.facts.profile import Profile
from offermatch.ranking.conflicts import Conflict, conflicts
from offermatch.ranking.features import PAIR_FEATURES, pair_features
from offermatch.ranking.lexicon import differences
from offermatch.ranking.pair import Pair
from offermatch.ranking.scorer import Scorer, general_trees, read_trees, write_trees
from offermatch.ranking.vocabulary import Vocabulary

JUDGE_FEATURES = {**PAIR_FEATURES, "ngrams": ("words", 1), "barcode_agrees": ("barcode", 1)}
# Records that plainly differ in one of these are never one product, whatever else they share.
VETOES = frozenset({"barcode", "amount", "pack", "colour", "size", "edition", "accessory", "code", "number", "measure"})
_VETOED = -3.0  # the highest log-odds that such a pair gets


class Comparison(NamedTuple):
    pair: Pair
    conflicts: list[Conflict]
    features: list[float]

    @classmethod
    def of(cls, first: Profile, second: Profile, cosine: float, vocabulary: Vocabulary) -> Self:
        """`cosine` is of n-grams. The result is the same whichever record comes first."""
        pair = ordered_pair(first, second)
        found = conflicts(pair, vocabulary)
        barcode = not first.barcodes.isdisjoint(second.barcodes)
        return cls(pair, found, [*pair_features(pair, found, vocabulary), cosine, barcode])


def ordered_pair(first: Profile, second: Profile) -> Pair:
    """The wordier record takes the offer's part."""
    wordier, terser = sorted((first, second), key=_order, reverse=True)
    return Pair.of(wordier, terser)


def _order(profile: Profile) -> tuple[object, ...]:
    record = profile.record
    rest = (
        record.price or 0,
        record.currency,
        record.description,
        record.category,
        record.brand,
        record.mpn,
        record.gtin,
    )
    return len(profile.text), profile.text, rest


def vetoed(found: Iterable[Conflict]) -> bool:
    return any(conflict.plain and conflict.kind in VETOES for conflict in found)


@dataclass
class Judge:
    scorer: Scorer
    context: lightgbm.Booster  # corrects a pair's score by its neighbourhood in a catalog
    blend: list[float] = field(default_factory=lambda: [1.0, 0.0, 0.0])  # the score, a constant, the encoder's cosine

    @classmethod
    def untrained(cls, general: str | None = None) -> Self:
        return cls(Scorer(general_trees("pairs", general)), general_trees("context", general))

    @property
    def uses_encoder(self) -> bool:
        return self.blend[2] != 0

    def scores(self, comparisons: Sequence[Comparison], cosines: np.ndarray | float) -> np.ndarray:
        """Log-odds. `cosines` are the encoder's."""
        named = [differences(one.pair) for one in comparisons] if self.scorer.lexicon else []
        scores = self.scorer.scores(np.array([one.features for one in comparisons], np.float32), named)
        scores = self.blend[0] * scores + self.blend[1] + self.blend[2] * cosines
        return np.where([vetoed(one.conflicts) for one in comparisons], np.minimum(scores, _VETOED), scores)

    def save(self, folder: Path) -> None:
        self.scorer.save(folder)
        write_trees(self.context, folder / "context.txt")
        (folder / "weights.json").write_text(json.dumps({"blend": self.blend}))

    @classmethod
    def load(cls, folder: Path) -> Self:
        weights = json.loads((folder / "weights.json").read_text())
        return cls(Scorer.load(folder), read_trees(folder / "context.txt"), **weights)

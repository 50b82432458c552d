"""Labels come with any share of absent offers, and a ranker is fitted for the usual one.

While the trees learn, each source's own share is an offset to the scores, so every label counts in full. For the few
weights that are fitted afterwards, the groups are weighted to the usual share instead.
"""

from collections.abc import Sequence

import numpy as np
from scipy import optimize

from offermatch.model.calibration.odds import absent_odds
from offermatch.training.ranker.ranking_data import QueryGroup, RankingData

_OFFSET_SPREAD = 2.0


def as_sampled(groups: Sequence[QueryGroup]) -> list[QueryGroup]:
    """For offers that were labelled as they came: their share of absent ones is what it looks like."""
    total = sum(group.weight for group in groups)
    share = sum(group.weight for group in groups if group.is_absent) / total if total else 0
    offset = -float(np.log(max(absent_odds(min(share, 0.98)), 1)))
    return [group._replace(offset=offset) for group in groups]


def as_reviewed(groups: Sequence[QueryGroup]) -> list[QueryGroup]:
    """For people's answers, which are mostly about the doubtful offers of a feed.

    Their share of absent ones says little, so they teach what tells offers apart and not how many are absent: their
    offset is whatever suits the general ranker best.
    """
    data = RankingData.of(groups)
    if not data.groups:
        return []
    scores = data.general

    def objective(offset: float) -> float:
        return float(data.losses(scores + offset).sum() + (offset / _OFFSET_SPREAD) ** 2 / 2)

    offset = float(optimize.minimize_scalar(objective, bounds=(-6, 6), method="bounded").x)
    return [group._replace(offset=offset) for group in groups]


def at_usual_share(data: RankingData) -> RankingData:
    """Without offsets. The kind of offer that a source has too many of counts for less."""

    def weighted(group: QueryGroup) -> QueryGroup:
        excess = group.offset if group.is_absent else -group.offset
        return group._replace(weight=group.weight * float(np.exp(min(excess, 0))), offset=0.0)

    return RankingData.of(map(weighted, data.groups))

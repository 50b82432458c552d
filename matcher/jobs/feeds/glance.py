"""A quick estimate of the absent share from a few offers, for `match` to warn by."""

from collections.abc import Sequence

from offermatch.core.records import Offer
from offermatch.jobs.feeds.calibration import absent_share, presence_of
from offermatch.jobs.feeds.scoring import score_batch
from offermatch.store.model import Model

_FEWEST, MOST = 30, 512  # offers
_FAR = 0.2


def far_absent_share(model: Model, sample: Sequence[Offer], assumed: float) -> float | None:
    """The share that the sample shows, if that is far from the assumed one."""
    if len(sample) < _FEWEST:
        return None
    with model.catalog.indexes() as indexes:
        scores, _ = score_batch(model, indexes, sample)
    share = absent_share(presence_of(scores.log_odds), presence_of(scores.decoys))
    return share if abs(share - assumed) > _FAR else None

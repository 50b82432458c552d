"""From a ranking to match, review or none."""

from collections.abc import Sequence

from offermatch.facts.profile import Profile
from offermatch.ranking.pair import Pair
from offermatch.ranking.ranker import Ranking
from offermatch.ranking.reasons import reasons
from offermatch.records import Candidate, Decision, Offer

CANDIDATES_SHOWN = 10
_PLAUSIBLE = 0.2  # the chance that any candidate is right, below which a review is not worth its minute
_CLOSE_RIVAL = 0.25  # of the best candidate's probability


def has_rival(candidates: Sequence[Candidate]) -> bool:
    return len(candidates) > 1 and candidates[1].probability > _CLOSE_RIVAL * candidates[0].probability


def is_sure(candidates: Sequence[Candidate], precision: float, threshold: float) -> bool:
    """Sure matches leave room for less sure ones, but that room is not spent on guessing between two products."""
    return candidates[0].probability >= (max(precision, threshold) if has_rival(candidates) else threshold)


def decide(ranking: Ranking, candidates: Sequence[Candidate], precision: float, threshold: float) -> Decision:
    if is_sure(candidates, precision, threshold) and not ranking.evidence.barred(ranking.order[0]):
        return "match"
    return "review" if sum(ranking.probabilities) >= _PLAUSIBLE else "none"


def telling_offer(ranking: Ranking) -> int | None:
    """The confirmed offer that spoke for the best candidate, if one did."""
    cosine, row, confirmed_cosine, _ = ranking.evidence.found(ranking.order[0])
    return row if confirmed_cosine > max(cosine + 0.1, 0.6) and ranking.influence["confirmed"] > 0 else None


def explain(ranking: Ranking, offer: Profile, product: Profile, confirmed: Offer | None) -> list[str]:
    best = ranking.order[0]
    said = reasons(Pair.of(offer, product, ranking.evidence.alignment(best)), ranking.influence)
    if confirmed:
        said.append(f'like the confirmed offer "{confirmed.title}"')
    if (holders := ranking.evidence.found(best)[3]) > 1:
        said.append(f"{holders} products share this barcode")
    return said

"""The stages that look at each offer by itself: retrieve, features and score."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import repeat
from typing import NamedTuple

import numpy as np

from offermatch.core.labels import text_key
from offermatch.core.records import Offer, has_title
from offermatch.facts.boilerplate import Boilerplate
from offermatch.model.calibration.odds import NEVER
from offermatch.model.catalog import LiveCatalog
from offermatch.model.labels.scope import OfferLabels, labels_of
from offermatch.model.ranking.features import MATCH_FEATURES, ODD_PRICE, Features, candidate_features
from offermatch.model.ranking.ranker import Ranker, Ranking
from offermatch.model.ranking.reach import within_reach
from offermatch.model.reasons import grounds
from offermatch.model.retrieval.candidates import Candidates, Queries
from offermatch.model.reuse import KeptScores, Reuse, offer_keys
from offermatch.model.scored import CANDIDATES_SHOWN, NO_ROW, Case, Scored
from offermatch.model.weighing.clues import WEIGHED, Clues
from offermatch.model.weighing.habits import seller_keys

_MAY_OVERTAKE = 1.0  # in log-odds; searching again for such a candidate's grounds would cost more than keeping them
_NEARER, _NEAR = 0.1, 0.6  # cosines, set by hand, from which a confirmed offer is worth naming among the reasons
_UNEXPLAINED = [
    MATCH_FEATURES.columns[f"{side}_{name}"]
    for side in ("offer", "product")
    for name in ("missing_words", "respelled", "missing_numbers", "missing_measures")
]


class Reading(NamedTuple):
    """How a batch is scored."""

    boilerplate: Mapping[str, Boilerplate]  # to take out of each seller's titles
    known_boilerplate: Mapping[str, Boilerplate]  # and all that a label survives
    decoy_stride: int = 0  # one offer in so many makes a decoy; 0 for single offers, which make none
    obeys_labels: bool = True
    kept: KeptScores | None = None  # for a feed


def score(catalog: LiveCatalog, ranker: Ranker, reading: Reading, offers: Sequence[Offer]) -> Scored:
    titles = _plain_titles(offers, reading.boilerplate)
    plain = [replace(offer, title=titles[place]) if place in titles else offer for place, offer in enumerate(offers)]
    texts, reuse = np.array(list(map(text_key, plain if reading.decoy_stride else ())), np.int64), None
    with catalog.indexes() as indexes:
        said = labels_of(
            catalog, indexes.ngrams.products, offers if reading.obeys_labels else (), reading.known_boilerplate
        )
        # A file is measured as if nobody had answered, so its confirmed offers are scored, without finding themselves.
        settled = () if reading.decoy_stride else {n for n, labels in said.items() if labels.confirmed is not None}
        places = np.array([n for n, offer in enumerate(offers) if has_title(offer) and n not in settled], int)
        decoyed = places[texts[places] % reading.decoy_stride == 0] if reading.decoy_stride else places[:0]
        if reading.kept:
            keys = offer_keys(reading.kept, {n: offers[n] for n in places.tolist()}, titles, said, decoyed.tolist())
            reuse = Reuse(reading.kept, catalog, indexes, keys)
            places = reuse.to_search()
        candidates = within_reach(indexes.retrieve(_queries(catalog, plain, said, places.tolist())), ranker.reach)
        candidates = reuse.to_compare(places, candidates) if reuse else candidates
        features, products = candidate_features(candidates, indexes.ngrams), len(indexes.ngrams.products)
    ranking = ranker.score(candidates, features)
    is_shown = (ranks := ranking.groups.ranks) < CANDIDATES_SHOWN
    shown, owners = ranking.order[is_shown], places[candidates["offer"]]
    at = owners[shown], ranks[is_shown]

    def table(values: np.ndarray, empty: float) -> np.ndarray:
        filled = np.empty((len(offers), CANDIDATES_SHOWN), values.dtype)
        filled.fill(empty)
        filled[at] = values[shown]
        return filled

    log_odds = ranking.log_odds
    decoys = np.full((len(offers), WEIGHED), NEVER, np.float32)
    if len(decoyed):
        decoys[:] = table(_decoys(ranker, candidates, features, ranking, np.isin(owners, decoyed)), NEVER)[:, :WEIGHED]
    lags = log_odds[ranking.best][ranking.groups.owner[shown]] - log_odds[shown]
    is_near = (at[1] < WEIGHED) & (lags <= _MAY_OVERTAKE)
    cases = _cases(catalog, ranker, candidates, features, shown[is_near])
    is_weighed, prices = at[1] < WEIGHED, np.log([offer.price or np.nan for offer in offers], dtype=np.float32)
    scored = Scored(
        table(candidates["row"], NO_ROW),
        table(log_odds.astype(np.float32), NEVER),
        table(ranker.bars(features), False),
        table(features.evidence.firm_conflict, False),
        table(_suspect(features), False),
        table(_unread(features), False),
        table(features.evidence.quantity.astype(np.int16), 1),
        decoys,
        Clues.of(features, shown[is_weighed], (at[0][is_weighed], at[1][is_weighed]), prices),
        decoyed,
        products,
        seller_keys(offers),
        texts,
        dict(zip(zip(at[0][is_near].tolist(), at[1][is_near].tolist(), strict=True), cases, strict=True)),
        titles,
        said,
    )
    return reuse.completed(scored, offers, plain) if reuse else scored


def _decoys(
    ranker: Ranker, candidates: Candidates, features: Features, ranking: Ranking, is_decoyed: np.ndarray
) -> np.ndarray:
    """The log-odds with each offer's best candidate hidden. Those far behind only stand beside the scored ones."""
    groups, log_odds, ranks = ranking.groups, np.full(len(is_decoyed), NEVER, np.float32), np.empty_like(ranking.order)
    ranks[ranking.order] = groups.ranks
    others = is_decoyed & (ranks > 0)
    cosines = np.where(others, candidates.encoder_cosine, -np.inf)
    wanted = others & (ranks <= WEIGHED)
    wanted[groups.order(cosines)[groups.starts]] = True  # the blend measures from the encoder's favourite
    wanted &= others
    log_odds[wanted] = ranker.score(candidates.among(wanted), features.among(others, wanted)).log_odds
    return log_odds


def cases_for(
    catalog: LiveCatalog,
    ranker: Ranker,
    offers: Sequence[Offer],
    said: Mapping[int, OfferLabels],
    rows: Mapping[int, int],
) -> dict[int, Case]:
    """By place, for the candidates in these rows, which have come to the front since their offers were scored."""
    places, wanted = np.array([*rows.items()]).T
    with catalog.indexes() as indexes:
        candidates = indexes.retrieve(_queries(catalog, offers, said, list(rows)))
        candidates = candidates.among(candidates["row"] == wanted[candidates["offer"]])
        features = candidate_features(candidates, indexes.ngrams)
    cases = _cases(catalog, ranker, candidates, features, np.arange(len(candidates.table)))
    return dict(zip(places[candidates["offer"]].tolist(), cases, strict=True))


def _plain_titles(offers: Sequence[Offer], boilerplate: Mapping[str, Boilerplate]) -> dict[int, str]:
    named = ((place, offer) for place, offer in enumerate(offers) if offer.seller in boilerplate)
    stripped = ((place, offer.title, boilerplate[offer.seller].stripped(offer.title)) for place, offer in named)
    return {place: plain for place, title, plain in stripped if plain != title}


def _queries(
    catalog: LiveCatalog, offers: Sequence[Offer], said: Mapping[int, OfferLabels], places: Sequence[int]
) -> Queries:
    excluded = [list(said[place].rejected) if place in said else () for place in places]
    hidden = [said[place].own_rows if place in said else () for place in places]
    return Queries.of([offers[place] for place in places], catalog.encoder, excluded, hidden, repeat(catalog.glossary))


def _suspect(features: Features) -> np.ndarray:
    """A word that the other record spells only nearly alike is not explained either."""
    return np.asarray((features.values[:, _UNEXPLAINED] > 0).any(1) | (features["price_distance"] > ODD_PRICE))


def _unread(features: Features) -> np.ndarray:
    """Which candidates cannot be judged: the offer is in another script, and nothing translates most of its words."""
    is_foreign = (features["offer_other_script"] >= 0.5) & (features["unknown_share"] >= 0.5)
    is_translated = (features["offer_word_cover"] >= 0.5) | (features["offer_missing_translations"] >= 1)
    return np.asarray(is_foreign & ~is_translated)


def _cases(
    catalog: LiveCatalog, ranker: Ranker, candidates: Candidates, features: Features, chosen: np.ndarray
) -> list[Case]:
    contributions, own = ranker.scorer.contributions(features.values[chosen]), candidates.table[chosen]
    is_nearer = own["confirmed_cosine"] > np.maximum(own["ngram_cosine"] + _NEARER, _NEAR)
    nearest = np.where(is_nearer & (contributions["confirmed"] > 0), own["confirmed"][:, 0], NO_ROW).tolist()
    confirmed = catalog.confirmed_at({*nearest} - {NO_ROW})
    titles = (confirmed[row].title if row != NO_ROW else "" for row in nearest)
    found = grounds(features.evidence, chosen.tolist(), contributions)
    return list(map(Case, found, titles, own["barcode_holders"].tolist()))

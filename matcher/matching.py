"""Offers to results: what people said about them first, and the pipeline for the rest."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain

import numpy as np

from offermatch.explaining import no_candidate
from offermatch.parallel import batched, in_order
from offermatch.pipeline import match_batch
from offermatch.ranking.decisions import CANDIDATES_SHOWN, Policy
from offermatch.records import Candidate, Match, Offer, has_title
from offermatch.retrieval.candidates import Queries, Rows
from offermatch.store.indexes import Indexes
from offermatch.store.model import Model
from offermatch.thresholds import check_precision

BATCH = 256


def match_stream(
    model: Model, offers: Iterable[Offer], precision: float, encoder_only: bool = False
) -> Iterator[Match]:
    """In input order, with batches on every core."""
    check_precision(precision)
    work = partial(_match, model, precision=precision, encoder_only=encoder_only)
    return chain.from_iterable(in_order(work, batched(offers, BATCH)))


def _match(model: Model, offers: Sequence[Offer], precision: float, encoder_only: bool) -> list[Match]:
    store, untitled = model.catalog.store, ("the title has no letter or digit",)
    matches = {place: Match(offer, "none", untitled) for place, offer in enumerate(offers) if not has_title(offer)}
    with model.catalog.indexes() as indexes:
        labelled = store.labels_of(offers)
        for place, labels in labelled.items():
            if labels.confirmed and (product := model.catalog.product(labels.confirmed)):
                matches[place] = Match(offers[place], "match", ("confirmed by a person",), (Candidate(product, 1.0),))
        places = [place for place in range(len(offers)) if place not in matches]
        asked = [offers[place] for place in places]
        excluded = [store.rows_since(indexes.version, labelled[n].rejected) if n in labelled else [] for n in places]
        if encoder_only:
            found = list(_nearest(model, indexes, asked, excluded, precision))
        else:
            queries = Queries.of(asked, model.encoder, excluded)
            found = match_batch(model, indexes, queries, Policy.of(model.thresholds, precision))
    for place, match in zip(places, found, strict=True):
        watermark = labelled[place].watermark if place in labelled else 0
        is_absent = watermark and not (match.candidates and store.came_since(match.candidates[0].product.id, watermark))
        matches[place] = _absent(match) if is_absent else match
    return [matches[place] for place in range(len(offers))]


def _nearest(
    model: Model, indexes: Indexes, offers: Sequence[Offer], excluded: Rows, precision: float
) -> Iterator[Match]:
    threshold = model.cosine_thresholds.at(precision)
    for offer, vector, out in zip(offers, model.encoder.encode(offers), excluded, strict=True):
        [rows] = indexes.vectors.search(vector[None], CANDIDATES_SHOWN + len(out))
        if not (rows := [row for row in rows if row not in out][:CANDIDATES_SHOWN]):
            yield no_candidate(offer)
            continue
        cosines = (indexes.vectors.vectors(np.array(rows)) @ vector).clip(0, 1).tolist()
        found = zip(model.catalog.at_rows(rows).values(), cosines, strict=True)
        candidates = tuple(Candidate(product, round(cosine, 4)) for product, cosine in found)
        reason = f"nearest product, at cosine {cosines[0]:.2f}"
        yield Match(offer, "match" if cosines[0] >= threshold else "review", (reason,), candidates)


def _absent(match: Match) -> Match:
    candidates = tuple(Candidate(candidate.product, 0.0) for candidate in match.candidates)
    return Match(match.offer, "none", ("a person found that it is not in the catalog",), candidates)

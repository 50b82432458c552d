"""Offers to results: what people said about them first, and the pipeline for the rest."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain

import numpy as np

from offermatch.core.records import Candidate, Match, Offer, has_title
from offermatch.model.explaining import no_candidate, untitled
from offermatch.model.labels.scope import absent_match, confirmed_match, labels_of
from offermatch.model.pipeline import match_batch
from offermatch.model.ranking.decisions import CANDIDATES_SHOWN, Policy
from offermatch.model.retrieval.candidates import Rows
from offermatch.model.thresholds import check_precision
from offermatch.runtime.parallel import batched, in_order
from offermatch.store.indexes import Indexes
from offermatch.store.model import Model

BATCH = 256


def match_stream(
    model: Model, offers: Iterable[Offer], precision: float, encoder_only: bool = False, absent: float | None = None
) -> Iterator[Match]:
    """In input order, with batches on every core. `absent` is the share of offers that are not in the catalog."""
    check_precision(precision)
    policy = Policy.of(model.thresholds, precision, model.absent_share if absent is None else absent)
    work = partial(_match, model, policy=policy, encoder_only=encoder_only)
    return chain.from_iterable(in_order(work, batched(offers, BATCH)))


def _match(model: Model, offers: Sequence[Offer], policy: Policy, encoder_only: bool) -> list[Match]:
    catalog = model.catalog
    matches = {place: untitled(offer) for place, offer in enumerate(offers) if not has_title(offer)}
    with catalog.indexes() as indexes:
        labelled = labels_of(catalog, indexes, offers)
        matches |= {n: confirmed_match(offers[n], said.confirmed) for n, said in labelled.items() if said.confirmed}
        places = [place for place in range(len(offers)) if place not in matches]
        asked = [offers[place] for place in places]
        rejected = (labelled[place].rejected if place in labelled else () for place in places)
        excluded = [catalog.store.rows_of(ids) if ids else [] for ids in rejected]
        if encoder_only:
            found = list(_nearest(model, indexes, asked, excluded, policy.precision))
        else:
            found = match_batch(model, indexes, model.queries(asked, excluded), policy)
    for place, match in zip(places, found, strict=True):
        best = match.candidates[0].product.id if match.candidates else ""
        matches[place] = (
            absent_match(match) if place in labelled and labelled[place].is_absent(catalog, best) else match
        )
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

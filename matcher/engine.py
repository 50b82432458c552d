"""The Matcher: offers in, decisions out."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, Self

from scipy.special import expit

from offermatch.dedup.identity import read_previous
from offermatch.dedup.job import DEFAULT_THRESHOLD, DedupJob, check_threshold
from offermatch.dedup.listings import listing_key
from offermatch.dedup.marks import Constraints, read_marks
from offermatch.dedup.results import Duplicates
from offermatch.facts.profile import parse
from offermatch.formats.reading import as_offer, read_offers, read_products
from offermatch.formats.sources import Source
from offermatch.ranking.decisions import CANDIDATES_SHOWN, decide
from offermatch.ranking.evidence import Evidence
from offermatch.ranking.judge import Comparison
from offermatch.records import Candidate, Match, Offer, Record, has_title
from offermatch.store.model import Model
from offermatch.thresholds import DEFAULT_PRECISION, check_precision

_BATCH = 256
_BY_ENCODER = 5


class Matcher:
    """Get one from `Matcher.load` or from `offermatch.training.train`."""

    def __init__(self, model: Model) -> None:
        self._model = model

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        return cls(Model.load(Path(path)))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model directory, whole or not at all. An older model at `path` is replaced."""
        self._model.save(Path(path))

    def match(
        self,
        offer: str | Mapping[str, Any] | Offer,
        *,
        precision: float = DEFAULT_PRECISION,
        encoder_only: bool = False,
    ) -> Match:
        """Which product this offer is. `precision` is the share of "match" decisions that should be right."""
        return next(self._stream([as_offer(offer)], precision, encoder_only))

    def match_many(
        self, offers: Source, *, precision: float = DEFAULT_PRECISION, encoder_only: bool = False
    ) -> list[Match]:
        """One answer an offer, in input order, each the same as `match` gives."""
        return list(self._stream(read_offers(offers), precision, encoder_only))

    def compare(self, first: str | Mapping[str, Any] | Record, second: str | Mapping[str, Any] | Record) -> float:
        """The probability that two records are one product, whichever comes first."""
        model, records = self._model, (as_offer(first), as_offer(second))
        if not all(map(has_title, records)):
            return 0.0
        one, other = map(parse, records)
        if listing_key(one) == listing_key(other):
            return 1.0
        comparison = Comparison.of(one, other, model.catalog.weights.cosine(one, other), model.vocabulary)
        vectors = model.encoder.encode(records)
        return round(float(expit(model.judge.scores([comparison], float(vectors[0] @ vectors[1]))[0])), 4)

    def dedup(
        self,
        records: Source | None = None,
        *,
        threshold: float = DEFAULT_THRESHOLD,
        marks: Source = (),
        previous: Source | Duplicates = (),
    ) -> Duplicates:
        """Find the records that are one product: in this model's catalog, or among `records`.

        `marks` has the columns id_a, id_b and mark ("same" or "different"). `previous` is an earlier result or its
        file, whose cluster ids are kept.
        """
        check_threshold(threshold)
        model = self._model
        products = model.catalog.products if records is None else read_products(records)
        if isinstance(previous, Duplicates):
            previous = [{"id": member.record.id, "cluster_id": member.cluster_id} for member in previous]
        job = DedupJob(products, model.judge, model.encoder, Constraints(read_marks(marks)), read_previous(previous))
        return job.result(threshold)

    def _stream(self, offers: Iterable[Offer], precision: float, encoder_only: bool) -> Iterator[Match]:
        check_precision(precision)
        stream = iter(offers)
        while batch := list(islice(stream, _BATCH)):
            titled = list(filter(has_title, batch))
            answers = (self._nearest if encoder_only else self._ranked)(titled, precision)
            for offer in batch:
                yield next(answers) if has_title(offer) else Match(offer, "none", ("the title has no letter or digit",))

    def _ranked(self, offers: list[Offer], precision: float) -> Iterator[Match]:
        model = self._model
        profiles = [parse(offer) for offer in offers]
        vectors = model.encoder.encode(offers)
        candidates = model.catalog.candidates(profiles, also=model.vectors.search(vectors, _BY_ENCODER))
        evidence = [
            Evidence.gather(profile, found, model.catalog, model.vocabulary)
            for profile, found in zip(profiles, candidates, strict=True)
        ]
        cosines = [model.vectors.vectors[one.rows] @ vector for one, vector in zip(evidence, vectors, strict=True)]
        threshold = model.thresholds.probability_at(precision)
        for offer, ranking in zip(offers, model.ranker.rank(evidence, cosines), strict=True):
            yield decide(offer, ranking, precision, threshold, model.catalog)

    def _nearest(self, offers: list[Offer], precision: float) -> Iterator[Match]:
        model = self._model
        threshold = model.cosine_thresholds.at(precision)
        vectors = model.encoder.encode(offers)
        for offer, vector, rows in zip(offers, vectors, model.vectors.search(vectors, CANDIDATES_SHOWN), strict=True):
            cosines = (model.vectors.vectors[rows] @ vector).clip(0, 1)
            candidates = tuple(
                Candidate(model.catalog.products[row], round(float(cosine), 4))
                for row, cosine in zip(rows, cosines, strict=True)
            )
            reason = f"nearest product, at cosine {cosines[0]:.2f}"
            yield Match(offer, "match" if cosines[0] >= threshold else "review", (reason,), candidates)

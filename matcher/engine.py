"""The Matcher: offers in, decisions out, over a catalog that can change."""

import logging
import os
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from datetime import date
from pathlib import Path
from typing import Any, Self

from offermatch.core.records import Match, Offer, Product, Record, Verdict, has_title
from offermatch.facts.parsing import listing_key, pack
from offermatch.io.frames import Matches, Products, Rows, Verdicts
from offermatch.io.reading import as_offer, read_offers
from offermatch.io.sources import Source
from offermatch.io.values import text
from offermatch.jobs import upkeep
from offermatch.jobs.dedup.merging import merge
from offermatch.jobs.dedup.records import spooled_records
from offermatch.jobs.dedup.results import Duplicates
from offermatch.jobs.feeds.audit import SAMPLE_COLUMNS, draw_sample, import_answers
from offermatch.jobs.feeds.job import FeedJob
from offermatch.jobs.feeds.options import FeedOptions, iso_day
from offermatch.jobs.feeds.results import Audit, Feed
from offermatch.jobs.feeds.stored import StoredFeeds
from offermatch.jobs.prices import answers
from offermatch.jobs.prices.market import Market
from offermatch.jobs.prices.table import PriceTable, price_warnings
from offermatch.model.calibration.curve import DEFAULT_PRECISION
from offermatch.model.calibration.odds import sigmoid
from offermatch.model.judging.consultation import Consultation, consulting
from offermatch.model.judging.questions import Judge
from offermatch.model.ranking.features import PAIR_FEATURES, Features
from offermatch.store.description import describe
from offermatch.store.merging import Merged
from offermatch.store.model import Model
from offermatch.store.products import Changes
from offermatch.store.sellers import Erased
from offermatch.store.sellers import rename as rename_seller
from offermatch.store.succession import undo_change
from offermatch.store.undoing import Undone

OneOffer = str | Mapping[str, Any] | Offer
RatesSource = Source | Mapping[str, float] | None

_LOG = logging.getLogger("offermatch")


class Matcher:
    """Get one from `Matcher.load` or from `offermatch.training.train`. It is safe under threads.

    A change is on disk, in the model directory, when its method returns. Other processes see it at their next match.
    """

    def __init__(self, model: Model) -> None:
        self._model, self._store = model, model.catalog.store

    @property
    def _feeds(self) -> StoredFeeds:
        return StoredFeeds.of(self._model)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        return cls(Model.load(Path(path)))

    def close(self) -> None:
        """Let go of the database and of any temporary files. A matcher that was never saved is lost."""
        self._model.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write the model directory, whole or not at all. A model at `path` is replaced, unless that loses decisions.

        A newly trained matcher keeps its later changes at the first path that it is saved to. A retrained one needs
        `force` to replace a better one.
        """
        self._model.save(Path(path), force)

    def backup(self, path: str | os.PathLike[str]) -> None:
        """Copy the model, also while others change it. The copy opens as a model."""
        self._model.back_up(Path(path))

    def changes(self) -> Rows:
        """Each feed, sync, add, removal, import, merge, renaming and retraining, oldest first."""
        return upkeep.change_rows(self._store)

    def undo_change(self, number: int) -> Undone:
        """Take a change back. Later ones stay whole, or else it is refused."""
        undone = undo_change(self._store, number)
        if undone.change.kind == "retraining":
            self._model = Model.load(self._store.database.file.parent)
            self._store = self._model.catalog.store
        self._model.catalog.update()
        return undone

    def sellers(self) -> Rows:
        return upkeep.seller_rows(self._store)

    def rename_seller(self, old: str, new: str) -> None:
        rename_seller(self._store.database, text(old), text(new))

    def erase_seller(self, name: str) -> Erased:
        """For good. The products that were accepted from their offers stay, and so does what training learned."""
        erased = upkeep.erase_seller(self._store, name)
        self._model.catalog.update()
        return erased

    def match(
        self,
        offer: OneOffer,
        *,
        precision: float = DEFAULT_PRECISION,
        encoder_only: bool = False,
        absent: float | None = None,
        seller: str = "",
        judge: Judge | None = None,
        llm_limit: int | None = None,
    ) -> Match:
        """Which product this offer is. `precision` is the share of "match" decisions that should be right.

        `absent` is the share of such offers that are not in the catalog. By default it is what the stored feeds showed
        about the seller, or else about all sellers, or else a careful guess. A `judge` counts by its last exam.
        """
        pipeline, offers = self._model.pipeline, [as_offer(offer, seller)]
        with self._consulting(judge, llm_limit) as consultation:
            if encoder_only:
                return next(pipeline.matches(offers, precision, absent, encoder_only, consultation))
            return next(pipeline.each(offers, precision, absent, consultation))

    def match_many(
        self,
        offers: Source,
        *,
        precision: float = DEFAULT_PRECISION,
        encoder_only: bool = False,
        absent: float | None = None,
        seller: str = "",
        judge: Judge | None = None,
        llm_limit: int | None = None,
    ) -> Matches:
        """One answer an offer, in input order. The offers are weighed as one file, as `feed` weighs them.

        With `absent`, nothing is learned from the file, and each answer is the same as `match` gives. A `judge`, such
        as an `LLM`, is asked about the doubtful offers, in at most `llm_limit` questions.
        """
        pipeline = self._model.pipeline
        with self._consulting(judge, llm_limit) as consultation:
            matches = Matches(
                pipeline.matches(read_offers(offers, seller), precision, absent, encoder_only, consultation)
            )
        matches.judge = consultation and consultation.report
        return matches.indexed_as(offers)

    def feed(
        self,
        offers: Source,
        *,
        seller: str = "",
        precision: float = DEFAULT_PRECISION,
        date: str | date | None = None,
        currency: str | None = None,
        tax: float | None = None,
        net: bool | None = None,
        partial: bool = False,
        force: bool = False,
        dry_run: bool = False,
        judge: Judge | None = None,
        llm_limit: int | None = None,
    ) -> Feed:
        """Match as `match_many` does, and store the offers in place of their sellers' last feeds.

        The file is of this `date`, or of today. A `partial` one leaves the other stored offers alone. `currency` is
        that of prices that state none, and `tax` the percentage to add to net ones, which with `net` are all of them.
        Those three are remembered for the seller. A file that lacks over half of a seller's offers needs `force`.
        """
        options = FeedOptions(
            seller, precision, iso_day(date) if date else "", currency, tax, net, partial, force or dry_run
        )
        with self._consulting(judge, llm_limit) as consultation:
            job = FeedJob(self._feeds, offers, options, None, consultation)
        if not dry_run:
            job.store()
        return job.result().indexed_as(offers)

    def audit(self, *, size: int = 200, seller: str | None = None) -> Rows:
        """Draw a sample from the stored feeds. Set each row's "answer" to "yes" or "no" for `import_audit`."""
        sample = draw_sample(self._feeds, size, self._feeds.required(seller))
        return Rows(SAMPLE_COLUMNS, (list(row.values()) for row in sample))

    def import_audit(self, sample: Source) -> Audit:
        """Measure the precision by an answered sample, and move the thresholds, also of the stored feeds."""
        return import_answers(self._feeds, sample)

    def prices(self, *, rates: RatesSource = None) -> Rows:
        """A row a product, with each seller's price. A price is a number, None, or text if it cannot be compared.

        `rates` says what one unit of each other currency is worth in the catalog's.
        """
        table = PriceTable(self._market(rates))
        return Rows(table.columns, table.rows(), table.numbers)

    def price_offers(self, *, rates: RatesSource = None) -> Rows:
        """A row for each stored offer."""
        return Rows(answers.OFFER_COLUMNS, answers.offer_rows(self._market(rates)), answers.NUMBERS)

    def price_history(self, *, since: str | date | None = None) -> Rows:
        """A row for each change of an offer: all of them, those from a day on, or with "last" the latest feeds'."""
        return Rows(answers.HISTORY_COLUMNS, answers.history_rows(Market(self._feeds), since), answers.NUMBERS)

    def price_index(self, *, rates: RatesSource = None) -> Rows:
        """Our prices where each seller's are 100: over all products, and by brand and category."""
        return Rows(answers.INDEX_COLUMNS, answers.index_rows(self._market(rates)), answers.NUMBERS)

    def _market(self, rates: RatesSource) -> Market:
        market = Market(self._feeds, rates)
        for line in price_warnings(market):
            _LOG.warning("%s", line)
        return market

    def propose(self, *, judge: Judge | None = None, llm_limit: int | None = None) -> Rows:
        """A new product for each group of the stored offers that have none. Give `add` the rows that you want."""
        # Late, since it imports SciPy, which matching does without.
        from offermatch.jobs.feeds.proposals import PROPOSAL_COLUMNS, propose

        with self._consulting(judge, llm_limit) as consultation:
            rows = propose(self._feeds, self._model.classifier, consultation=consultation)
        return Rows(PROPOSAL_COLUMNS, (list(row.values()) for row in rows))

    def add(self, products: Source | Mapping[str, Any] | Product) -> None:
        """Add new products, and replace those whose id is there already."""
        self._store.add([products] if isinstance(products, Mapping | Record) else products)
        self._model.catalog.update()

    def sync(self, catalog: Source, *, force: bool = False, dry_run: bool = False) -> Changes:
        """Add, change and remove products until the catalog equals `catalog`. Removing over a fifth needs `force`."""
        changes = self._store.sync(catalog, force, dry_run)
        self._model.catalog.update()
        return changes

    def products(self) -> Products:
        """The catalog as it stands."""
        return Products(self._store.all_products())

    def info(self) -> dict[str, str | int | float]:
        """What `offermatch info` prints."""
        return describe(self._store, self._model.training)

    def remove(self, ids: str | Iterable[str]) -> None:
        """All of them or, if one is unknown, none. Their decisions are kept, and count again if they return."""
        self._store.remove([ids] if isinstance(ids, str | int) else ids)
        self._model.catalog.update()

    def confirm(self, offer: OneOffer, product_id: str | None, *, quantity: int | None = None) -> Verdict:
        """Record that the offer is this product, or a pack of `quantity` of it; with None, that it is none of them."""
        return self._store.confirm(as_offer(offer), product_id, quantity=quantity)

    def reject(self, offer: OneOffer, product_id: str) -> Verdict:
        """Record that the offer is not this product. That holds for its text, and its id under any title."""
        return self._store.reject(as_offer(offer), product_id)

    def undo(self, decision: Verdict | int) -> None:
        """Take back a decision, given as itself or by its number. What it overruled stands again."""
        self._store.undo(decision.number if isinstance(decision, Verdict) else decision)

    def decisions(self) -> Verdicts:
        """People's decisions that stand, oldest first."""
        return Verdicts(self._store.standing_labels())

    def import_decisions(self, table: Source) -> Verdicts:
        """Record an export of decisions, or the corrections in a result file. Returns those that are new."""
        return Verdicts(self._store.import_labels(table))

    def compare(self, first: str | Mapping[str, Any] | Record, second: str | Mapping[str, Any] | Record) -> float:
        """The probability that two records are one product, whichever comes first."""
        model, records = self._model, (as_offer(first), as_offer(second))
        if not all(map(has_title, records)):
            return 0.0
        one, other = (pack(record, model.catalog.glossary, translates=True) for record in records)
        if listing_key(records[0], one) == listing_key(records[1], other):
            return 1.0
        with model.catalog.indexes() as indexes:
            features = Features(PAIR_FEATURES, indexes.ngrams.products.compare_outside(one, other))
        vectors = model.encoder.encode(records)
        return round(float(sigmoid(model.classifier.score(features, float(vectors[0] @ vectors[1])))[0]), 4)

    def dedup(
        self,
        records: Source | None = None,
        *,
        threshold: float | None = None,
        precision: float | None = None,
        marks: Source = (),
        previous: Source | Duplicates = (),
        judge: Judge | None = None,
        llm_limit: int | None = None,
    ) -> Duplicates:
        """Find the records that are one product: in this model's catalog, or among `records`.

        The joined pairs are to have this `precision`, 0.95 by default, unless you give the `threshold` yourself.
        `marks` has the columns id_a, id_b and mark ("same" or "different"). `previous` is an earlier result or its
        file, whose cluster ids are kept.
        """
        from offermatch.jobs.dedup.identity import (
            read_previous,  # late: these import SciPy, which matching does without
        )
        from offermatch.jobs.dedup.job import DedupJob, check_choice
        from offermatch.jobs.dedup.marks import Constraints, read_marks

        check_choice(threshold, precision)
        model = self._model
        spooled, ranks = (self._store.all_products(), {}) if records is None else spooled_records(records)
        if isinstance(previous, Duplicates):
            previous = [{"id": member.record.id, "cluster_id": member.cluster_id} for member in previous]
        constraints = Constraints([*read_marks(marks), *(self._store.marks() if records is None else ())])
        given = list(spooled), model.classifier, model.encoder, constraints, read_previous(previous)
        with self._consulting(judge, llm_limit) as consultation:
            job = DedupJob(*given, glossary=model.catalog.glossary, consultation=consultation, ranks=ranks)
            return job.result(job.chosen_threshold(threshold, precision)).indexed_as(records)

    def merge(self, clusters: Source | Duplicates, *, dry_run: bool = False) -> Merged:
        """Merge each cluster into its canonical product, which gets the others' decisions, offers and history."""
        if isinstance(clusters, Duplicates):
            clusters = [
                {"id": one.record.id, "cluster_id": one.cluster_id, "canonical": one.canonical} for one in clusters
            ]
        merged = merge(self._store, clusters, dry_run)
        self._model.catalog.update()
        return merged

    def _consulting(self, judge: Judge | None, limit: int | None) -> AbstractContextManager[Consultation | None]:
        return consulting(judge, limit, self._model.notebook)


def model_of(matcher: Matcher) -> Model:
    """For the package's own commands, service and training. A model is no part of the public interface."""
    return matcher._model

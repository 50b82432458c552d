"""Everything that is read from or written to a model's database. Each method is one transaction."""

import hashlib
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple, Self

from offermatch.core.errors import InputError
from offermatch.core.labels import Label, Mark, text_key
from offermatch.core.records import ConfirmedOffer, LabelKind, Offer, Product, Verdict
from offermatch.core.sellers import Spellings
from offermatch.io.corrections import read_corrections
from offermatch.io.reading import read_additions
from offermatch.io.sources import Source, source_name
from offermatch.io.values import text
from offermatch.store import journal, labels, merging, products, sellers, syncing, undoing
from offermatch.store.audits import AuditTable
from offermatch.store.database import Database, Version, log_changes, name_origin
from offermatch.store.directory import open_database
from offermatch.store.feeds import FeedTables, stored_offer
from offermatch.store.history import History
from offermatch.store.journal import changing
from offermatch.store.reviews import ReviewTable
from offermatch.store.spellings import known, spelling
from offermatch.store.staging import clear_unseen

_LOG = logging.getLogger("offermatch")
_BATCH = 2_000


class TrainingLabels(NamedTuple):
    by_number: dict[int, ConfirmedOffer]
    last_number: int
    by_people: set[int]  # the others are matches that training was given


class Store:
    """It needs no index, so a change costs the same whatever the catalog's size."""

    def __init__(self, database: Database) -> None:
        self.database, self.feeds, self.audits = database, FeedTables(database), AuditTable(database)
        self.reviews, self.history = ReviewTable(database), History(database)

    @classmethod
    def open(cls, model: Path) -> Self:
        return cls(open_database(model))

    @classmethod
    def create(cls, file: Path, catalog: Iterable[Product], rows: Iterable[int] | None = None) -> Self:
        """The products are read as a stream. Each one's row is the next of the `rows`, which by default count up."""
        database, digest = Database.create(file), hashlib.sha256()

        def digested() -> Iterator[Product]:
            for product in catalog:
                digest.update(repr(product).encode())
                yield product

        with database.writing() as sql:
            products.insert_first(sql, ((row, one) for one, row in zip(digested(), rows or count(), strict=False)))
            name_origin(sql, digest.hexdigest()[:16])
        return cls(database)

    def add_first_matches(self, matches: Sequence[ConfirmedOffer]) -> None:
        """To a new database, before its indexes are built."""
        with self.database.writing() as sql:
            labels.insert_first(sql, matches)
            name_origin(sql, hashlib.sha256(repr((self.database.version(), *matches)).encode()).hexdigest()[:16])

    def copy(self, file: Path) -> Self:
        self.database.copy(file)
        return type(self)(Database(file))

    def add(self, source: Source, reviewer: str = "") -> products.Changes:
        """The stored offers that a proposed product stands for are confirmed as it, unless they have changed."""
        additions, linked = list(read_additions(source)), 0
        with changing(self.database, "add") as (sql, steps):
            accepted = [one.product.id for one in additions if one.is_proposed and one.product.id not in self]
            if merged := [
                one.product.id for one in additions if products.resolved(sql, one.product.id) != one.product.id
            ]:
                raise InputError(
                    f"The product '{merged[0]}' was merged into '{products.resolved(sql, merged[0])}', so nothing was "
                    "changed. Use that id, or undo the merge."
                )
            added = products.put(sql, (one.product for one in additions), steps)
            sql.executemany("UPDATE products SET pending = 1 WHERE id = ? AND removed = 0", zip(accepted))
            for product, keys, _ in additions:
                for seller, identity, words in keys:
                    offer = stored_offer(sql, spelling(sql, seller), identity)
                    if offer and text_key(offer) == words and not labels.is_judged(sql, offer, product.id):
                        steps.add("labels", labels.record(sql, "confirm", offer, product.id, reviewer=reviewer).number)
                        linked += 1
            first = f", such as '{additions[0].product.id}'" if additions else ""
            steps.summary = f"Products{first}: {added.new:,} new, {added.changed:,} changed."
        return added._replace(linked=linked)

    def sync(self, source: Source, force: bool = False, dry_run: bool = False) -> products.Changes:
        catalog = syncing.SpooledCatalog(one.product for one in read_additions(source, is_whole=True))
        name = source_name(source, "The new catalog")
        if not catalog:  # an export that failed
            raise InputError(f"{name} holds no products, so nothing was changed. Export it again.")
        with changing(self.database, "sync") as (sql, steps):
            version, before = self.database.version(), products.live_count(sql)
            renamed = syncing.change_ids(sql, catalog, name, steps)
            changes, kept = products.put(sql, catalog.values(), steps), syncing.still_pending(sql, catalog)
            removed = syncing.remove_unlisted(sql, catalog, before, name, force or dry_run, steps)
            counts = f"{changes.new:,} new, {changes.changed:,} changed, {removed:,} removed, {renamed:,} with a new id"
            steps.summary = f"{Path(name).name}: {counts}."
            if dry_run:
                sql.rollback()
            elif self.database.version() != version:
                syncing.forget_removed(sql)
        return changes._replace(removed=removed, renamed=renamed, kept=kept)

    def remove(self, ids: Iterable[str]) -> int:
        listed = list(map(text, ids))
        with changing(self.database, "removal") as (sql, steps):
            removed = products.remove(sql, listed, steps)
            steps.summary = f"Products{''.join(f', such as {id_!r}' for id_ in listed[:1])}: {removed:,} removed."
        return removed

    def withdraw_proposed(self, product_id: str) -> None:
        """Remove an accepted product, unless it has become more than that."""
        with self.database.writing() as sql:
            if sql.execute("SELECT 1 FROM redirects WHERE new_id = ?", (product_id,)).fetchone():
                raise InputError(
                    f"The product '{product_id}' stays, since others were merged into it. Undo that first."
                )
            if not sql.execute(
                "SELECT 1 FROM products WHERE id = ? AND pending AND removed = 0", (product_id,)
            ).fetchone():
                raise InputError(f"The product '{product_id}' stays, since your own catalog now has it.")
            self.remove([product_id])

    def merge(self, survivors: Mapping[str, str], dry_run: bool = False) -> merging.Merged:
        """`survivors` gives, for each product that goes, the one that it is merged into."""
        with changing(self.database, "merge") as (sql, steps):
            merged = merging.merge(sql, survivors, steps)
            first = "".join(f", such as '{old}' into '{new}'" for old, new in list(survivors.items())[:1])
            steps.summary = f"Products that were merged into others: {len(survivors):,}{first}."
            if dry_run or not survivors:
                sql.rollback()
        return merged

    def resolved(self, product_id: str) -> str:
        """The id of the product that this one was merged into, or else its own."""
        with self.database.reading() as sql:
            return products.resolved(sql, product_id)

    def redirects(self) -> dict[str, str]:
        """For each id that was merged away, its survivor's."""
        with self.database.reading() as sql:
            return dict(sql.execute("SELECT old_id, new_id FROM redirects ORDER BY rowid"))

    def changes(self, first: int = 0, most: int = -1) -> list[journal.Entry]:
        with self.database.reading() as sql:
            return journal.entries(sql, first, most)

    def undo_change(self, number: int) -> undoing.Undone:
        with self.database.writing() as sql:
            undone = undoing.undo(sql, number)
        clear_unseen(self.database)
        return undone

    def sellers(self) -> list[sellers.Seller]:
        with self.database.reading() as sql:
            return sellers.listed(sql)

    def spellings(self) -> Spellings:
        with self.database.reading() as sql:
            return Spellings(known(sql))

    def all_products(self) -> list[Product]:
        with self.database.reading() as sql:
            return list(products.all_live(sql))

    def each_product(self) -> Iterator[Product]:
        return (product for _, product in self.each_with_row())

    def each_with_row(self) -> Iterator[tuple[int, Product]]:
        """As a stream, which keeps no writer waiting."""
        with self.database.reading() as sql:
            size = products.row_count(sql)
        for start in range(0, size, _BATCH):
            yield from self.products_at(range(start, start + _BATCH)).items()

    def has_products_of(self, version: Version) -> bool:
        """Whether they are still just as they were then."""
        with self.database.reading() as sql:
            return self.database.has_passed(version) and not products.any_changed_since(sql, version)

    def products_at(self, rows: Iterable[int]) -> dict[int, Product]:
        """In the order of their rows, and without removed ones."""
        with self.database.reading() as sql:
            return products.live_at(sql, rows)

    def __contains__(self, product_id: object) -> bool:
        with self.database.reading() as sql:
            return products.row_of(sql, str(product_id)) is not None

    def products_after(self, last_id: str, count: int) -> list[Product]:
        """In the order of their ids."""
        with self.database.reading() as sql:
            return products.after_id(sql, last_id, count)

    def product_count(self) -> int:
        with self.database.reading() as sql:
            return products.live_count(sql)

    def latest(self, ids: Iterable[str]) -> dict[str, Product]:
        """Each product as it is, or as it was when it was removed."""
        with self.database.reading() as sql:
            return {product.id: product for product in products.at_rows(sql, self.rows_of(ids)).values()}

    def rows_of(self, ids: Iterable[str]) -> list[int]:
        """Also of removed products."""
        with self.database.reading() as sql:
            return [row for id_ in ids if (row := products.last_row(sql, id_)) is not None]

    def came_since(self, product_id: str, watermark: int) -> bool:
        """A product that has only changed is no new one."""
        with self.database.reading() as sql:
            return (products.first_row(sql, product_id) or 0) >= watermark

    def confirm(self, offer: Offer, product_id: str | None, reviewer: str = "", quantity: int | None = None) -> Verdict:
        """Without a `quantity`, a stored offer is as many of the product as its answer said, and any other is one."""
        return self._label("absent" if product_id is None else "confirm", offer, product_id, reviewer, quantity)

    def reject(self, offer: Offer, product_id: str, reviewer: str = "") -> Verdict:
        return self._label("reject", offer, product_id, reviewer)

    def _label(
        self, kind: LabelKind, offer: Offer, product_id: str | None, reviewer: str, quantity: int | None = None
    ) -> Verdict:
        with self.database.writing() as sql:
            return labels.record(sql, kind, offer, text(product_id), reviewer=text(reviewer), quantity=quantity)

    def mark(self, first: str, second: str, same: bool, reviewer: str = "") -> None:
        with self.database.writing() as sql:
            labels.mark(sql, first, second, same, text(reviewer))

    def marks(self) -> list[Mark]:
        with self.database.reading() as sql:
            return labels.marks(sql)

    def undo(self, number: int) -> Verdict:
        with self.database.writing() as sql:
            return labels.undo(sql, number)

    def import_labels(self, source: Source) -> list[Verdict]:
        """All rows or none. What already stands is passed over, so importing a file twice changes nothing."""
        corrections, made = read_corrections(source), []
        with changing(self.database, "import") as (sql, steps):
            for place, kind, offer, product_id, is_exported, reviewer, quantity in corrections:
                if labels.already_stands(sql, kind, offer, product_id, quantity):
                    continue
                try:  # an export also holds labels of products that have left the catalog
                    made.append(labels.record(sql, kind, offer, product_id, not is_exported, reviewer, quantity))
                except InputError as error:
                    raise InputError(f"{place}: {error}") from error
            steps.extend("labels", (one.number for one in reversed(made)))
            steps.summary = f"{len(made):,} decisions were imported."
            gone = [one.product_id for one in made if one.product_id and products.row_of(sql, one.product_id) is None]
        if gone:
            _LOG.warning("Decisions about products that are not in the catalog: %d, first '%s'.", len(gone), gone[0])
        return made

    def add_matches(self, matches: Sequence[ConfirmedOffer]) -> range:
        """Further matches that training was given. Returns their numbers."""
        with self.database.writing() as sql:
            numbers = range(first := labels.last_number(sql) + 1, first + len(matches))
            labels.insert_first(sql, matches)
            log_changes(sql, "decision", numbers)
        return numbers

    def last_label(self) -> int:
        with self.database.reading() as sql:
            return labels.last_number(sql)

    def standing_labels(self, last: int = 0, most: int = -1) -> list[Verdict]:
        """People's labels that stand, oldest first, after the number `last`."""
        with self.database.reading() as sql:
            return labels.by_people(sql, last, most)

    def labels_near(self, offers: Sequence[Offer]) -> dict[int, list[Label]]:
        with self.database.reading() as sql:
            return labels.near(sql, offers) if labels.any_by_people(sql) else {}

    def confirmations_of(self, offer: Offer) -> list[tuple[float | None, str]]:
        """The price that each had, and the day on which it was given."""
        with self.database.reading() as sql:
            numbers = [one.number for one in labels.near(sql, [offer]).get(0, ()) if one.kind == "confirm"]
            return [(one.offer.price, one.made_at[:10]) for one in labels.numbered(sql, numbers)]

    def training_labels(self) -> TrainingLabels:
        with self.database.reading() as sql:
            return TrainingLabels(labels.labelled(sql), labels.last_number(sql), labels.numbers_by_people(sql))

    def confirmed(self) -> list[ConfirmedOffer]:
        return [match for match in self.training_labels().by_number.values() if match.product_id]

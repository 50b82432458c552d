"""The public routes for the catalog as a whole: syncing it, its new products, and its duplicates."""

from collections.abc import Sequence
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import Field

from offermatch.apps.review.pairs import record_mark
from offermatch.apps.review.proposals import check_accepted
from offermatch.apps.service import limits, schemas
from offermatch.apps.service.api import Limit, Offset, page_of, public_router
from offermatch.apps.service.refusals import blaming
from offermatch.apps.service.schemas import Id
from offermatch.apps.service.workroom import Workroom
from offermatch.core.errors import InputError
from offermatch.io.frames import Rows
from offermatch.io.sources import Table
from offermatch.jobs.dedup.files import review_table
from offermatch.jobs.dedup.results import Duplicates, cluster_table
from offermatch.jobs.dedup.summary import summary
from offermatch.jobs.feeds.proposals import PROPOSAL_COLUMNS
from offermatch.model.calibration.curve import DEFAULT_PRECISION
from offermatch.runtime.background import Latest

SYNC = "/v1/sync"
Precision = Annotated[float, Query(gt=0, le=1, description="The share of the joined pairs to be right")]


class ProductBatch(schemas.Request):
    products: list[schemas.RecordInput] = Field(fail_fast=True, description="Each needs its id")


class SyncRequest(ProductBatch):
    force: bool = Field(False, description="Even if that removes more than a fifth of the products")
    dry_run: bool = Field(False, description="Only say what would change")


class CatalogChanges(schemas.Response):
    new: int
    changed: int
    unchanged: int
    removed: int
    renamed: int = Field(description="Products that have a new id, and keep their decisions")
    linked: int = Field(description="Offers that are now confirmed as a proposed product")
    kept: list[str] = Field(description="Accepted new products that stay until the export has them")


class AcceptedProposals(schemas.Request):
    rows: list[dict[str, str | int | float | None]] = Field(
        max_length=limits.LISTED, fail_fast=True, description="As they were listed, with any corrections"
    )


class Mark(schemas.Request):
    id_a: Id
    id_b: Id
    mark: Literal["same", "different"]


class MarkBatch(schemas.Request):
    marks: list[Mark] = Field(max_length=limits.LISTED, fail_fast=True)
    reviewer: Id = ""


class Cluster(schemas.Request):
    survivor_id: Id = Field(min_length=1)
    ids: list[Id] = Field(max_length=limits.LISTED, description="The products that are merged into it")


class MergeRequest(schemas.Request):
    clusters: list[Cluster] = Field(fail_fast=True)
    dry_run: bool = Field(False, description="Only say what would change")


class MergeResult(schemas.Response):
    redirects: dict[str, str] = Field(description="For each id that went, its survivor's")
    decisions: int = Field(description="How many moved to a survivor")
    offers: int


def catalog_routes(room: Workroom) -> APIRouter:
    router, proposed = public_router("Catalog"), Latest[Rows]()

    @router.post("/products", summary="Add or replace many products")
    def add_products(given: ProductBatch) -> CatalogChanges:
        """All of them or none, as one change that can be undone."""
        with blaming("products"):
            changes = room.store.add(_table(given.products))
        room.catalog.update()
        return CatalogChanges.of(changes)

    @router.post(SYNC.removeprefix("/v1"), summary="Make the catalog equal to these products")
    def sync_catalog(given: SyncRequest) -> CatalogChanges:
        """Products are added, changed and removed, with no retraining."""
        with blaming("products"):
            return CatalogChanges.of(
                room.matcher.sync(_table(given.products), force=given.force, dry_run=given.dry_run)
            )

    @router.get("/proposals", summary="List the proposed new products")
    def list_proposals(offset: Offset = 0, limit: Limit = limits.LISTED) -> schemas.Rows:
        """One for each group of the stored offers that have no product. The first page can take minutes."""
        judge, most = room.judging
        rows = proposed.get(room.store.database.version(), lambda: room.matcher.propose(judge=judge, llm_limit=most))
        return page_of(rows, offset, limit)

    @router.post("/proposals", summary="Accept proposed products")
    def accept_proposals(given: AcceptedProposals) -> CatalogChanges:
        """They are added to the catalog, and their offers are confirmed as them."""
        with room.store.database.writing():
            for place, row in enumerate(given.rows):
                with blaming(f"rows[{place}]"):
                    if unknown := sorted(row.keys() - PROPOSAL_COLUMNS):
                        raise InputError(f"There is no column '{unknown[0][:100]}'. Send the row as it was listed.")
                    check_accepted(room.store, row)
            with blaming("rows"):
                changes = room.store.add(given.rows)
        room.catalog.update()
        return CatalogChanges.of(changes)

    return router


def duplicate_routes(room: Workroom) -> APIRouter:
    router, latest = public_router("Duplicates"), Latest[Duplicates]()

    def found(precision: float) -> Duplicates:
        judge, most = room.judging
        key = room.store.database.version(), precision
        return latest.get(key, lambda: room.matcher.dedup(precision=precision, judge=judge, llm_limit=most))

    @router.get("/duplicates", summary="List the records that have a duplicate")
    def list_duplicates(
        precision: Precision = DEFAULT_PRECISION, offset: Offset = 0, limit: Limit = limits.LISTED
    ) -> schemas.Rows:
        """Cluster by cluster. The search can take minutes, and is repeated only once the model has changed."""
        duplicates = found(precision)
        rows = {row["id"]: row for row in Rows(*cluster_table(duplicates), ["probability"])}
        listed = [rows[one.record.id] for own in duplicates.clusters if len(own.members) > 1 for one in own.members]
        return page_of(listed, offset, limit, summary=summary(duplicates))

    @router.get("/duplicates/doubtful", summary="List the doubtful pairs")
    def list_doubtful_pairs(
        precision: Precision = DEFAULT_PRECISION, offset: Offset = 0, limit: Limit = limits.LISTED
    ) -> schemas.Rows:
        """They were left apart, but may be one product. The likeliest come first."""
        return page_of(Rows(*review_table(found(precision), ()), ["probability"]), offset, limit)

    @router.get("/duplicates/sample", summary="Draw a sample of pairs")
    def list_sample_pairs(precision: Precision = DEFAULT_PRECISION) -> schemas.Rows:
        """Marking them measures the precision."""
        return page_of(found(precision).sample(), 0, limits.LISTED)

    @router.post("/marks", summary="Mark pairs as the same or different", status_code=204)
    def record_marks(given: MarkBatch) -> None:
        """All of them or none. Later searches obey them, and learn from them."""
        with room.store.database.writing():
            for place, one in enumerate(given.marks):
                with blaming(f"marks[{place}]"):
                    if unknown := [id_ for id_ in (one.id_a, one.id_b) if id_ not in room.store]:
                        raise InputError(f"The product '{unknown[0]}' is not in the catalog. Check the id.")
                    record_mark(room.store, one.id_a, one.id_b, one.mark == "same", given.reviewer)

    @router.post("/merges", summary="Merge duplicates")
    def merge_duplicates(given: MergeRequest) -> MergeResult:
        """Decisions, offers and their history move to the survivor, and the old ids keep resolving."""
        with blaming("clusters"):
            return MergeResult.of(room.matcher.merge(cluster_rows(given.clusters), dry_run=given.dry_run))

    return router


def cluster_rows(clusters: Sequence[Cluster]) -> list[dict[str, str | bool]]:
    return [
        {"id": id_, "cluster_id": one.survivor_id, "canonical": id_ == one.survivor_id}
        for one in clusters
        for id_ in dict.fromkeys((one.survivor_id, *one.ids))
    ]


def _table(products: Sequence[schemas.RecordInput]) -> Table:
    return Table("products", lambda: enumerate(product.cells() for product in products), unit="product")

"""The review page's routes for the stored files, and for downloads."""

import tempfile
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Literal

from fastapi import APIRouter, Response

from offermatch.apps.review.cards import View
from offermatch.apps.review.files import feeds_beside, file_view, result_table, stored_files
from offermatch.apps.review.uploads import Uploads
from offermatch.apps.service import limits
from offermatch.apps.service.page import page_router
from offermatch.apps.service.refusals import Refusal
from offermatch.apps.service.workroom import Workroom
from offermatch.io.writing import write_table
from offermatch.jobs.dedup.results import cluster_table
from offermatch.jobs.prices.table import PriceTable
from offermatch.store.sellers import remove_feeds

Extension = Literal["csv", "xlsx"]


def file_routes(room: Workroom, uploads: Uploads, pictures: bool) -> APIRouter:
    router = page_router()

    @router.get("/files")
    def list_files() -> View:
        return {
            "files": [file_view(feeds, room.board) for feeds in stored_files(room.store)],
            "uploads": [upload.view() for upload in uploads.all() if not upload.is_stored],
            "largest_bytes": limits.UPLOAD_BYTES,
            "pictures": pictures,
        }

    @router.delete("/files", status_code=204)
    def remove_file(feed: str) -> None:
        own = (feeds for feeds in stored_files(room.store) if any(one.seller == feed for one in feeds))
        remove_feeds(room.store.database, [one.seller for one in next(own, ())])

    @router.get("/downloads/results.{extension}")
    def download_results(extension: Extension, feed: str) -> Response:
        feeds = feeds_beside(room.store, room.feeds.required(feed)[0].seller)
        return _download(f"results.{extension}", *result_table(room.feeds, feeds))

    @router.get("/downloads/prices.{extension}")
    def download_prices(extension: Extension) -> Response:
        table = PriceTable(room.prices.market())
        return _download(f"prices.{extension}", table.columns, table.rows(), table.numbers)

    @router.get("/downloads/duplicates.{extension}")
    def download_duplicates(extension: Extension) -> Response:
        if (found := room.duplicates.result) is None:
            raise Refusal(409, "The search for duplicates has not finished yet.")
        return _download(f"duplicates.{extension}", *cluster_table(found.duplicates))

    return router


def _download(
    name: str, columns: Sequence[str], rows: Iterable[Sequence[str]], numbers: Collection[str] = ("probability",)
) -> Response:
    with tempfile.TemporaryDirectory(prefix="offermatch-") as folder:
        write_table(str(Path(folder, name)), columns, rows, numbers)
        headers = {"Content-Disposition": f'attachment; filename="{name}"'}
        return Response(Path(folder, name).read_bytes(), headers=headers, media_type="application/octet-stream")

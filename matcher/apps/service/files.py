"""The review page's routes for files: uploads, the stored ones, the price table, and downloads."""

import tempfile
from collections.abc import Collection, Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from offermatch.apps.review.cards import View
from offermatch.apps.review.files import feeds_beside, file_view, result_table, stored_files
from offermatch.apps.review.offers import LISTED
from offermatch.apps.review.preview import Reading, preview
from offermatch.apps.review.uploads import Upload, Uploads
from offermatch.apps.service import limits, schemas
from offermatch.apps.service.page import INTERNAL, page_router
from offermatch.apps.service.refusals import Refusal
from offermatch.apps.service.review import Workroom
from offermatch.io.values import text
from offermatch.io.writing import write_table
from offermatch.jobs.dedup.results import cluster_table
from offermatch.jobs.prices.market import Market
from offermatch.jobs.prices.table import PriceTable
from offermatch.model.calibration.curve import DEFAULT_PRECISION
from offermatch.store.sellers import remove_feeds

UPLOADS = f"{INTERNAL}/uploads"
Extension = Literal["csv", "xlsx"]


class UploadRequest(BaseModel):
    reading: Reading = Reading()
    seller: schemas.Text = ""
    precision: float = Field(DEFAULT_PRECISION, gt=0, le=1)
    replacing: dict[str, str] = {}


def upload_routes(room: Workroom, uploads: Uploads) -> APIRouter:
    router = page_router()

    def found(upload_id: str) -> Upload:
        if (upload := uploads.get(upload_id)) is None:
            raise Refusal(404, "The service was restarted before this file was stored. Drop it here again.")
        return upload

    @router.post("/uploads", status_code=201)
    async def receive_upload(request: Request, name: Annotated[str, Query(max_length=255)] = "") -> View:
        upload = Upload(await _saved_body(request), text(name) or "offers")
        await run_in_threadpool(uploads.add, upload)
        return upload.view()

    @router.get("/uploads/{upload_id}")
    def show_upload(upload_id: str) -> View:
        return found(upload_id).view()

    @router.post("/uploads/{upload_id}/preview")
    def show_preview(upload_id: str, asked: UploadRequest) -> View:
        return preview(found(upload_id).file, found(upload_id).name, asked.reading)

    @router.post("/uploads/{upload_id}/start")
    def start_upload(upload_id: str, asked: UploadRequest) -> View:
        found(upload_id).start(
            room.feeds, room.consulting, asked.reading, text(asked.seller), asked.precision, asked.replacing
        )
        return show_upload(upload_id)

    @router.delete("/uploads/{upload_id}", status_code=204)
    def close_upload(upload_id: str) -> None:
        uploads.drop(upload_id)

    return router


def file_routes(room: Workroom, uploads: Uploads, pictures: bool) -> APIRouter:
    router = page_router()

    @router.get("/files")
    def list_files() -> View:
        return {
            "files": [file_view(feeds, room.board) for feeds in stored_files(room.store)],
            "uploads": [upload.view() for upload in uploads.all() if upload.work.is_running],
            "largest_bytes": limits.UPLOAD_BYTES,
            "pictures": pictures,
        }

    @router.delete("/files", status_code=204)
    def remove_file(feed: str) -> None:
        own = (feeds for feeds in stored_files(room.store) if any(one.seller == feed for one in feeds))
        remove_feeds(room.store.database, [one.seller for one in next(own, ())])

    @router.get("/prices")
    def show_prices(
        words: Annotated[str, Query(max_length=1_000)] = "", offset: Annotated[int, Query(ge=0)] = 0
    ) -> View:
        table, wanted = PriceTable(Market(room.feeds)), words.casefold().split()
        rows = [
            row for row in table.rows(only_offered=True) if all(one in " ".join(row[:2]).casefold() for one in wanted)
        ]
        shown = [dict(zip(table.columns, row, strict=True)) for row in islice(rows, offset, offset + LISTED)]
        return {"sellers": table.seller_columns, "total": len(rows), "page": LISTED, "rows": shown}

    @router.get("/downloads/results.{extension}")
    def download_results(extension: Extension, feed: str) -> Response:
        feeds = feeds_beside(room.store, feed)
        return _download(f"results.{extension}", *result_table(room.feeds, feeds))

    @router.get("/downloads/prices.{extension}")
    def download_prices(extension: Extension) -> Response:
        table = PriceTable(Market(room.feeds))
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


async def _saved_body(request: Request) -> Path:
    file = None
    try:
        with tempfile.NamedTemporaryFile(prefix="offermatch-", delete=False) as stream:
            file = Path(stream.name)
            async for piece in request.stream():
                stream.write(piece)
    except BaseException as error:
        if file:
            file.unlink()
        if isinstance(error, OSError):
            raise Refusal(503, f"The service cannot store the file: {error.strerror}.") from error
        raise
    return file

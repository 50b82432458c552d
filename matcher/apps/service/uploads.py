"""The review page's routes for uploads: of offers, or of the first catalog."""

import tempfile
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.concurrency import run_in_threadpool

from offermatch.apps.review.cards import View
from offermatch.apps.review.preview import opened, preview
from offermatch.apps.review.sellers import likely_seller
from offermatch.apps.review.training import Training
from offermatch.apps.review.uploads import Settings, Upload, Uploads
from offermatch.apps.service import limits
from offermatch.apps.service.page import INTERNAL, page_router
from offermatch.apps.service.refusals import Refusal
from offermatch.apps.service.workroom import Workroom
from offermatch.core.errors import ModelError
from offermatch.io.reading import each_product
from offermatch.io.values import text

UPLOADS = f"{INTERNAL}/uploads"


def upload_routes(room: Workroom, uploads: Uploads) -> APIRouter:
    router = _receiving_routes(uploads)

    @router.post("/uploads/{upload_id}/preview")
    def show_preview(upload_id: str, asked: Settings) -> View:
        upload = _found(uploads, upload_id)
        view, offers = preview(upload.file, upload.name, asked.reading, "offers")
        return {**view, "likely_seller": likely_seller(room.store, "" if upload.sheets else upload.name, offers)}

    @router.post("/uploads/{upload_id}/start")
    def start_upload(upload_id: str, asked: Settings) -> View:
        (upload := _found(uploads, upload_id)).start(room.feeds, room.consulting, asked, uploads.add)
        return upload.view()

    return router


def first_routes(uploads: Uploads, training: Training) -> APIRouter:
    """While there is no model."""
    pages, router = _receiving_routes(uploads), APIRouter(include_in_schema=False)

    @pages.get("/files")
    def show_training() -> View:
        state = {"state": training.state, "lines": training.lines}
        return {"files": [], "uploads": [], "largest_bytes": limits.UPLOAD_BYTES, "training": state}

    @pages.post("/uploads/{upload_id}/preview")
    def show_preview(upload_id: str, asked: Settings) -> View:
        upload = _found(uploads, upload_id)
        return preview(upload.file, upload.name, asked.reading, "catalog")[0]

    @pages.post("/uploads/{upload_id}/start")
    def start_training(upload_id: str, asked: Settings) -> View:
        upload = _found(uploads, upload_id)
        if not training.start(each_product(opened(upload.file, upload.name, asked.reading))):
            raise Refusal(409, "Another catalog is being learned already.")
        uploads.drop(upload_id)
        return {"stage": "training"}

    @router.api_route("/v1/{_:path}", methods=["GET", "POST", "PUT", "DELETE"])
    def refuse() -> None:
        raise ModelError("There is no model yet. Open the page and give it a catalog, or run `offermatch train`.")

    router.include_router(pages)
    return router


def _receiving_routes(uploads: Uploads) -> APIRouter:
    router = page_router()

    @router.post("/uploads", status_code=201)
    async def receive_upload(request: Request, name: Annotated[str, Query(max_length=255)] = "") -> View:
        upload = Upload(await _saved_body(request), text(name) or "offers")
        await run_in_threadpool(uploads.add, upload)
        return upload.view()

    @router.get("/uploads/{upload_id}")
    def show_upload(upload_id: str) -> View:
        return _found(uploads, upload_id).view()

    @router.delete("/uploads/{upload_id}", status_code=204)
    def close_upload(upload_id: str) -> None:
        uploads.drop(upload_id)

    return router


def _found(uploads: Uploads, upload_id: str) -> Upload:
    if (upload := uploads.get(upload_id)) is None:
        raise Refusal(404, "The service was restarted before this file was stored. Drop it here again.")
    return upload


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

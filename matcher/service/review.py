"""The routes that only the review page uses. They are no promise, and are left out of OpenAPI."""

import tempfile
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import BaseModel

from offermatch.engine import Matcher, model_of
from offermatch.formats.values import text
from offermatch.formats.writing import MATCH_COLUMNS, match_row, write_table
from offermatch.service import limits, schemas
from offermatch.service.refusals import Refusal, blaming
from offermatch.service.uploads import Upload, Uploads
from offermatch.service.views import View, choice_view, summary_view, upload_view
from offermatch.service.worklist import Worklist
from offermatch.thresholds import DEFAULT_PRECISION

UPLOADS = "/internal/uploads"
_FOUND = 8


class Action(BaseModel):
    kind: Literal["confirm", "absent", "skip", "undo", "restore"]
    place: int = -1
    product_id: schemas.Id = ""


def review_routes(matcher: Matcher, uploads: Uploads) -> APIRouter:
    router = APIRouter(prefix=UPLOADS, include_in_schema=False)

    def finished(upload_id: str) -> Worklist:
        if (worklist := uploads.get(upload_id).worklist) is None:
            raise Refusal(409, "This file has not been matched yet.")
        return worklist

    @router.get("")
    def list_uploads() -> View:
        usable = [upload for upload in uploads.latest_first() if upload.stage != "failed"]
        return {"uploads": list(map(summary_view, usable)), "largest_bytes": limits.UPLOAD_BYTES}

    @router.post("", status_code=202)
    async def receive_upload(
        request: Request,
        name: Annotated[str, Query(max_length=255)] = "offers",
        precision: Annotated[float, Query(gt=0, le=1)] = DEFAULT_PRECISION,
        title_column: str | None = None,
        id_column: str | None = None,
    ) -> View:
        columns = {field: one for field, one in (("title", title_column), ("id", id_column)) if one is not None}
        upload = Upload(matcher, await _saved_body(request), text(name) or "offers", precision, columns)
        uploads.add(upload)
        return summary_view(upload)

    @router.get("/{upload_id}")
    def show_upload(upload_id: str) -> View:
        return upload_view(uploads.get(upload_id))

    @router.delete("/{upload_id}", status_code=204)
    def close_upload(upload_id: str) -> None:
        uploads.drop(upload_id)

    @router.post("/{upload_id}/actions")
    def act(upload_id: str, action: Action, worklist: Annotated[Worklist, Depends(finished)]) -> View:
        with worklist.lock, blaming("product_id" if action.kind == "confirm" else "kind", 409):
            if action.kind == "undo":
                worklist.undo()
            elif action.kind == "restore":
                worklist.restore_skipped()
            elif action.kind == "skip":
                worklist.skip(action.place)
            else:
                worklist.decide(action.place, action.product_id if action.kind == "confirm" else None)
        return show_upload(upload_id)

    @router.get("/{upload_id}/search")
    def search(
        place: int, words: Annotated[str, Query(max_length=1_000)], worklist: Annotated[Worklist, Depends(finished)]
    ) -> list[View]:
        with worklist.lock, blaming("place"):
            offer = worklist.at(place).offer
        return [choice_view(offer, product) for product in model_of(matcher).catalog.search(text(words), _FOUND)]

    @router.get("/{upload_id}/results.{extension}")
    def download(
        extension: Literal["csv", "xlsx", "jsonl", "parquet"], worklist: Annotated[Worklist, Depends(finished)]
    ) -> Response:
        with worklist.lock:
            matches = worklist.results()
        with tempfile.TemporaryDirectory(prefix="offermatch-") as folder:
            file = Path(folder, f"results.{extension}")
            write_table(str(file), MATCH_COLUMNS, map(match_row, matches))
            headers = {"Content-Disposition": f'attachment; filename="{file.name}"'}
            return Response(file.read_bytes(), headers=headers, media_type="application/octet-stream")

    return router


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

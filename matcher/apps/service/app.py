"""The application: its routes, and what every request passes through on the way."""

import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import NamedTuple

from fastapi import APIRouter, FastAPI, Response
from fastapi.responses import FileResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.types import ASGIApp

from offermatch.apps.review.judging import NO_JUDGE, Judging
from offermatch.apps.review.training import Training
from offermatch.apps.review.uploads import Uploads
from offermatch.apps.service import api, catalog, feeds, limits
from offermatch.apps.service.bodies import BodyLimits
from offermatch.apps.service.fast_lane import FastLane
from offermatch.apps.service.files import file_routes
from offermatch.apps.service.guard import Guard
from offermatch.apps.service.matching import matching_routes
from offermatch.apps.service.metrics import Metrics, Timing
from offermatch.apps.service.prices import price_routes
from offermatch.apps.service.refusals import handle_errors
from offermatch.apps.service.reloading import Reloading
from offermatch.apps.service.review import review_routes
from offermatch.apps.service.tables import table_routes
from offermatch.apps.service.upkeep import upkeep_routes
from offermatch.apps.service.uploads import UPLOADS, first_routes, upload_routes
from offermatch.apps.service.workroom import Workroom
from offermatch.core.errors import ModelError
from offermatch.engine import Matcher, model_of

_STATIC = Path(__file__).with_name("static")
_ABOUT = (
    f"Match sellers' offers to a product catalog. A body is JSON of at most {limits.BODY_BYTES // 2**20} MiB, "
    f"and a batch has at most {limits.BATCH_OFFERS:,} offers. A change is on disk when it is answered."
    "\n\nIf the service was started with a token, every route but `/health` needs the header "
    "`Authorization: Bearer TOKEN`. Press **Authorize** and enter the token to try the routes here."
)


def create_app(
    model: Matcher | Path,
    token: str | None,
    stopping: threading.Event,
    pictures: bool = False,
    judging: Judging = NO_JUDGE,
) -> ASGIApp:
    """A path is that of an empty folder, for which the page asks for a catalog."""
    folder = model.resolve() if isinstance(model, Path) else model_of(model).catalog.store.database.file.parent
    lasting = _Lasting(Metrics(), Uploads(), Training(folder), pictures, judging)
    reloading: Reloading = Reloading(
        folder,
        None if isinstance(model, Path) else model,
        lambda current: _routes(current, lasting, lambda: reloading.is_stranded),
        UPLOADS,
    )
    return Timing(Guard(BodyLimits(reloading, UPLOADS, catalog.SYNC, stopping), token, pictures), lasting.metrics)


class _Lasting(NamedTuple):
    """What outlives a model."""

    metrics: Metrics
    uploads: Uploads
    training: Training
    pictures: bool
    judging: Judging


def _routes(matcher: Matcher | None, lasting: _Lasting, is_stranded: Callable[[], bool]) -> ASGIApp:
    """Of one model, or of none yet."""
    app = _frame(lasting, is_stranded)
    if matcher is None:
        app.include_router(first_routes(lasting.uploads, lasting.training))
        return app
    room, lasting.metrics.model = Workroom(matcher, lasting.judging), model_of(matcher)
    matching, match_one = matching_routes(matcher, lasting.metrics, lasting.judging)
    for router in (
        matching,
        api.product_routes(matcher),
        api.decision_routes(matcher),
        feeds.feed_routes(room),
        price_routes(room),
        feeds.audit_routes(matcher),
        catalog.catalog_routes(room),
        catalog.duplicate_routes(room),
        upkeep_routes(matcher, lasting.training),
        review_routes(room),
        upload_routes(room, lasting.uploads),
        file_routes(room, lasting.uploads, lasting.pictures),
        table_routes(room),
    ):
        app.include_router(router)
    return FastLane(app, "/v1/match", match_one)


def _frame(lasting: _Lasting, is_stranded: Callable[[], bool]) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        lasting.uploads.close()
        lasting.training.close()

    app = FastAPI(
        title="offermatch",
        version="1",
        description=_ABOUT,
        lifespan=lifespan,
        docs_url=None,  # FastAPI's own pages load their scripts from elsewhere
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        generate_unique_id_function=lambda route: route.name,
    )
    app.include_router(_operating_routes(lasting.metrics, is_stranded))
    app.add_api_route("/", lambda: FileResponse(_STATIC / "index.html"), include_in_schema=False)
    app.add_api_route("/docs", lambda: FileResponse(_STATIC / "docs.html"), include_in_schema=False)
    app.mount("/static/swagger", StaticFiles(packages=[("fastapi_swagger", "resources")]))
    app.mount("/static", StaticFiles(directory=_STATIC))
    handle_errors(app)
    return app


def _operating_routes(metrics: Metrics, is_stranded: Callable[[], bool]) -> APIRouter:
    router = APIRouter(tags=["Operations"])

    @router.get("/health", summary="Whether the service can do its work")
    def health() -> dict[str, str]:
        """It needs no token. The status is 503 if the model directory has gone, or holds no usable model."""
        if is_stranded():
            raise ModelError("The model directory was moved or replaced, and no usable model is there. Put one back.")
        return {"status": "ok"}

    @router.get("/metrics", summary="Figures for Prometheus", response_class=PlainTextResponse)
    def prometheus_metrics() -> Response:
        """Of the routes, the answers, the catalog, the model and the feeds."""
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    return router

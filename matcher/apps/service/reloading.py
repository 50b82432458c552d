"""Following a model that is retrained in place: no restart, and no write refused."""

import asyncio
import logging
import time
from collections.abc import Callable
from pathlib import Path

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from offermatch.core.errors import ModelError
from offermatch.engine import Matcher, model_of
from offermatch.store.database import DATABASE

_LOG = logging.getLogger("offermatch")
_IMPATIENT = ("/v1/match", "/v1/match/batch", "/health", "/metrics")  # the old model answers these meanwhile
# Both were set by hand.
_RETRY_SECONDS = 5
_PATIENCE = 1.0  # seconds; of those, and for a model to appear between the two renames of a save


class Reloading:
    """Sends each request to the routes of the model that is at the path."""

    def __init__(
        self, folder: Path, matcher: Matcher | None, routes_of: Callable[[Matcher | None], ASGIApp], upload_path: str
    ) -> None:
        self._file, self._routes_of, self._upload_path = folder / DATABASE, routes_of, upload_path
        self._loading: asyncio.Task[None] | None = None
        self._started, self._next_try = 0.0, 0.0  # a model that cannot be loaded may still be being copied
        self._take(matcher)

    def _take(self, matcher: Matcher | None) -> None:
        is_replaced = self._file.exists
        if matcher:
            catalog = model_of(matcher).catalog
            catalog.update_in_background()
            is_replaced = catalog.store.database.is_replaced
        self._next_try = 0.0
        self._is_replaced, self._app = is_replaced, self._routes_of(matcher)

    @property
    def is_stranded(self) -> bool:
        """The model has gone, and no usable one has come."""
        return self._is_replaced() and (self._next_try > 0 or not self._file.exists())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and self._is_replaced():
            await self._reload(is_patient=scope["path"] not in _IMPATIENT)
        if scope["type"] != "http" or scope["path"] in (*_IMPATIENT, self._upload_path):
            await self._app(scope, receive, send)
        else:
            await self._with_second_try(scope, receive, send)

    async def _with_second_try(self, scope: Scope, receive: Receive, send: Send) -> None:
        """A write that meets the very moment of the replacement is refused whole, so the new model can take it."""
        app, is_replaced, received, refusal = self._app, self._is_replaced, list[Message](), list[Message]()

        async def noted() -> Message:
            received.append(await receive())
            return received[-1]

        async def unless_replaced(message: Message) -> None:
            if refusal or (message.get("status") == 503 and is_replaced()):
                refusal.append(message)
            else:
                await send(message)

        async def again() -> Message:
            return received.pop(0) if received else await receive()

        first = dict(scope)
        await app(scope, noted, unless_replaced)
        if refusal:
            await self._reload(is_patient=True)
            await self._app(first, again, send)

    async def _reload(self, is_patient: bool) -> None:
        if self._loading is None or self._loading.done():
            if not self._is_replaced() or time.monotonic() < self._next_try:
                return
            self._loading, self._started = asyncio.create_task(asyncio.to_thread(self._load)), time.monotonic()
        waited = 0 if self.is_stranded else self._started + _PATIENCE - time.monotonic()
        await asyncio.wait([self._loading], timeout=None if is_patient else waited)

    def _load(self) -> None:
        file = self._file
        while not file.exists() and time.monotonic() < self._started + _PATIENCE:
            time.sleep(0.02)
        try:
            if file.exists():
                self._take(Matcher.load(file.parent))
        except ModelError as error:
            self._next_try = time.monotonic() + _RETRY_SECONDS
            _LOG.error("The new model is not used. %s", error)

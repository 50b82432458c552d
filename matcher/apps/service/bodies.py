"""Bodies are refused as soon as they are too large, whether or not they state their length."""

import asyncio
import threading
from dataclasses import dataclass

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from offermatch.apps.service import limits
from offermatch.apps.service.guard import headers_of
from offermatch.apps.service.refusals import Refusal, response_to

# In the scope of a request that is there in full, which spares it the cost of a timer.
HAS_ARRIVED = "offermatch.has_arrived"


@dataclass
class BodyLimits:
    app: ASGIApp
    upload_path: str  # the one route that takes a file; the others take JSON
    sync_path: str  # takes a whole catalog, which cannot come in parts
    stopping: threading.Event

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] not in ("POST", "PUT"):
            return await self.app(scope, receive, send)
        headers, is_upload = headers_of(scope), scope["path"] == self.upload_path
        limit, received = limits.UPLOAD_BYTES if is_upload or scope["path"] == self.sync_path else limits.BODY_BYTES, 0

        async def metered() -> Message:
            nonlocal received
            message = await (receive() if HAS_ARRIVED in scope else self._next_piece(receive))
            if (received := received + len(message.get("body", b""))) > limit:
                raise _too_large(limit)
            return message

        length, media_type = int(headers.get("content-length", 0)), headers.get("content-type", "").partition(";")[0]
        has_body = length or "transfer-encoding" in headers
        app = self.app
        if length > limit:
            app = response_to(_too_large(limit))
        elif has_body and not is_upload and media_type.strip().casefold() != "application/json":
            app = response_to(Refusal(415, "Send JSON, with 'Content-Type: application/json'.", "Content-Type"))
        return await app(scope, metered, send)

    async def _next_piece(self, receive: Receive) -> Message:
        """A slow or silent sender holds up neither a shutdown nor, for long, a connection."""
        for _ in range(limits.SILENT_SECONDS):
            try:
                async with asyncio.timeout(1):
                    message = await receive()
            except TimeoutError:
                message = None
            if self.stopping.is_set() and (message is None or message.get("more_body")):
                raise Refusal(503, "The service is shutting down. Nothing was changed; send this again later.")
            if message:
                return message
        raise Refusal(408, f"Nothing more of the body came for {limits.SILENT_SECONDS} seconds.", "body")


def _too_large(limit: int) -> Refusal:
    return Refusal(413, f"The body is larger than the limit of {limit // 2**20} MiB. Send it in parts.", "body")

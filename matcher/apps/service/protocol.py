"""HTTP by httptools, with the limits and the tolerance that Uvicorn lacks there."""

import asyncio
import re
from typing import cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from offermatch.apps.service import limits
from offermatch.apps.service.bodies import HAS_ARRIVED

# Java's client offers HTTP/2 in this way, and the parser would then drop the request's body.
_UPGRADE = re.compile(rb"\A((?:[^\r\n]++\r\n)+?)upgrade:[^\r\n]*\r\n", re.IGNORECASE)


class Protocol(HttpToolsProtocol):
    _deadline: asyncio.TimerHandle | None = None
    _is_in_body = False
    _header_bytes = 0  # also of those that may follow a body in chunks

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._watch_headers()

    def data_received(self, data: bytes) -> None:
        before = self.cycle
        self._header_bytes += len(data)
        super().data_received(data if self._is_in_body else _UPGRADE.sub(rb"\1", data, 1))
        if self.cycle is not before:
            self._stop_watching()
        elif not self.cycle or self.cycle.response_complete:
            self._watch_headers()
        if self._header_bytes > limits.HEADER_BYTES and not self.transport.is_closing():
            self.send_400_response("The headers are too large.")

    def on_headers_complete(self) -> None:
        self._is_in_body, self._header_bytes = True, 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._header_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._is_in_body = False
        cast(dict[str, object], self.scope)[HAS_ARRIVED] = True
        super().on_message_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_watching()
        super().connection_lost(exc)

    def _watch_headers(self) -> None:
        self._deadline = self._deadline or self.loop.call_later(limits.HEADER_SECONDS, self.transport.close)

    def _stop_watching(self) -> None:
        if self._deadline:
            self._deadline.cancel()
        self._deadline = None

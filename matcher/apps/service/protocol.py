"""HTTP by httptools, with the limits and the tolerance that Uvicorn lacks there.

Settings cannot do this. None of Uvicorn's protocols limits the time for headers, and its h11, which does the rest, adds
over half to the cost of HTTP. Hypercorn is slower still, and Granian runs within a program only as an experiment.
"""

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
    _unanswered = 0  # requests
    _header_bytes = 0  # also of those that may follow a body in chunks

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._watch_headers()

    def data_received(self, data: bytes) -> None:
        self._header_bytes += len(data)
        super().data_received(data if self._is_in_body else _UPGRADE.sub(rb"\1", data, 1))
        if not self._unanswered:
            self._watch_headers()
        if self._header_bytes > limits.HEADER_BYTES and not self.transport.is_closing():
            self.send_400_response("The headers are too large.")

    def on_headers_complete(self) -> None:
        self._is_in_body, self._header_bytes = True, 0
        self._unanswered += 1
        self._stop_watching()
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._header_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._is_in_body = False
        cast(dict[str, object], self.scope)[HAS_ARRIVED] = True
        super().on_message_complete()

    def on_response_complete(self) -> None:
        self._unanswered -= 1
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_watching()
        super().connection_lost(exc)

    def _watch_headers(self) -> None:
        self._deadline = self._deadline or self.loop.call_later(limits.HEADER_SECONDS, self.transport.close)

    def _stop_watching(self) -> None:
        if self._deadline:
            self._deadline.cancel()
        self._deadline = None

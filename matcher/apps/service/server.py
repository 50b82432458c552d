"""Listening, and stopping cleanly."""

import logging
import re
import signal
import socket
import threading
from pathlib import Path

import uvicorn

from offermatch.apps.review.judging import NO_JUDGE, Judging
from offermatch.apps.service.app import create_app
from offermatch.apps.service.guard import is_loopback
from offermatch.apps.service.protocol import Protocol
from offermatch.core.errors import InputError
from offermatch.engine import Matcher
from offermatch.model.judging.llm import LLM

_LOG = logging.getLogger("offermatch")
_TOKEN = re.compile(r"[!-~]{16,}")
_GRACE = 40  # seconds for requests under way; a write may wait 30 for another process


class Server(uvicorn.Server):
    def __init__(
        self, model: Matcher | Path, token: str | None, pictures: bool = False, judging: Judging = NO_JUDGE
    ) -> None:
        self._stopping = threading.Event()
        app = create_app(model, token, self._stopping, pictures, judging)
        super().__init__(
            uvicorn.Config(
                app,
                http=Protocol,
                ws="none",
                timeout_graceful_shutdown=_GRACE,
                log_level="warning",
                access_log=False,
                server_header=False,
                interface="asgi3",
            )
        )

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._stopping.set()
        await super().shutdown(sockets)


def serve(model: Path, host: str, port: int, token: str | None, pictures: bool, judging: Judging) -> None:
    """Returns after SIGINT or SIGTERM, once the requests under way are answered."""
    _check_access(host, token)
    if isinstance(judging.judge, LLM):
        judging.judge.check([])
    with listen(host, port) as listener:
        is_empty = model.is_dir() and not any(model.iterdir())
        server = Server(model if is_empty else Matcher.load(model), token, pictures, judging)
        for number in (signal.SIGINT, signal.SIGTERM):  # uvicorn raises the signal again when it has stopped
            signal.signal(number, server.handle_exit)
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        further = "It is empty, so the page asks for a catalog. " * is_empty
        _LOG.info("Serving %s at %s (the API is described at /docs). %sCtrl+C stops.", model, address, further)
        server.run([listener])


def _check_access(host: str, token: str | None) -> None:
    remedy = "Set OFFERMATCH_TOKEN, for example to the output of `openssl rand -hex 16`."
    if token is None and not is_loopback(host):
        raise InputError(f"Other machines could reach '{host}', so it needs a token. {remedy}")
    if token is not None and not _TOKEN.fullmatch(token):
        raise InputError(f"The token must have at least 16 characters, all ASCII and no spaces. {remedy}")


def listen(host: str, port: int) -> socket.socket:
    if not 0 <= port < 2**16:
        raise InputError(f"The port is {port}, but must be from 1 to 65535, or 0 for any free one.")
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port or --host."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer's body waits 40 ms for an ACK
    return listener

"""Who may ask: this machine or the token's holder, and never another site's page through the user's browser."""

import ipaddress
import re
import secrets
from dataclasses import dataclass
from functools import cache, lru_cache

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from offermatch.apps.service.refusals import Refusal, response_to

_WITHOUT_DATA = re.compile(r"/(?:|docs|openapi\.json|health|static/.*)")
_PORT = re.compile(r":[0-9]*$")
_POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'"
)
_PAGE_POLICY = "style-src 'self'; require-trusted-types-for 'script'; img-src 'self'"
_DOCS_POLICY = "style-src 'self' 'unsafe-inline'; img-src 'self' data:"  # for Swagger UI
_HEADERS = {
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


@cache
def _safety_headers(policy: str) -> list[tuple[bytes, bytes]]:
    return Headers({**_HEADERS, "Content-Security-Policy": f"{_POLICY}; {policy}"}).raw


@lru_cache(16)
def is_loopback(host: str) -> bool:
    """By its spelling alone: another site can make its own name resolve to this machine."""
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.casefold() == "localhost"


@dataclass
class Guard:
    app: ASGIApp
    token: str | None
    pictures: bool = False  # whether the page may load them from elsewhere

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = _DOCS_POLICY if scope["path"] == "/docs" else _PAGE_POLICY + " http: https:" * self.pictures
                message["headers"] = [*message.get("headers", ()), *_safety_headers(own)]
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (response_to(refusal) if refusal else self.app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> Refusal | None:
        headers = headers_of(scope)
        # With a token any name will do, since a page under a rebound name does not have the token.
        if not self.token and not is_loopback(_PORT.sub("", headers.get("host", ""))):
            return Refusal(403, "Without a token, the service answers only as localhost or 127.0.0.1.", "Host")
        if scope["method"] in ("GET", "HEAD") and _WITHOUT_DATA.fullmatch(scope["path"]):
            return None
        if _is_from_another_site(headers):
            return Refusal(403, "Pages from other sites may not use this service.", "Origin")
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if self.token and not (
            scheme.casefold() == "bearer" and secrets.compare_digest(given.strip().encode(), self.token.encode())
        ):
            return Refusal(401, "The token is missing or wrong. Send 'Authorization: Bearer TOKEN'.", "Authorization")
        return None


def headers_of(scope: Scope) -> dict[str, str]:
    """The first of each name. Starlette's own mapping is slow to tell that one is absent."""
    return {name.decode("latin-1"): value.decode("latin-1") for name, value in reversed(scope["headers"])}


def _is_from_another_site(headers: dict[str, str]) -> bool:
    if site := headers.get("sec-fetch-site"):  # unlike Host, a proxy does not rewrite it
        return site not in ("same-origin", "none")
    return "origin" in headers and headers["origin"].partition("://")[2] != headers.get("host")

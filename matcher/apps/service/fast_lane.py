"""ASGI middleware that answers a valid request for one offer before it reaches FastAPI.

By FastAPI's own way, HTTP costs half as much again. A Starlette route or a route class saves only part of that.
"""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from offermatch.apps.service.metrics import ROUTE
from offermatch.apps.service.refusals import response_to
from offermatch.apps.service.schemas import MatchRequest

MatchOne = Callable[[MatchRequest], Awaitable[Response]]


@dataclass
class FastLane:
    app: ASGIApp  # answers all others, and says what is wrong with an invalid one
    path: str
    match: MatchOne

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("path") != self.path or scope["method"] != "POST" or scope["query_string"]:
            await self.app(scope, receive, send)
            return
        scope[ROUTE] = self.path
        try:
            body = await Request(scope, receive).body()
            response = await self.match(asked) if (asked := _valid(body)) else None
        except Exception as error:
            await (response := response_to(error))(scope, receive, send)
            if response.status_code == 500:
                raise  # for the log
        else:
            await (response(scope, receive, send) if response else self.app(scope, partial(_again, body), send))


async def _again(body: bytes) -> Message:
    return {"type": "http.request", "body": body}


def _valid(body: bytes) -> MatchRequest | None:
    try:
        return MatchRequest.model_validate(json.loads(body))
    except (ValueError, RecursionError):
        return None

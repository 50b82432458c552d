"""Offers that wait at the same time are matched as one batch, which costs far less and changes no answer."""

import asyncio
from collections import defaultdict

from offermatch.core.records import Match, Offer
from offermatch.engine import Matcher, model_of
from offermatch.jobs.matching import match_stream

_Settings = tuple[float, float | None]  # the precision and the absent share
_AT_ONCE = 2  # batches, so that one runs compiled code while the other waits for the GIL


def match_all(matcher: Matcher, offers: list[Offer], precision: float, absent: float | None = None) -> list[Match]:
    """Unlike `match_many`, it does not read the offers again, nor number those without an id."""
    return list(match_stream(model_of(matcher), offers, precision, absent=absent))


class Batcher:
    """No offer waits for company: a batch is whatever came while the ones before it ran."""

    def __init__(self, matcher: Matcher) -> None:
        self._matcher, self._turn = matcher, asyncio.Semaphore(_AT_ONCE)
        self._waiting: dict[_Settings, list[Offer]] = defaultdict(list)
        self._batches: dict[_Settings, asyncio.Task[list[Match]]] = {}

    async def match(self, offer: Offer, precision: float, absent: float | None) -> Match:
        settings = precision, absent
        place = len(self._waiting[settings])
        self._waiting[settings].append(offer)
        if not place:
            self._batches[settings] = asyncio.create_task(self._run(settings))
        return (await asyncio.shield(self._batches[settings]))[place]

    async def _run(self, settings: _Settings) -> list[Match]:
        async with self._turn:
            del self._batches[settings]
            return await asyncio.to_thread(match_all, self._matcher, self._waiting.pop(settings), *settings)

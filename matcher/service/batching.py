"""Offers that wait at the same time are matched as one batch, which costs far less and changes no answer."""

import asyncio
from collections import defaultdict

from offermatch.engine import Matcher, model_of
from offermatch.matching import match_stream
from offermatch.records import Match, Offer


def match_all(matcher: Matcher, offers: list[Offer], precision: float) -> list[Match]:
    """Unlike `match_many`, it does not read the offers again, nor number those without an id."""
    return list(match_stream(model_of(matcher), offers, precision))


class Batcher:
    """No offer waits for company: a batch is whatever came while the one before it ran."""

    def __init__(self, matcher: Matcher) -> None:
        self._matcher, self._turn = matcher, asyncio.Lock()
        self._waiting: dict[float, list[Offer]] = defaultdict(list)  # by precision
        self._batches: dict[float, asyncio.Task[list[Match]]] = {}

    async def match(self, offer: Offer, precision: float) -> Match:
        place = len(self._waiting[precision])
        self._waiting[precision].append(offer)
        if not place:
            self._batches[precision] = asyncio.create_task(self._run(precision))
        return (await asyncio.shield(self._batches[precision]))[place]

    async def _run(self, precision: float) -> list[Match]:
        async with self._turn:
            del self._batches[precision]
            return await asyncio.to_thread(match_all, self._matcher, self._waiting.pop(precision), precision)

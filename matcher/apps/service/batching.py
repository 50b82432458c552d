"""Offers that wait at the same time are matched as one batch, which costs far less and changes no answer."""

import asyncio
from collections import defaultdict

from offermatch.core.records import Match, Offer
from offermatch.model.pipeline import Pipeline

_Settings = tuple[float, float | None]  # the precision and the absent share
# Set by hand; the `service` benchmark shows a change.
_AT_ONCE = 2  # batches, so that one runs compiled code while the other waits for the GIL


class Batcher:
    """No offer waits for company: a batch is whatever came while the ones before it ran."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline, self._turn = pipeline, asyncio.Semaphore(_AT_ONCE)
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
            return await asyncio.to_thread(list, self._pipeline.each(self._waiting.pop(settings), *settings))

"""Work that takes longer than a request may wait."""

import logging
import threading
import time
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from offermatch.core.errors import OfferMatchError

T = TypeVar("T")

_LOG = logging.getLogger("offermatch")


class Background(Generic[T]):
    """One run at a time. The last result stays until the next one is there. `error` is worded for the page."""

    def __init__(self) -> None:
        self.result: T | None = None
        self.error, self.started = "", 0.0
        self._thread: threading.Thread | None = None
        self._lock = threading.Lock()

    @property
    def is_running(self) -> bool:
        return bool(self._thread and self._thread.is_alive())

    def start(self, work: Callable[[], T]) -> None:
        with self._lock:
            if not self.is_running:
                self.error, self._thread = "", threading.Thread(target=self._run, args=(work,), daemon=True)
                self.started = time.monotonic()
                self._thread.start()

    def wait(self, seconds: float) -> None:
        with self._lock:  # or the thread may not have been started yet
            thread = self._thread
        if thread:
            thread.join(max(seconds, 0))

    def _run(self, work: Callable[[], T]) -> None:
        try:
            self.result = work()
        except OfferMatchError as error:
            self.error = error.plain
        except Exception:  # or whoever asked would wait for ever
            _LOG.exception("Work in the background failed.")
            self.error = "The service failed unexpectedly. Its log has the details."


class Latest(Generic[T]):
    """The last result, for as long as its key holds. Those who ask at once share one run."""

    def __init__(self) -> None:
        self._kept: tuple[Hashable, T] | None = None
        self._lock = threading.Lock()

    def get(self, key: Hashable, work: Callable[[], T]) -> T:
        with self._lock:
            if self._kept is None or self._kept[0] != key:
                self._kept = key, work()
            return self._kept[1]

"""Work that takes longer than a request may wait."""

import logging
import threading
from collections.abc import Callable
from typing import Generic, TypeVar

from offermatch.errors import OfferMatchError

T = TypeVar("T")

_LOG = logging.getLogger("offermatch")


class Background(Generic[T]):
    """One run at a time. The last result stays until the next one is there."""

    def __init__(self) -> None:
        self.result: T | None = None
        self.error = ""
        self._thread: threading.Thread | None = None
        self._lock = threading.Lock()

    @property
    def is_running(self) -> bool:
        return bool(self._thread and self._thread.is_alive())

    def start(self, work: Callable[[], T]) -> None:
        with self._lock:
            if not self.is_running:
                self.error, self._thread = "", threading.Thread(target=self._run, args=(work,), daemon=True)
                self._thread.start()

    def wait(self, seconds: float) -> None:
        if self._thread:
            self._thread.join(seconds)

    def _run(self, work: Callable[[], T]) -> None:
        try:
            self.result = work()
        except OfferMatchError as error:
            self.error = str(error)
        except Exception:  # or the page would wait for ever
            _LOG.exception("Work for the review page failed.")
            self.error = "The service failed unexpectedly. Its log has the details."

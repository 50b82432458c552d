"""Batches on every core. The compiled stages release the GIL, so threads share one model and still run side by side."""

import gc
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from itertools import chain, islice
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_MOST_THREADS = 8  # beyond this, the Python between the stages is the limit
_THREAD = threading.local()


class _Turns:
    """Threads enter one at a time, for a short stage of pure Python.

    Sharing the GIL instead keeps them in step, so that all need it at once and the other cores stand idle. The garbage
    collector waits until the stage ends, by when most of its objects are gone.
    """

    def __init__(self) -> None:
        self._lock, self._was_collecting = threading.Lock(), False

    def __enter__(self) -> None:
        self._lock.acquire()
        self._was_collecting = gc.isenabled()
        gc.disable()

    def __exit__(self, *_: object) -> None:
        if self._was_collecting:
            gc.enable()
        self._lock.release()


def turn() -> AbstractContextManager[None]:
    """Hold this in a stage of pure Python. The threads of one `in_order` then take turns at such stages."""
    return getattr(_THREAD, "turns", None) or nullcontext()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    stream = iter(items)
    while batch := list(islice(stream, size)):
        yield batch


def in_order(work: Callable[[T], R], batches: Iterable[T]) -> Iterator[R]:
    """Like `map`. It reads only a few batches ahead, and starts no thread for a single one."""
    stream = iter(batches)
    first = list(islice(stream, 2))
    if len(first) < 2 or cores() == 1:
        yield from map(work, chain(first, stream))
        return
    threads = min(cores() + 1, _MOST_THREADS)
    running: deque[Future[R]] = deque()
    with ThreadPoolExecutor(threads, initializer=setattr, initargs=(_THREAD, "turns", _Turns())) as pool:
        for batch in chain(first, stream):
            running.append(pool.submit(work, batch))
            if len(running) > threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()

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

# Set by hand: no benchmark varies them.
_MOST_THREADS = 8  # the Python between the stages runs on one core at a time, however many there are
_UNCOLLECTED = 200_000  # new objects between two collections
_THREAD = threading.local()


class _SeldomCollecting:
    """Batches make many objects and no cycles, and the garbage collector would go over all of them again and again."""

    def __init__(self) -> None:
        self._lock, self._users, self._usual = threading.RLock(), 0, gc.get_threshold()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._usual = first, *others = gc.get_threshold()
                gc.set_threshold(first and max(first, _UNCOLLECTED), *others)
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                gc.set_threshold(*self._usual)


_SELDOM_COLLECTING = _SeldomCollecting()


def turn() -> AbstractContextManager[object]:
    """Hold this in a stage of pure Python. The threads of one `in_order` then take turns at such stages.

    Sharing the GIL instead keeps them in step, so that all need it at once and the other cores stand idle.
    """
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
    pool = ThreadPoolExecutor(threads, initializer=setattr, initargs=(_THREAD, "turns", threading.Lock()))
    with _SELDOM_COLLECTING, pool:
        for batch in chain(first, stream):
            running.append(pool.submit(work, batch))
            if len(running) > threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()

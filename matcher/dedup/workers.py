"""Where the job's batches run: on this machine's cores, or on a cluster."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TypeVar

from offermatch.parallel import in_order

S = TypeVar("S")
T = TypeVar("T")
R = TypeVar("R")


class Workers:
    def map(self, work: Callable[[S, T], R], shared: S, batches: Iterable[T]) -> Iterator[R]:
        """In order. `work` is a module's function, and `shared` goes to each worker once."""
        return in_order(partial(work, shared), batches)


LOCAL = Workers()

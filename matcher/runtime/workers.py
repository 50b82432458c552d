"""Where a job runs: on this machine's cores, or on a cluster."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TypeVar

from offermatch.runtime.parallel import in_order

S = TypeVar("S")
T = TypeVar("T")
R = TypeVar("R")


class Workers:
    folder: Path | None = None  # on a cluster, one that every node sees

    def map(self, work: Callable[[S, T], R], shared: S, batches: Iterable[T]) -> Iterator[R]:
        """In order. `work` is a module's function, and `shared` goes to each worker once."""
        return in_order(partial(work, shared), batches)

    def for_each_shard(self, work: Callable[[int], None], shards: int) -> Iterator[None]:
        """Yields as each is done. On one machine they take turns, since each uses all cores and much memory."""
        return map(work, range(shards))


LOCAL = Workers()

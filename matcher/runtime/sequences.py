"""Sequences whose items are not in memory."""

import marshal
import os
import pickle
import tempfile
import weakref
from array import array
from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any, Generic, TypeVar

from offermatch.core.errors import FREE_SPACE, InputError

T = TypeVar("T")

_READ = 2**16  # bytes


class Computed(Sequence[T]):
    """Each item is made when it is asked for."""

    def __init__(self, keys: Sequence[Any], make: Callable[[Any], T]) -> None:
        self._keys, self._make = keys, make

    def __len__(self) -> int:
        return len(self._keys)

    def __getitem__(self, place: Any) -> Any:
        return Computed(self._keys[place], self._make) if isinstance(place, slice) else self._make(self._keys[place])

    def __iter__(self) -> Iterator[T]:
        return map(self._make, self._keys)


class Spooled(Sequence[T]):
    """Plain values, such as tuples of text and numbers, in a temporary file."""

    def __init__(self) -> None:
        self._file, self._starts = tempfile.TemporaryFile(buffering=0), array("q", [0])  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def extend(self, items: Sequence[Any]) -> None:
        unwritten = bytearray()
        for item in map(marshal.dumps, items):
            unwritten += item
            self._starts.append(self._starts[-1] + len(item))
        try:
            while unwritten:
                del unwritten[: self._file.write(unwritten)]
        except OSError as error:
            raise InputError(
                f"A temporary copy of the records cannot be written: {error.strerror}.", FREE_SPACE
            ) from error

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, place: Any) -> Any:
        start = self._starts[place]
        return marshal.loads(os.pread(self._file.fileno(), self._starts[place + 1] - start, start))

    def __iter__(self) -> Iterator[T]:
        """It reads many at a time, since every read hands the GIL to another thread."""
        first = 0
        while first < len(self):
            start = self._starts[first]
            last = min(bisect(self._starts, start + _READ), len(self))
            read = os.pread(self._file.fileno(), self._starts[last] - start, start)
            for begin, end in pairwise(self._starts[first : last + 1]):
                yield marshal.loads(read[begin - start : end - start])
            first = last


class Batches(Generic[T]):
    """They can be read again and again, in order. A short file's stay in memory, and the rest go to disk."""

    _HELD = 32

    def __init__(self) -> None:
        self._held: list[T] = []
        self._others: Spooled[bytes] | None = None

    def append(self, batch: T) -> None:
        if len(self._held) < self._HELD:
            self._held.append(batch)
        else:
            self._others = self._others or Spooled()
            self._others.extend([pickle.dumps(batch)])

    def __iter__(self) -> Iterator[T]:
        yield from self._held
        yield from map(pickle.loads, self._others or ())

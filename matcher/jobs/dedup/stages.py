"""The work folder. It keeps a job's finished stages, for the same job again and for one on a slightly changed catalog.

That one keeps the word counts, so that two unchanged listings score just what they scored before.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal

import numpy as np

from offermatch.core.errors import InputError
from offermatch.jobs.dedup.parts import places_in
from offermatch.model.retrieval.arrays import Arrays
from offermatch.store.indexes import crc_of

# Set by hand.
FEWEST_LISTINGS = 2_000  # a smaller job is quick, and a few records move its counts
_MOST_DRIFT = 0.05  # the share of the listings that may change, over all jobs, before the words are counted afresh
UNREADABLE = OSError, ValueError  # not run yet, cut short or damaged
_INTACT = 0x2144DF1C  # the CRC-32 of any bytes that end with their own
_KEYED = {"term_counts": "known_terms", "word_counts": "words"}
_NEEDED = ("listings", "drift", "counts", "pairs", "scores", "further-pairs", "further-scores", "clues")


class Earlier:
    """A finished job. `places` gives each of today's listings' number in it, or -1; those numbers rise too."""

    def __init__(self, stages: Arrays, listings: np.ndarray) -> None:
        self.stages, before = stages, stages["listings"]
        order = np.argsort(before)
        self.places = np.append(order, -1)[places_in(before[order], listings)].astype(np.int32)
        changed = max(len(listings), len(before)) - np.count_nonzero(self.places >= 0)
        self.drift = stages["drift"] + changed / len(listings)

    def scored(self, prefix: str) -> tuple[np.ndarray, np.ndarray]:
        return self.stages[f"{prefix}pairs"], self.stages[f"{prefix}scores"]

    def counts(self, own: Arrays) -> Arrays:
        """Its word counts, with `own` ones for the words that it never saw."""
        counts = _unpacked(self.stages["counts"])
        for values, keys in _KEYED.items():
            words = np.concatenate([counts[keys], own[keys]])
            both = np.concatenate([counts[values], own[values]]).reshape(len(words), -1)
            counts[keys], firsts = np.unique(words, return_index=True)
            counts[values] = both[firsts].ravel()
        return counts


class Stages:
    """Files are named by the model and by the catalog. Without a folder, nothing is kept."""

    def __init__(self, folder: Path | None = None, model: str = "", listings: np.ndarray | None = None) -> None:
        """`listings` has a key for each one's content."""
        self._folder, self._model, self.earlier = folder, _digest(model.encode()), None
        if folder and listings is not None:
            self._name = self._model + _digest(listings.data)
            self.earlier = self._earlier(folder, listings) if len(listings) >= FEWEST_LISTINGS else None
            self("listings", lambda: listings)
            self("drift", lambda: np.array(self.earlier.drift if self.earlier else 0.0))

    def _earlier(self, folder: Path, listings: np.ndarray) -> Earlier | None:
        for last in folder.glob(f"dedup-{self._model}*-probabilities.npy"):
            if (name := last.name.split("-")[1]) != self._name:
                with suppress(*UNREADABLE):
                    stages = (*_NEEDED, *["vectors"] * _file(folder, name, "vectors").exists())
                    mapped = {stage: _loaded(_file(folder, name, stage), "r") for stage in stages}
                    if (earlier := Earlier(mapped, listings)).drift <= _MOST_DRIFT:
                        return earlier
        return None

    def counts(self, own: Arrays) -> Arrays:
        """The word counts to score by."""
        if self._folder is None:
            return own
        chosen = self.earlier.counts(own) if self.earlier else own
        kept = _unpacked(self("counts", lambda: _packed(chosen)))
        if not _are_equal(kept, chosen):
            self.earlier = None  # this job was begun with other counts
        return own if _are_equal(kept, own) else kept

    def __call__(self, stage: str, compute: Callable[[], np.ndarray]) -> np.ndarray:
        if self._folder is None:
            return compute()
        with suppress(*UNREADABLE):
            return _loaded(_file(self._folder, self._name, stage))
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            _save(_file(self._folder, self._name, stage), result := compute())
        except OSError as error:
            raise InputError(f"{self._folder} cannot be written: {error.strerror}. Choose another folder.") from error
        return result

    def forget_other_jobs(self) -> None:
        self.earlier = None
        for file in self._folder.glob(f"dedup-{'[0-9a-f]' * 16}*-*.npy") if self._folder else ():
            if self._name not in file.name:
                with suppress(OSError):
                    file.unlink()


def seal(file: Path) -> None:
    with file.open("ab") as stream:
        stream.write(crc_of(file).to_bytes(4, "little"))


def check_seal(file: Path) -> None:
    if crc_of(file) != _INTACT:
        raise ValueError(f"{file} is damaged")


def _save(file: Path, array: np.ndarray) -> None:
    np.save(file, array)
    seal(file)


def _loaded(file: Path, mapped: Literal["r"] | None = None) -> np.ndarray:
    check_seal(file)
    return np.asarray(np.load(file, mapped))


def _packed(arrays: Arrays) -> np.ndarray:
    """As one, so that they are kept whole or not at all."""
    return np.array(tuple(arrays.values()), [(name, one.dtype, one.shape) for name, one in arrays.items()])


def _unpacked(packed: np.ndarray) -> Arrays:
    return {name: np.array(packed[name]) for name in packed.dtype.names or ()}


def _are_equal(these: Arrays, those: Arrays) -> bool:
    return all(np.array_equal(these[name], those[name]) for name in these)


def _file(folder: Path, name: str, stage: str) -> Path:
    return folder / f"dedup-{name}-{stage}.npy"


def _digest(data: bytes | memoryview) -> str:
    return hashlib.sha256(data).hexdigest()[:12]

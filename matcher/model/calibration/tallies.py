"""Stated probabilities counted in bins. Tallies are small, add up, and serve as evidence for the calibration."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Self

import numpy as np

from offermatch.model.calibration.curve import Evidence
from offermatch.model.calibration.odds import log_odds, sigmoid

_TOP, _WIDTH, _BINS = 10.0, 0.125, 113  # in log-odds, down to -4; what lies lower is never matched or asked about
_ODDS = _TOP - _WIDTH * np.arange(_BINS)
STATED = sigmoid(_ODDS)  # each bin's probability, falling


@dataclass(frozen=True)
class Tally:
    count: np.ndarray = field(default_factory=partial(np.zeros, _BINS))
    wrong: np.ndarray = field(default_factory=partial(np.zeros, _BINS))  # how many of those are, or are expected to be

    @classmethod
    def of(cls, stated: np.ndarray, count: np.ndarray | float = 1.0, wrong: np.ndarray | float = 0.0) -> Self:
        return cls._binned(log_odds(stated), count, wrong)

    @classmethod
    def as_stated(cls, stated: np.ndarray, count: np.ndarray) -> Self:
        """Of probabilities that are known to hold."""
        counted = cls.of(stated, count).count
        return cls(counted, counted * (1 - STATED))

    @classmethod
    def _binned(cls, odds: np.ndarray, *columns: np.ndarray | float) -> Self:
        bins = np.rint((_TOP - odds) / _WIDTH).clip(0, _BINS).astype(int)
        return cls(*(np.bincount(bins, np.broadcast_to(one, bins.shape), _BINS + 1)[:-1] * 1.0 for one in columns))

    @classmethod
    def from_rows(cls, rows: Sequence[Sequence[float]]) -> Self:
        return cls._binned(*np.array(rows, float).reshape(-1, 3).T)

    def rows(self) -> list[list[float]]:
        """For saving: the log-odds, the count and the wrong ones of each bin that has any."""
        return list(np.column_stack([_ODDS, self.count, self.wrong])[self.count + self.wrong > 0].tolist())

    def __add__(self, other: "Tally") -> Self:
        return type(self)(self.count + other.count, self.wrong + other.wrong)

    def __sub__(self, other: "Tally") -> Self:
        return type(self)((self.count - other.count).clip(min=0), (self.wrong - other.wrong).clip(min=0))

    def __mul__(self, factor: np.ndarray | float) -> Self:
        return type(self)(self.count * factor, self.wrong * factor)

    def evidence(self, bias: float, lowest: float = 0.0) -> Evidence:
        """Of the bins from the probability `lowest` up."""
        kept = (self.count + self.wrong > 0) & (lowest <= STATED)
        return Evidence(STATED[kept], (self.count - self.wrong)[kept], self.count[kept], bias)

"""A pair's grounds: all that its reasons need besides its two records, as bytes."""

import struct
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from offermatch._native import CitedPair, Evidence, unpack_grounds

Grounds: TypeAlias = bytes  # their layout may change with any release, so only sentences are fit to be stored


class Contributions(NamedTuple):
    """How far each topic of features moved a pair's score, in log-odds."""

    words: float
    amount: float
    code: float
    conflict: float
    barcode: float
    price: float
    category: float


TOPICS = Contributions._fields
_HEAD = struct.Struct(f"<{len(TOPICS)}d")


def grounds(evidence: Evidence, rows: Sequence[int], contributions: Mapping[str, np.ndarray]) -> list[Grounds]:
    """For each of these rows. For each of TOPICS, `contributions` has a value for each of them."""
    moved = zip(*(contributions[topic] for topic in TOPICS), strict=True)
    return [_HEAD.pack(*own) + cited for own, cited in zip(moved, evidence.grounds(rows), strict=True)]


def unpacked(packed: Grounds) -> tuple[CitedPair, Contributions]:
    return unpack_grounds(packed[_HEAD.size :]), Contributions._make(_HEAD.unpack_from(packed))

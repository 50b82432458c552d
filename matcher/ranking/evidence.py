"""All that is known about each offer's candidates: each pair by itself, and each against its rivals."""

from collections.abc import Sequence

from offermatch import _native
from offermatch._native import Evidence, Wish
from offermatch.ranking.features import LAYOUT
from offermatch.retrieval.shelves import Shelves

BY_TITLE = 14


def gather(wishes: Sequence[Wish], shelves: Shelves, by_title: int = BY_TITLE, hurry: bool = False) -> list[Evidence]:
    """The candidates come from the n-grams, the confirmed offers, the barcodes and each wish.

    In a `hurry`, the distant ones are cut before the costly evidence. Training keeps them, since it hides the nearest.
    """
    return _native.gather(wishes, by_title, hurry, shelves.products, shelves.confirmed, shelves.owners, LAYOUT)

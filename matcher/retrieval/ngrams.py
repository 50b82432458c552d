"""The products and their confirmed offers, searchable by n-grams and barcodes."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Self

import numpy as np

from offermatch._native import NgramIndex, index_arrays
from offermatch.facts.glossary import USUAL, Glossary
from offermatch.facts.parsing import parse
from offermatch.records import ConfirmedOffer, Product, Record

NO_OWNER = -1
_PARTS = ("products", "confirmed")


def packed(records: Iterable[Record | None], glossary: Glossary = USUAL) -> list[bytes]:
    """None keeps a row's place."""
    return [parse(record, glossary).packed if record else b"" for record in records]


class NgramIndexes:
    """`owners` gives each confirmed offer's product. Words keep the weights that they had when this was built."""

    def __init__(self, arrays: Mapping[str, Mapping[str, np.ndarray]], owners: np.ndarray) -> None:
        self._arrays, self.owners = arrays, owners
        self.products = NgramIndex(arrays["products"], None)
        self.confirmed = NgramIndex(arrays["confirmed"], self.products)

    @classmethod
    def build(cls, products: Sequence[bytes], confirmed: Sequence[bytes], owners: Sequence[int] | np.ndarray) -> Self:
        own = index_arrays(products, None)
        return cls(
            {"products": own, "confirmed": index_arrays(confirmed, NgramIndex(own, None))}, np.array(owners, np.int32)
        )

    @classmethod
    def of(cls, products: Sequence[Product], confirmed: Sequence[ConfirmedOffer], glossary: Glossary = USUAL) -> Self:
        rows = {product.id: row for row, product in enumerate(products)}
        owners = [rows.get(match.product_id, NO_OWNER) for match in confirmed]
        offers = packed((offer if product_id else None for offer, product_id in confirmed), glossary)
        return cls.build(packed(products, glossary), offers, owners)

    def rebuilt(self) -> Self:
        """With what was added and removed folded in."""
        products, confirmed = ([*map(index.packed, range(len(index)))] for index in (self.products, self.confirmed))
        return self.build(products, confirmed, self.owners[: len(confirmed)])

    def add_confirmed(self, offer: bytes) -> None:
        if len(self.owners) == len(self.confirmed):
            self.owners = np.pad(self.owners, (0, len(self.owners) + 1), constant_values=NO_OWNER)
        self.confirmed.put(len(self.confirmed), offer)

    def save(self, folder: Path) -> None:
        """As it was built."""
        np.save(folder / "owners.npy", self.owners)
        for part, arrays in self._arrays.items():
            for name, array in arrays.items():
                np.save(folder / f"{part}-{name}.npy", array)

    @classmethod
    def load(cls, folder: Path) -> Self:
        arrays = {
            part: {file.stem.partition("-")[2]: np.load(file, mmap_mode="r") for file in folder.glob(f"{part}-*.npy")}
            for part in _PARTS
        }
        return cls(arrays, np.load(folder / "owners.npy"))

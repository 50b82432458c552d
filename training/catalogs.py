"""The catalog that is trained on. It is streamed into a database, and only a sample of a large one is in memory."""

import tempfile
from collections.abc import Iterable
from itertools import tee
from pathlib import Path

import numpy as np

from offermatch.core.records import Product
from offermatch.io.reading import matchable
from offermatch.store import products
from offermatch.store.database import DATABASE, check_sqlite
from offermatch.store.store import Store
from offermatch.training.config import TrainingConfig

_FEWEST_HELD = 100_000
_RUN = 8


class TrainingCatalog:
    def __init__(self, source: Iterable[Product] | Store, shared: Path | None = None) -> None:
        """A model's products keep their rows, so that its indexes fit. Every node of a cluster sees `shared`."""
        check_sqlite()
        self.scratch = tempfile.TemporaryDirectory(prefix="offermatch-", dir=shared, ignore_cleanup_errors=True)
        self.folder = Path(self.scratch.name).resolve()
        rows, self._copied_at = None, None
        if isinstance(source, Store):
            self._copied_at, (listed, numbered) = source.database.version(), tee(source.each_with_row())
            source, rows = matchable((one for _, one in listed), "The model's catalog"), (row for row, _ in numbered)
        self.store = Store.create(self.folder / DATABASE, source, rows)

    def is_copy_of(self, store: Store) -> bool:
        return bool(self._copied_at and store.has_products_of(self._copied_at))

    def sample(self, named: Iterable[str], config: TrainingConfig) -> dict[int, Product]:
        """By row: all products, or those `named` and enough others.

        They come in runs of neighbouring titles, so that products keep the siblings that make hard negatives.
        """
        size, count = max(_FEWEST_HELD, 2 * config.max_encoder_products), self.store.product_count()
        if count <= size:
            return dict(self.store.each_with_row())
        with self.store.database.reading() as sql:
            ordered = np.fromiter(products.rows_by_title(sql), np.int32, count)
        wanted = self.store.rows_of(set(named))
        runs = np.random.default_rng(config.seed).permutation(-(-count // _RUN))
        has_wanted = np.isin(runs, np.flatnonzero(np.isin(ordered, wanted)) // _RUN)
        chosen = runs[np.argsort(~has_wanted, kind="stable")[: size // _RUN]]
        places = (_RUN * chosen[:, None] + np.arange(_RUN)).ravel()
        return self.store.products_at({*wanted, *ordered[places[places < count]].tolist()})

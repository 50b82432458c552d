"""Reading the records to deduplicate."""

from collections.abc import Sequence
from typing import Any

from offermatch.core.records import Product
from offermatch.io.reader import Reader
from offermatch.io.sources import Source
from offermatch.runtime.parallel import batched
from offermatch.runtime.sequences import Computed, Spooled
from offermatch.store.products import product_of, product_values


def spooled_records(source: Source) -> tuple[Sequence[Product], dict[int, int]]:
    """They stay on disk. By row, those that should survive last have a rank: 1 if sold out, and 2 if archived."""
    values, ranks = Spooled[tuple[Any, ...]](), dict[int, int]()
    for batch in batched(enumerate(Reader(source, "catalog", Product).entries()), 1_000):
        values.extend([product_values(one.record) for _, one in batch])
        ranks |= {row: 1 + one.terms.is_inactive for row, one in batch if one.terms.availability == "sold out"}
    return Computed(values, product_of), ranks

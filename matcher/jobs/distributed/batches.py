"""A batch as a Parquet file, and back: records, an array, or a list of plain values or tuples."""

import json
import secrets
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow
from numpy.lib.format import descr_to_dtype, dtype_to_descr
from pyarrow import parquet

from offermatch.core.records import Offer, Product, Record, RowNumber
from offermatch.store.database import record_of, record_values


def write_batch(file: Path, batch: Any) -> None:
    """Whole or not at all, so that a batch which runs twice leaves one result."""
    layout = None
    columns: list[Any]
    if isinstance(batch, np.ndarray):
        layout = dtype_to_descr(batch.dtype), batch.shape
        kind, columns = "array", [batch.ravel().view(np.uint8)]  # Arrow has no type for an array with named fields
    elif batch and isinstance(batch[0], Record):
        rows = (
            (isinstance(record.id, RowNumber), getattr(record, "seller", ""), *record_values(record))
            for record in batch
        )
        kind, columns = type(batch[0]).__name__, list(zip(*rows, strict=True))
    elif batch and isinstance(batch[0], tuple):
        kind, columns = "tuples", list(zip(*batch, strict=True))
    else:
        kind, columns = "values", [batch]
    names, metadata = list(map(str, range(len(columns)))), {"batch": json.dumps([kind, layout])}
    partial = file.with_suffix(f".{secrets.token_hex(4)}")
    parquet.write_table(pyarrow.table(columns, names=names, metadata=metadata), partial)
    partial.replace(file)


def read_batch(file: Path) -> Any:
    table = parquet.read_table(file)
    kind, layout = json.loads(table.schema.metadata[b"batch"])
    if kind == "array":
        return table.column(0).to_numpy().view(descr_to_dtype(layout[0])).reshape(layout[1])
    if kind == "values":
        return table.column(0).to_pylist()
    rows = list(zip(*table.to_pydict().values(), strict=True))
    if kind == "tuples":
        return rows
    records = (((RowNumber(id_) if numbered else id_, *rest), seller) for numbered, seller, id_, *rest in rows)
    return [record_of(Offer, *one) if kind == "Offer" else record_of(Product, one[0], "", "") for one in records]

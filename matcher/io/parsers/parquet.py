"""Parquet files."""

import pyarrow
from pyarrow import parquet

from offermatch.core.errors import InputError
from offermatch.io import limits
from offermatch.io.files import InputFile
from offermatch.io.parsers.nested import flat_rows, surveyed
from offermatch.io.sources import Rows, Table

# Set by hand, to bound the memory that a batch can take.
_BATCH = 64  # rows
_DENSE = 15  # a file that unpacks to more times its size is read row by row


def read_parquet(file: InputFile) -> Table:
    def values() -> Rows:
        try:
            with parquet.ParquetFile(file.path, buffer_size=2**20, pre_buffer=False) as source:
                about = source.metadata
                limits.check_width(file.name, about.num_columns)
                size = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
                packed, unpacked = file.path.stat().st_size, 0
                limits.check_unpacked(file.name, packed, size)
                step = 1 if size > packed * _DENSE else _BATCH  # one huge value may be stored once for every row
                for start, batch in enumerate(source.iter_batches(step, use_threads=False)):
                    limits.check_unpacked(file.name, packed, unpacked := unpacked + batch.nbytes)
                    yield from enumerate(batch.to_pylist(), start * step + 1)
        except (pyarrow.ArrowException, OSError, UnicodeError, OverflowError) as error:
            raise InputError(f"{file.name} is cut short or damaged: {error}. Get the whole file again.") from error

    table: Table = Table(file.name, lambda: flat_rows(values, table.place), format="Parquet")
    return surveyed(table)

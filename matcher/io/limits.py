"""How large an input may be. Each limit was set by hand, far above what shops have."""

from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from offermatch.core.errors import InputError

FIELD_CHARACTERS = 1_000_000
RECORD_BYTES = 4 * 2**20
COLUMNS = 2_000
NESTING = 64
SHEET_CELLS = 20_000_000
UNPACKED_BYTES = 8 * 2**30
_UNPACKED_FREELY = 128 * 2**20
_EXPANSION = 200


def check_unpacked(name: str, packed: int, unpacked: int) -> None:
    limit = min(max(packed * _EXPANSION, _UNPACKED_FREELY), UNPACKED_BYTES)
    if unpacked > limit:
        raise InputError(
            f"{name} unpacks to more than {limit // 2**20:,} MiB, the limit for a file of its size. "
            "If it really is a product file, save it as uncompressed CSV."
        )


def check_width(place: str, columns: int) -> None:
    if columns > COLUMNS:
        raise InputError(f"{place} has more than the limit of {COLUMNS:,} columns. Remove those that are not needed.")


def too_long(place: str) -> InputError:
    return InputError(
        f"{place}: a field is longer than the limit of {FIELD_CHARACTERS:,} characters. "
        "Shorten it, or close the quote that begins it."
    )


def too_many_attributes(place: str) -> InputError:
    return InputError(
        f"{place} has more than the limit of {COLUMNS:,} attributes. Keep those that tell products apart."
    )


def check_packing(name: str, archive: ZipFile) -> None:
    """Python unpacks bzip2 and LZMA without a bound on the memory that one read takes."""
    if any(part.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for part in archive.infolist()):
        raise InputError(f"{name} is packed in a rare way, which is not read. Unpack it first.")


def too_deep(place: str) -> InputError:
    return InputError(f"{place} is nested deeper than the limit of {NESTING} levels. Export one flat record a product.")


def too_large(place: str) -> InputError:
    return InputError(
        f"{place} is larger than the limit of {RECORD_BYTES // 2**20} MiB for one record. Shorten it or remove it."
    )


class Metered:
    """A stream that stops a parser from reading on and on without finishing a record."""

    def __init__(self, stream: IO[bytes], name: str) -> None:
        self._stream, self._name, self._read, self.records = stream, name, 0, 0

    def read(self, size: int) -> bytes:
        data = self._stream.read(size)
        self._read += len(data)
        if self._read > RECORD_BYTES:
            raise too_large(f"{self._name}, record {self.records + 1}")
        return data

    def finished(self, records: int = 1) -> None:
        self._read, self.records = 0, self.records + records

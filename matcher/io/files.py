"""An input file, unpacked and ready to be read more than once."""

import codecs
import gzip
import os
import re
import shutil
import sys
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, TextIO

from offermatch.core.errors import InputError, Remedy
from offermatch.io import limits
from offermatch.io.sources import STANDARD_INPUT, source_name

ZIP = b"PK\x03\x04"
_CHUNK = 2**21
_OF_A_WORKBOOK = frozenset({"[Content_Types].xml", "xl/workbook.xml", "xl/workbook.bin", "content.xml"})
_BESIDE_THE_DATA = re.compile(r"/$|(?:^|/)(?:\.|__MACOSX|readme)|\.(?:jpe?g|png|gif|webp|pdf|dtd|xsd|db)$", re.I)
# Left to choose among all it knows, chardet takes a few accents for a DOS, Mac or mainframe code page.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "iso8859-2", "euc-jp"),
    *(f"cp{page}" for page in (*range(1250, 1259), 874, 932, 949)),
    *("gb18030", "big5"),
)


class InputFile:
    def __init__(self, path: str | os.PathLike[str], encoding: str | None, name: str | None = None) -> None:
        self.name, self.path, self.given_encoding = name or source_name(path, ""), Path(path), encoding
        try:
            if path == STANDARD_INPUT:
                self._copy(sys.stdin.buffer)
            elif not self.path.is_file():  # a pipe can be read only once
                with self.path.open("rb") as stream:
                    self._copy(stream)
            if self.head(2) == b"\x1f\x8b":
                self._unpack(gzip.GzipFile(self.path))
            if self.head(4) == ZIP and zipfile.is_zipfile(self.path):
                self._unzip()
        except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
            raise InputError(f"{self.name} is cut short or damaged: {error}. Get the whole file again.") from error
        except OSError as error:
            raise InputError(f"{self.name} cannot be read: {error.strerror}. Check the path.") from error

    def head(self, size: int) -> bytes:
        with self.path.open("rb") as stream:
            return stream.read(size)

    def tail(self, size: int) -> bytes:
        with self.path.open("rb") as stream:
            stream.seek(max(self.path.stat().st_size - size, 0))
            return stream.read()

    @cached_property
    def encoding(self) -> str:
        import chardet

        name = self.given_encoding
        if name is None:
            with self.path.open("rb") as stream:  # plain ASCII says nothing about the accents that come later
                chunks = iter(lambda: stream.read(_CHUNK) + stream.readline(_CHUNK), b"")
                data = next((chunk for chunk in chunks if not chunk.isascii()), None) or self.head(_CHUNK)
            name = chardet.detect(data, max_bytes=len(data) or 1, include_encodings=_ENCODINGS)["encoding"]
        if name is None:
            raise InputError(
                f"{self.name} is not a text file.",
                Remedy(
                    "Save it as CSV or .xlsx, or name its --encoding.",
                    "Save it as CSV or .xlsx, or choose another encoding.",
                ),
            )
        try:
            "".encode(name)
        except LookupError as error:
            raise InputError(f"There is no encoding '{name}'. Name one such as utf-8, cp1252 or cp1250.") from error
        name = codecs.lookup(name).name
        return "utf-8" if name in ("ascii", "utf-8-sig") else name

    @contextmanager
    def text(self, errors: str = "strict") -> Iterator[TextIO]:
        try:
            with self.path.open(encoding=self.encoding, errors=errors, newline="") as stream:
                if stream.read(1) != "\ufeff":
                    stream.seek(0)
                yield stream
        except UnicodeError as error:
            raise InputError(
                f"{self.name}, line {self._undecodable_line()}: not valid {self.encoding}.",
                Remedy(
                    "Name the right encoding with --encoding, or save the file as UTF-8.",
                    "Choose the right encoding, or save the file as UTF-8.",
                ),
            ) from error

    def _undecodable_line(self) -> int:
        decoder, line = codecs.getincrementaldecoder(self.encoding)(), 1
        with self.path.open("rb") as stream:
            try:
                while piece := stream.readline(_CHUNK):
                    line += decoder.decode(piece).count("\n")
            except UnicodeError:
                pass
        return line

    def _unzip(self) -> None:
        """A workbook is a zip file too, and stays as it is."""
        with zipfile.ZipFile(self.path) as archive:
            limits.check_packing(self.name, archive)
            if not _OF_A_WORKBOOK.isdisjoint(archive.namelist()):
                return
            names = [name for name in archive.namelist() if not _BESIDE_THE_DATA.search(name)]
            if len(names) != 1:
                listed = f"several files, such as {', '.join(map(repr, names[:5]))}" if names else "no file of records"
                raise InputError(f"{self.name} holds {listed}. Unpack it, and give the one that you mean.")
            try:
                self._unpack(archive.open(names[0]))
            except (RuntimeError, NotImplementedError) as error:
                raise InputError(f"{self.name} is encrypted or packed in a rare way. Unpack it first.") from error

    def _unpack(self, stream: IO[bytes] | gzip.GzipFile) -> None:
        packed = self.path.stat().st_size
        with stream, self._scratch() as copy:
            while chunk := stream.read(_CHUNK):
                limits.check_unpacked(self.name, packed, copy.tell() + len(chunk))
                copy.write(chunk)

    def _copy(self, stream: IO[bytes]) -> None:
        with self._scratch() as copy:
            shutil.copyfileobj(stream, copy)

    def _scratch(self) -> IO[bytes]:
        descriptor, name = tempfile.mkstemp(prefix="offermatch-")
        self.path = Path(name)
        weakref.finalize(self, self.path.unlink, missing_ok=True)
        return os.fdopen(descriptor, "wb")

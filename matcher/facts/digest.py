"""Digests of code, so that an edit to it outdates the indexes and the scores that it made."""

import hashlib
import sys
import zlib
from pathlib import Path
from types import ModuleType

from offermatch import _native
from offermatch.core import records
from offermatch.tokenizer import normalize, scripts


def _digest() -> str:
    """Of what makes a record's entry in an index. It is of sources, so that indexes can move between machines."""
    others = (Path(str(module.__file__)) for module in (records, normalize, scripts))
    digest = hashlib.sha256(_native.INDEXING_DIGEST.encode())
    for file in (*sorted(Path(__file__).parent.glob("[!.]*.py")), *others):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


PARSING_DIGEST = _digest()  # at once, since the files may be replaced while a service runs


def code_digest(*packages: ModuleType) -> int:
    """Of these, of the parsing and of all the compiled code. Call it on import, for the same reason."""
    digest = zlib.crc32(f"{sys.version} {PARSING_DIGEST}".encode())
    sources = (file for one in packages for file in sorted(Path(str(one.__file__)).parent.rglob("[!.]*.py")))
    for file in (Path(_native.__file__), *sources):
        digest = zlib.crc32(file.read_bytes(), digest)
    return digest

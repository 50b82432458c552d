"""A digest of the code that turns a record into its entry in an index, so that an edit to it outdates indexes."""

import hashlib
from pathlib import Path

from offermatch._native import INDEXING_DIGEST
from offermatch.core import records
from offermatch.tokenizer import normalize, scripts


def _digest() -> str:
    """Of sources and not of compiled files, so that a model can move between machines that have one release."""
    others = (Path(str(module.__file__)) for module in (records, normalize, scripts))
    digest = hashlib.sha256(INDEXING_DIGEST.encode())
    for file in (*sorted(Path(__file__).parent.glob("[!.]*.py")), *others):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


PARSING_DIGEST = _digest()  # at once, since the files may be replaced while a service runs

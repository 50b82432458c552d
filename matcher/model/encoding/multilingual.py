"""A pretrained multilingual encoder, as training/multilingual.py stored it."""

import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from offermatch.core.records import Record, text_of
from offermatch.facts.parsing import MAX_CHARACTERS
from offermatch.facts.quantities import parse_quantities
from offermatch.model.encoding.sessions import session_of
from offermatch.runtime.parallel import batched, in_order

MULTILINGUAL = "multilingual"  # its folder, within the encoder's
GRAPH, TOKENIZER, WHITENING, PROMPT = "model.onnx", "tokenizer.json", "whitening.npz", "prompt.txt"


class PretrainedEncoder:
    def __init__(self, folder: Path) -> None:
        graph = (folder / GRAPH).read_bytes()
        self.checksum, self._network = zlib.crc32(graph), session_of(graph)
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        self._prompt = (folder / PROMPT).read_text(encoding="utf-8") if (folder / PROMPT).exists() else ""

    def encode(self, records: Sequence[Record]) -> np.ndarray:
        """One at a time, since in 8 bits a vector would depend on the rest of its batch."""

        def encode_part(part: Sequence[Record]) -> list[np.ndarray]:
            encodings = self._tokenizer.encode_batch_fast([self._prompt + _without_quantities(one) for one in part])
            return [self._network.run(None, {"input": np.array([one.ids or [0]])})[0][0] for one in encodings]

        return np.array([vector for part in in_order(encode_part, batched(records, 64)) for vector in part])


class MultilingualEncoder:
    """Its vectors are whitened by the catalog's, so that what all products have in common brings none of them near."""

    def __init__(self, folder: Path) -> None:
        self._pretrained = PretrainedEncoder(folder)
        with np.load(folder / WHITENING) as saved:
            self.mean, self.matrix, self.spread = saved["mean"], saved["matrix"], float(saved["spread"])
        self.checksum = zlib.crc32(self.matrix.tobytes(), self._pretrained.checksum)

    def encode(self, records: Sequence[Record]) -> np.ndarray:
        """Unit vectors. The cosines of unrelated records have the standard deviation `spread`."""
        centred = self._pretrained.encode(records).reshape(-1, len(self.mean)) - self.mean
        moved = np.einsum("ij,jk->ik", centred, self.matrix)  # unlike BLAS, it rounds alike in any batch
        return (moved / (np.linalg.norm(moved, axis=1, keepdims=True) + 1e-9)).astype(np.float32)


def _without_quantities(record: Record) -> str:
    """The ranker compares those exactly, and they would only blur the words' meaning."""
    text = text_of(record)[:MAX_CHARACTERS].lower()
    measured = {place for one in parse_quantities(text) for place in range(one.start, one.end)}
    return " ".join("".join(" " if place in measured else one for place, one in enumerate(text)).split()) or text or "-"

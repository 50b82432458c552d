"""Running a trained encoder, without torch."""

import shutil
import zlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from offermatch.errors import ModelError

GRAPH_FILE = "compact/model.onnx"
TOKENIZER_FILE = "compact/tokenizer.json"
_BATCH = 128


class Encoder:
    """Texts to unit vectors, with the same cosines as `SentenceTransformer(folder)` gives."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # leave idle cores to the other stages
        graph = (folder / GRAPH_FILE).read_bytes()
        self.checksum = zlib.crc32(graph)
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        self.size: int = self._session.get_outputs()[0].shape[1]

    def save(self, folder: Path) -> None:
        if self._folder.exists():
            shutil.copytree(self._folder, folder, copy_function=shutil.copyfile)
        if not folder.exists() or zlib.crc32((folder / GRAPH_FILE).read_bytes()) != self.checksum:
            raise ModelError(f"{self._folder.parent} was moved or replaced after it was loaded. Load it again.")

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """Only texts of one length run together: no padding to pay for, and none to change a vector."""
        tokens = [encoding.ids for encoding in self._tokenizer.encode_batch_fast(list(texts))]
        by_length = defaultdict(list)
        for row, ids in enumerate(tokens):
            by_length[len(ids)].append(row)
        vectors = np.empty((len(texts), self.size), dtype=np.float32)
        for rows in by_length.values():
            for start in range(0, len(rows), _BATCH):
                batch = rows[start : start + _BATCH]
                vectors[batch] = self._session.run(None, {"tokens": np.array([tokens[row] for row in batch])})[0]
        return vectors

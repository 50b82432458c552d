"""Records to unit vectors, by ONNX Runtime."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from offermatch.core.records import ConfirmedOffer, Product, Record
from offermatch.model.encoding.inputs import Inputs
from offermatch.model.encoding.multilingual import MULTILINGUAL, MultilingualEncoder
from offermatch.model.encoding.sessions import Session, session_of
from offermatch.runtime.parallel import in_order

RUNTIME_FOLDER = "compact"
GRAPH_FILE = f"{RUNTIME_FOLDER}/model.onnx"
POOLING_FILE = f"{RUNTIME_FOLDER}/pooling.onnx"  # only where a product is pooled with its confirmed offers
POOLED_OFFERS = 3
_BATCH = 32
_TOKENIZED = 2_048


class Encoder:
    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._inputs = Inputs.load(folder / RUNTIME_FOLDER)
        graph, pooling = (folder / GRAPH_FILE).read_bytes(), folder / POOLING_FILE
        self.checksum = zlib.crc32(graph)
        self._network = session_of(graph)
        self._pooling = session_of(pooling.read_bytes()) if pooling.exists() else None
        self.size: int = self._network.get_outputs()[0].shape[1]
        self.multilingual = MultilingualEncoder(folder / MULTILINGUAL) if (folder / MULTILINGUAL).is_dir() else None
        if self.multilingual:
            self.checksum ^= self.multilingual.checksum

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return Encoder, (self._folder,)

    @property
    def pools(self) -> bool:
        """Whether a product's vector depends on its confirmed offers."""
        return self._pooling is not None

    def encode(self, records: Sequence[Record]) -> np.ndarray:
        vectors = np.empty((len(records), self.size), dtype=np.float32)

        def encode_part(start: int) -> None:
            part = slice(start, start + _TOKENIZED)
            _run(self._network, self._inputs.tokenize(records[part]), vectors[part])

        list(in_order(encode_part, range(0, len(records), _TOKENIZED)))
        return vectors

    def encode_products(self, products: Sequence[Product], confirmed: Iterable[ConfirmedOffer]) -> np.ndarray:
        """The vectors that the index holds."""
        vectors = self.encode(products)
        if self._pooling is not None:
            pooled = {product.id: [vector] for product, vector in zip(products, vectors, strict=True)}
            own = [match for match in confirmed if match.product_id in pooled]
            for match, vector in zip(own, self.encode([match.offer for match in own]), strict=True):
                pooled[match.product_id].append(vector)
            _run(self._pooling, [pooled[product.id][: 1 + POOLED_OFFERS] for product in products], vectors)
        return vectors


def _run(session: Session, inputs: Sequence[Sequence[object]], vectors: np.ndarray) -> None:
    """Only inputs of one length run together: no padding to pay for, and none to change a vector."""
    by_length = defaultdict(list)
    for row, items in enumerate(inputs):
        by_length[len(items)].append(row)
    for rows in by_length.values():
        for start in range(0, len(rows), _BATCH):
            batch = rows[start : start + _BATCH]
            vectors[batch] = session.run(None, {"input": np.array([inputs[row] for row in batch])})[0]

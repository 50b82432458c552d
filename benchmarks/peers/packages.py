"""What the peers share."""

from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from offermatch.core.errors import InputError

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def package(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        raise InputError(f'The peers need {name}. Install them all with: pip install ".[benchmarks]"') from error


def character_tfidf() -> TfidfVectorizer:
    return TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), sublinear_tf=True, dtype=np.float32)


class Remembering:
    """A sentence-transformers model that encodes each text once."""

    def __init__(self, model: Any) -> None:
        self.model = model
        self._vectors: dict[str, np.ndarray] = {}

    def encode(self, texts: list[str], **_: Any) -> np.ndarray:
        if new := [text for text in dict.fromkeys(texts) if text not in self._vectors]:
            self._vectors.update(zip(new, self.model.encode(new, normalize_embeddings=True), strict=True))
        return np.array([self._vectors[text] for text in texts])


def minilm() -> Remembering:
    return Remembering(package("sentence_transformers").SentenceTransformer(MINILM, device="cpu"))


shared_minilm = cache(minilm)  # for the peers that leave its weights alone

"""Nearest-text matchers. Each is made from the confirmed (offer, product) texts."""

import tempfile
import time
from collections.abc import Callable, Sequence

import hnswlib
import numpy as np

from benchmarks.peers.packages import Remembering, character_tfidf, minilm, package, shared_minilm

Pairs = Sequence[tuple[str, str]]
Found = tuple[np.ndarray, np.ndarray]  # each query's best document, and its score

_FEW_PAIRS = 5_000


class Peer:
    epoch_seconds: int | None = None

    def __init__(self, pairs: Pairs) -> None:
        pass

    def index(self, documents: list[str]) -> None:
        raise NotImplementedError

    def search(self, queries: list[str]) -> Found:
        raise NotImplementedError


class Bm25(Peer):
    """With English stop words and stemming, as its quick start has it."""

    def __init__(self, pairs: Pairs) -> None:
        self._bm25s, self._stemmer = package("bm25s"), package("Stemmer").Stemmer("english")

    def index(self, documents: list[str]) -> None:
        self._index = self._bm25s.BM25()
        self._index.index(self._tokens(documents), show_progress=False)

    def search(self, queries: list[str]) -> Found:
        rows, scores = self._index.retrieve(self._tokens(queries), k=1, show_progress=False)
        return rows[:, 0], scores[:, 0] / (1 + scores[:, 0])

    def _tokens(self, texts: list[str]) -> object:
        return self._bm25s.tokenize(texts, stopwords="en", stemmer=self._stemmer, show_progress=False)


class CharacterTfidf(Peer):
    def index(self, documents: list[str]) -> None:
        self._vectorizer = character_tfidf()
        self._postings = self._vectorizer.fit_transform(documents).T.tocsr()

    def search(self, queries: list[str]) -> Found:
        vectors, rows, scores = self._vectorizer.transform(queries), [], []
        for start in range(0, len(queries), 256):
            cosines = (vectors[start : start + 256] @ self._postings).toarray()
            rows.append(cosines.argmax(1))
            scores.append(cosines.max(1))
        return np.concatenate(rows), np.concatenate(scores)


class MiniLm(Peer):
    def __init__(self, pairs: Pairs, encoder: Remembering | None = None) -> None:
        self._encoder = encoder or shared_minilm()
        self.model = self._encoder.model

    def index(self, documents: list[str]) -> None:
        vectors = self._encoder.encode(documents)
        self.graph = hnswlib.Index("cosine", vectors.shape[1])
        self.graph.init_index(len(vectors), M=16, ef_construction=200)
        self.graph.add_items(vectors)
        self.graph.set_ef(100)

    def search(self, queries: list[str]) -> Found:
        rows, distances = self.graph.knn_query(self.model.encode(queries, batch_size=64), 1)
        return rows[:, 0], 1 - distances[:, 0]


class TunedMiniLm(MiniLm):
    """In-batch negatives with no duplicates in a batch, as its docs advise: one epoch, or three on few pairs."""

    def __init__(self, pairs: Pairs, epochs: int | None = None) -> None:
        from datasets import Dataset

        super().__init__(pairs, minilm())
        package("accelerate")
        library, losses = package("sentence_transformers"), package("sentence_transformers.sentence_transformer.losses")
        epochs, start = epochs or (3 if len(pairs) < _FEW_PAIRS else 1), time.process_time()
        with tempfile.TemporaryDirectory() as folder:
            arguments = library.SentenceTransformerTrainingArguments(
                folder,
                num_train_epochs=epochs,
                per_device_train_batch_size=32,
                learning_rate=5e-5,
                warmup_steps=0.1,
                batch_sampler="no_duplicates",
                save_strategy="no",
                report_to="none",
                use_cpu=True,
            )
            data = Dataset.from_list([{"anchor": offer, "positive": product} for offer, product in pairs])
            loss = losses.MultipleNegativesRankingLoss(self.model)
            library.SentenceTransformerTrainer(self.model, arguments, train_dataset=data, loss=loss).train()
        self.epoch_seconds = round((time.process_time() - start) / epochs)


PEERS: dict[str, Callable[[Pairs], Peer]] = {
    "bm25s": Bm25,
    "Character TF-IDF": CharacterTfidf,
    "MiniLM": MiniLm,
    "MiniLM, fine-tuned": TunedMiniLm,
}

"""What a model consists of, and where each part lies in its directory."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from offermatch.encoding.encoder import Encoder
from offermatch.ranking.judge import Judge
from offermatch.ranking.ranker import Ranker
from offermatch.ranking.vocabulary import Vocabulary
from offermatch.retrieval.catalog import Catalog
from offermatch.retrieval.vectors import VectorIndex
from offermatch.store import directory
from offermatch.store.database import read_database, write_database
from offermatch.thresholds import Thresholds


@dataclass
class Model:
    catalog: Catalog
    vocabulary: Vocabulary
    encoder: Encoder
    vectors: VectorIndex
    ranker: Ranker
    judge: Judge
    thresholds: Thresholds
    cosine_thresholds: Thresholds
    training: dict[str, Any]  # the settings, and what was measured
    log: list[dict[str, Any]]

    def save(self, path: Path) -> None:
        with directory.writing(path) as folder:
            self.encoder.save(folder / "encoder")
            write_database(folder / "catalog.sqlite", self.catalog.products, self.catalog.confirmed)
            (folder / "indexes").mkdir()
            self.vectors.save(folder / "indexes")
            self.catalog.save_indexes(folder / "indexes")
            (folder / "indexes/words.json").write_text(json.dumps([self.vocabulary.size, self.vocabulary.counts]))
            self.ranker.save(folder / "ranker")
            self.judge.save(folder / "judge")
            thresholds = {"probability": self.thresholds.steps, "cosine": self.cosine_thresholds.steps}
            (folder / "thresholds.json").write_text(json.dumps(thresholds))
            (folder / "training.json").write_text(json.dumps(self.training, indent=1))
            (folder / "training-log.jsonl").write_text("".join(json.dumps(entry) + "\n" for entry in self.log))

    @classmethod
    def load(cls, path: Path) -> Self:
        directory.verify(path)
        thresholds = json.loads((path / "thresholds.json").read_text())
        return cls(
            catalog=Catalog.load(*read_database(path / "catalog.sqlite"), path / "indexes"),
            vocabulary=Vocabulary(*json.loads((path / "indexes/words.json").read_text())),
            ranker=Ranker.load(path / "ranker"),
            judge=Judge.load(path / "judge"),
            thresholds=Thresholds(thresholds["probability"]),
            encoder=Encoder(path.resolve() / "encoder"),
            vectors=VectorIndex.load(path / "indexes"),
            cosine_thresholds=Thresholds(thresholds["cosine"]),
            training=json.loads((path / "training.json").read_text()),
            log=[json.loads(line) for line in (path / "training-log.jsonl").read_text().splitlines()],
        )

"""What a model consists of, and where each part lies in its directory."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from offermatch.encoding import Encoder
from offermatch.records import ConfirmedOffer, Product
from offermatch.retrieval.vectors import VectorIndex
from offermatch.store import directory
from offermatch.store.database import read_database, write_database
from offermatch.thresholds import Thresholds


@dataclass
class Model:
    products: list[Product]
    confirmed: list[ConfirmedOffer]
    encoder: Encoder
    vectors: VectorIndex
    cosine_thresholds: Thresholds
    training: dict[str, Any]  # the settings, and what was measured
    log: list[dict[str, Any]]

    def save(self, path: Path) -> None:
        with directory.writing(path) as folder:
            shutil.copytree(self.encoder.folder, folder / "encoder", copy_function=shutil.copyfile)
            write_database(folder / "catalog.sqlite", self.products, self.confirmed)
            (folder / "indexes").mkdir()
            self.vectors.save(folder / "indexes")
            (folder / "thresholds.json").write_text(json.dumps({"cosine": self.cosine_thresholds.steps}))
            (folder / "training.json").write_text(json.dumps(self.training, indent=1))
            (folder / "training-log.jsonl").write_text("".join(json.dumps(entry) + "\n" for entry in self.log))

    @classmethod
    def load(cls, path: Path) -> Self:
        directory.verify(path)
        return cls(
            *read_database(path / "catalog.sqlite"),
            encoder=Encoder(path.resolve() / "encoder"),
            vectors=VectorIndex.load(path / "indexes"),
            cosine_thresholds=Thresholds(json.loads((path / "thresholds.json").read_text())["cosine"]),
            training=json.loads((path / "training.json").read_text()),
            log=[json.loads(line) for line in (path / "training-log.jsonl").read_text().splitlines()],
        )

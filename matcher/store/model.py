"""What a model consists of, and where each part lies in its directory."""

import hashlib
import json
import shutil
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from offermatch.core.errors import ModelError
from offermatch.facts.glossary import USUAL, Glossary
from offermatch.model.calibration.tallies import Tally
from offermatch.model.encoding.encoder import Encoder
from offermatch.model.judging.notebook import Notebook
from offermatch.model.nearest import CosineThresholds
from offermatch.model.pipeline import Pipeline
from offermatch.model.ranking.pair_classifier import PairClassifier
from offermatch.model.ranking.ranker import Ranker
from offermatch.model.ranking.scorer import Scorer
from offermatch.model.ranking.trees import stage_trees
from offermatch.model.weighing.stage import ADAPTED_WEIGHT, Stage
from offermatch.store import directory, earlier_formats
from offermatch.store.building import Builder
from offermatch.store.catalog import Catalog
from offermatch.store.database import DATABASE
from offermatch.store.description import careful_share, training_of
from offermatch.store.judges import StoredNotebook
from offermatch.store.memory import Memory
from offermatch.store.store import Store
from offermatch.store.succession import Inheritance, copy_earlier


@dataclass
class Model:
    folder: Path  # holds what training made, which never changes
    catalog: Catalog
    ranker: Ranker
    classifier: PairClassifier
    held_out: Tally  # what the matches that training held out scored
    cosine_thresholds: CosineThresholds
    training: dict[str, Any]  # the settings, and what was measured
    scratch: TemporaryDirectory[str] | None = None  # the folder, where the model was trained in this process
    inheritance: Inheritance | None = None

    @property
    def encoder(self) -> Encoder:
        """Only an `untrained` model has none."""
        assert self.catalog.encoder
        return self.catalog.encoder

    @cached_property
    def log(self) -> list[dict[str, Any]]:
        return [json.loads(line) for line in (self.folder / "training-log.jsonl").read_text().splitlines()]

    @cached_property
    def pipeline(self) -> Pipeline:
        memory = Memory(self.catalog, self.held_out, careful_share(self.training), lambda: self.fingerprint)
        trees = stage_trees("weighing", self.training.get("asked", {}).get("general_ranker"))
        stage = Stage(trees, ADAPTED_WEIGHT if self.ranker.scorer.is_adapted else 1)
        return Pipeline(self.catalog, self.ranker, memory.experience, self.cosine_thresholds, stage)

    @cached_property
    def notebook(self) -> Notebook:
        return StoredNotebook(self.catalog.store.database)

    @cached_property
    def fingerprint(self) -> str:
        """Tells whether stored probabilities came from these weights."""
        ranker, glossary = self.ranker, asdict(self.catalog.glossary)
        checksum = self.catalog.encoder and self.catalog.encoder.checksum
        weights = [ranker.scorer.texts, ranker.blend, ranker.calibration, checksum, glossary]
        return hashlib.sha256(json.dumps(weights).encode()).hexdigest()[:16]

    def save(self, path: Path, force: bool = False) -> None:
        """A new model's catalog lives at the first path that it is saved to. Any other path gets a copy.

        It needs `force` to replace the model that it was retrained from, if that one is better.
        """
        database, heir = self.catalog.store.database, self.inheritance
        if database.file.parent == path.resolve() and not database.is_replaced():
            return
        self._require_in_place()
        is_new, catch_up = bool(self.scratch) and database.file.parent == self.folder, None
        if heir and heir.path == path.resolve():
            heir.check(force)
            catch_up = partial(heir.catch_up, database)
        with self.catalog.held_still() as indexes:
            with directory.writing(path, database, catch_up) as folder:
                self.write_trained(folder)
                copy_earlier(self.folder, folder, database)
                database.copy(folder / DATABASE)
                indexes.save(folder / directory.INDEXES)
                if heir and is_new and not catch_up:
                    heir.catch_up_if_possible(database, folder)
                self._require_in_place()  # or the copy could have parts of two models
            if is_new:
                database.move_to(path / DATABASE)

    def close(self) -> None:
        self.catalog.store.database.close()
        if self.scratch:
            self.scratch.cleanup()

    def back_up(self, path: Path) -> None:
        database = self.catalog.store.database
        if path.resolve().is_relative_to(database.file.parent):
            raise ModelError(f"{path} is the model itself, or lies in it. Choose a folder elsewhere.")
        if self.scratch and database.file.parent == self.folder:
            raise ModelError("The model has not been saved yet. Save it first.")
        replace(self, inheritance=None).save(path)

    def _require_in_place(self) -> None:
        if not self.scratch and self.catalog.store.database.is_replaced():
            raise ModelError(f"{self.folder} was moved or replaced since it was opened. Load the model again.")

    def write_trained(self, folder: Path) -> None:
        """All that training made."""
        shutil.copytree(self.folder / "encoder", folder / "encoder")
        shutil.copy(self.folder / "training-log.jsonl", folder)
        self.ranker.save(folder / "ranker")
        self.classifier.save(folder / "pairs")
        self.catalog.glossary.save(folder / "glossary.json")
        measured = {"held_out": self.held_out.rows(), "cosine": self.cosine_thresholds.steps}
        (folder / "calibration.json").write_text(json.dumps(measured))
        (folder / "training.json").write_text(json.dumps(self.training, indent=1))

    @classmethod
    def untrained(cls, store: Store, show: bool = False) -> Self:
        """It matches by the general ranker alone, which is all there is without labels. It cannot be saved."""
        builder, ranker = Builder(None, USUAL), Ranker(Scorer.untrained("ranker"))
        catalog = Catalog(store, builder, builder.build(store.database, show=show))
        folder, classifier = store.database.file.parent, PairClassifier.untrained()
        return cls(folder, catalog, ranker, classifier, Tally(), CosineThresholds([]), {"expected": {}})

    @classmethod
    def load(cls, path: Path) -> Self:
        store = Store.open(path)
        store.database.check()
        training = training_of(path)
        if (path / "calibration.json").exists():
            pairs, measured = path / "pairs", json.loads((path / "calibration.json").read_text())
        else:
            pairs, measured = earlier_formats.read(path, training)
        try:
            ranker, classifier = (
                Ranker.load(path / "ranker"),
                PairClassifier.load(pairs, training["asked"].get("general_ranker")),
            )
        except ValueError as error:
            raise ModelError(f"{path} has trees that cannot be run: {error}. Upgrade offermatch.") from error
        builder = Builder(
            Encoder(path / "encoder"), Glossary.load(path / "glossary.json"), training["asked"].get("shards")
        )
        return cls(
            folder=path.resolve(),
            catalog=Catalog(store, builder),
            ranker=ranker,
            classifier=classifier,
            held_out=Tally.from_rows(measured["held_out"]),
            cosine_thresholds=CosineThresholds(measured["cosine"]),
            training=training,
        )

"""The stages of training, in order."""

import hashlib
import json
import logging
import os
import random
import tempfile
from collections.abc import Container, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from offermatch.core.errors import InputError
from offermatch.core.records import ConfirmedOffer, Product
from offermatch.facts.glossary import USUAL, Glossary
from offermatch.io.reading import as_offer
from offermatch.model.calibration.odds import USUAL_ABSENT
from offermatch.model.encoding.encoder import Encoder
from offermatch.model.encoding.multilingual import MULTILINGUAL
from offermatch.model.nearest import CosineThresholds
from offermatch.model.ranking.scorer import Scorer
from offermatch.model.ranking.trees import GENERAL_TREES
from offermatch.model.retrieval.cells import Vectors
from offermatch.runtime.progress import step
from offermatch.runtime.workers import LOCAL, Workers
from offermatch.store.building import Builder
from offermatch.store.catalog import Catalog
from offermatch.store.directory import MANIFEST, verify
from offermatch.store.model import Model
from offermatch.training.catalogs import TrainingCatalog
from offermatch.training.config import MULTILINGUAL_MODEL, TrainingConfig
from offermatch.training.marked import MarkedPair
from offermatch.training.ranker.dictionary import with_dictionary
from offermatch.training.ranker.fitting import fit_ranker
from offermatch.training.ranker.pair_fitting import fit_classifier
from offermatch.training.ranker.ranking_data import LabelledCatalog
from offermatch.training.splits import encoder_sample, validation_split
from offermatch.training.summary import summary
from offermatch.training.synthetic import validation_offers


@dataclass(frozen=True)
class Run:
    config: TrainingConfig
    checkpoints: str | os.PathLike[str] | None
    show: bool
    glossary: Glossary = USUAL
    workers: Workers = LOCAL


def fit(
    stored: TrainingCatalog,
    labelled: Sequence[ConfirmedOffer],
    marked: Sequence[MarkedPair],
    run: Run,
    reviewed: Container[ConfirmedOffer] = (),
    judged: Container[ConfirmedOffer] = (),
) -> Model:
    """In `labelled`, an empty product id says that the offer is not in the catalog.

    People gave the `reviewed`, and a judge the `judged`.
    """
    config, show = run.config, run.show
    confirmed = [match for match in labelled if match.product_id]
    training, validation = validation_split(confirmed, config)
    folder, store = stored.folder, stored.store
    (folder / "encoder").mkdir()
    store.add_first_matches(labelled)
    named = [*(match.product_id for match in confirmed), *(one.id for pair in marked for one in pair[:2])]
    held = stored.sample(named, config)
    products, rows = list(held.values()), {product.id: row for row, product in held.items()}

    if config.multilingual:  # this comes first, so that a wrong name costs no training
        step("multilingual", show, lambda: _multilingual(products, config, folder))
    settings = _encoder(products, training, validation, marked, run, folder)
    encoder = Encoder(folder / "encoder")
    builder = Builder(encoder, run.glossary, config.shards, run.workers)
    indexes = builder.build(store.database, training, show)
    vectors = indexes.vectors
    catalog = LabelledCatalog(indexes.ngrams, rows, labelled, (run.glossary,), indexes.meanings)
    glossary, catalog = with_dictionary(catalog, held)
    # The held-out part gets its share of the absent offers and no more, or it would teach that most are absent.
    absent = [match for match in labelled if not match.product_id]
    random.Random(config.seed).shuffle(absent)
    share = round(len(absent) * len(validation) / max(len(confirmed), 1))
    seen, unseen = training + absent[share:], validation + absent[:share]
    ranker, held_out, expected = fit_ranker(catalog, encoder, vectors, seen, unseen, config, show, reviewed, judged)
    absent_share = _absent_share([match for match in labelled if match not in reviewed and match not in judged])
    cosine_thresholds = _cosine_thresholds(rows, validation_offers(products, validation, config.seed), encoder, vectors)
    classifier = fit_classifier(products, training, validation, marked, encoder, config, show, run.glossary)

    if show:
        learned_marks = len(marked) if classifier.scorer.is_adapted or classifier.uses_encoder else 0
        given, by_judge = sum(one not in judged for one in confirmed), sum(one in judged for one in labelled)
        logging.getLogger("offermatch").info(
            "%s", summary(store.product_count(), given, by_judge, learned_marks, expected)
        )
    about = {"asked": asdict(config), "settings": settings, "expected": expected, "last_decision": len(labelled)}
    about |= {"absent_share": absent_share, "release": version("offermatch")}
    about["trained_at"] = datetime.now(UTC).isoformat(timespec="seconds")
    live = Catalog(store, replace(builder, glossary=glossary), indexes)
    return Model(folder, live, ranker, classifier, held_out, cosine_thresholds, about, stored.scratch)


def _absent_share(matches: Sequence[ConfirmedOffer]) -> float:
    return round(min(max(sum(not match.product_id for match in matches) / max(len(matches), 1), USUAL_ABSENT), 0.95), 2)


def _fingerprint(*parts: object) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(repr(part).encode())
    return digest.hexdigest()[:16]


def check_folders(config: TrainingConfig) -> None:
    """They are first used after the catalog has been read or the encoder trained, which is too late for an error."""
    if config.teacher:
        verify(Path(config.teacher))
    if config.general_ranker:
        _check_general_ranker(config.general_ranker)


def _check_general_ranker(folder: str) -> None:
    for name in GENERAL_TREES:
        problem = f"general_ranker is {folder!r}, but its {name}.txt"
        remedy = "Name a folder of general trees built with this version, or leave the setting out."
        try:
            Scorer.untrained(name, folder)
        except OSError as error:
            raise InputError(f"{problem} cannot be read: {error.strerror}. {remedy}") from error
        except ValueError as error:
            raise InputError(f"{problem} holds no trees that can be run: {error}. {remedy}") from error


def _multilingual(products: Sequence[Product], config: TrainingConfig, folder: Path) -> None:
    from offermatch.training.multilingual import export_pretrained, fit_whitening

    own = folder / "encoder" / MULTILINGUAL
    export_pretrained(config.multilingual if isinstance(config.multilingual, str) else MULTILINGUAL_MODEL, own)
    fit_whitening(own, products)


def _encoder(
    products: Sequence[Product],
    training: Sequence[ConfirmedOffer],
    validation: Sequence[ConfirmedOffer],
    marked: Sequence[MarkedPair],
    run: Run,
    folder: Path,
) -> dict[str, Any]:
    """Writes the encoder and its log into `folder`, and returns the settings used."""
    # Torch takes seconds to import, so bad input is reported first.
    from offermatch.training.encoder_training import sized, train_encoder
    from offermatch.training.export import export_encoder

    same = [(pair.first, pair.second) for pair in marked if pair.same and not pair.held_out]
    training = [*training, *(ConfirmedOffer(as_offer(one), other.id) for one, other in same)]
    sample = encoder_sample(products, [*validation, *training], run.config)
    rows = {product.id: row for row, product in enumerate(sample)}
    training, validation = ([match for match in part if match.product_id in rows] for part in (training, validation))
    duplicates = [(rows[one.id], rows[other.id]) for one, other in same if one.id in rows and other.id in rows]
    config, saved = sized(run.config, len(sample), len(training)), None
    if run.checkpoints is not None:
        teacher = config.teacher and (Path(config.teacher) / MANIFEST).read_bytes()
        saved = Path(run.checkpoints) / _fingerprint(config, teacher, *sample, *training, *validation)
        try:
            saved.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=saved).close()  # an earlier run's folder may have become read-only
        except OSError as error:
            raise InputError(
                f"{run.checkpoints} cannot be written: {error.strerror}. Choose another folder."
            ) from error
    network, log = train_encoder(sample, training, validation, config, saved, run.show, duplicates)
    export_encoder(network, folder / "encoder")
    (folder / "training-log.jsonl").write_text("".join(json.dumps(entry) + "\n" for entry in log))
    return asdict(config)


def _cosine_thresholds(
    row_of: Mapping[str, int], validation: Sequence[ConfirmedOffer], encoder: Encoder, index: Vectors
) -> CosineThresholds:
    """Each offer counts a second time with its product hidden, as an offer that is not in the catalog."""
    answers = []
    vectors = encoder.encode([match.offer for match in validation])
    for match, vector, rows in zip(validation, vectors, index.search(vectors, 2), strict=True):
        cosines = index.vectors(np.array(rows)) @ vector
        right = [row == row_of[match.product_id] for row in rows]
        answers.append((cosines[0], right[0], 1 - USUAL_ABSENT))
        if not all(right):
            answers.append((cosines[right.index(False)], False, USUAL_ABSENT))
    scores, outcomes, weights = np.array(answers).T
    return CosineThresholds.fit(scores, outcomes, weights, caution=1.0)

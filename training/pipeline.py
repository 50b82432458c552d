"""The stages of training, in order."""

import hashlib
import os
import sys
import tempfile
import weakref
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from lightgbm.basic import LightGBMError

from offermatch.dedup.context import CONTEXT_FEATURES
from offermatch.encoding.encoder import Encoder
from offermatch.engine import Matcher
from offermatch.errors import InputError
from offermatch.facts.profile import parse
from offermatch.formats.reading import as_offer, read_catalog, read_matches
from offermatch.formats.sources import Source, source_name
from offermatch.ranking.evidence import FEATURES
from offermatch.ranking.judge import JUDGE_FEATURES
from offermatch.ranking.scorer import general_trees
from offermatch.ranking.vocabulary import Vocabulary
from offermatch.records import ConfirmedOffer, Product, has_title
from offermatch.retrieval.catalog import Catalog
from offermatch.retrieval.vectors import VectorIndex
from offermatch.store.directory import verify
from offermatch.store.model import Model
from offermatch.thresholds import Thresholds
from offermatch.training.config import TrainingConfig
from offermatch.training.marked import MarkedPair, read_marked_pairs
from offermatch.training.ranker.fitting import fit_ranker
from offermatch.training.ranker.judge_fitting import fit_judge
from offermatch.training.ranker.lists import ABSENT_SHARE
from offermatch.training.splits import validation_split
from offermatch.training.summary import summary
from offermatch.training.synthetic import validation_offers


def train(
    catalog: Source,
    matches: Source | None = None,
    *,
    marks: Source | None = None,
    config: TrainingConfig | None = None,
    checkpoints: str | os.PathLike[str] | None = None,
    progress: bool = True,
) -> Matcher:
    """Learn to match offers to `catalog`. `matches` holds offers with their `product_id`.

    `marks` holds pairs of the catalog's own records, as id_a, id_b and mark ("same" or "different").
    Given a `checkpoints` folder, an interrupted run resumes from it when it is repeated with the same input.
    """
    config = config or TrainingConfig()
    products = read_catalog(catalog)
    labelled = [] if matches is None else read_matches(matches, {product.id for product in products})
    confirmed = [match for match in labelled if match.product_id and has_title(match.offer)]
    if labelled and not confirmed:  # a column that was never filled in would teach that nothing ever matches
        raise InputError(
            f"{source_name(matches, 'matches')} has no row with both a title and a product_id, and an empty "
            "product_id means 'not in the catalog'. Fill in the products, or train without matches."
        )
    if not any(has_title(product) for product in products):
        raise InputError(f"{source_name(catalog, 'catalog')}: every title is empty. Fill in the column 'title'.")
    marked = [] if marks is None else read_marked_pairs(marks, products, config.seed)
    if config.teacher:
        verify(Path(config.teacher))
    if config.general_ranker:
        _check_general_ranker(config.general_ranker)
    training, validation = validation_split(confirmed, config)

    encoder, settings, log = _encoder(products, training, validation, marked, config, checkpoints, progress)
    vectors = VectorIndex.build(encoder.encode_products(products, training))
    cosine_thresholds = _cosine_thresholds(
        products, validation_offers(products, validation, config.seed), encoder, vectors
    )

    profiles = [parse(product) for product in products]
    indexed, vocabulary = Catalog.build(products, confirmed, profiles), Vocabulary.of(profiles)
    del profiles
    unseen = validation + [match for match in labelled if not match.product_id and has_title(match.offer)]
    ranker, thresholds, expected = fit_ranker(indexed, vocabulary, encoder, vectors, training, unseen, config, progress)
    judge = fit_judge(products, training, validation, marked, encoder, config, progress)
    if progress:
        print(summary(len(products), len(confirmed), len(marked), expected), file=sys.stderr)
    about = {"settings": settings, "expected": expected}
    return Matcher(
        Model(indexed, vocabulary, encoder, vectors, ranker, judge, thresholds, cosine_thresholds, about, log)
    )


def _check_general_ranker(folder: str) -> None:
    """The trees are first used after the encoder's training, which is too late to find them unusable."""
    for name, features in (("ranker", FEATURES), ("pairs", JUDGE_FEATURES), ("context", CONTEXT_FEATURES)):
        problem = f"general_ranker is {folder!r}, but its {name}.txt"
        remedy = "Name a folder of general trees built with this version, or leave the setting out."
        try:
            count = general_trees(name, folder).num_feature()
        except OSError as error:
            raise InputError(f"{problem} cannot be read: {error.strerror}. {remedy}") from error
        except (LightGBMError, ValueError) as error:
            raise InputError(f"{problem} holds no trees. {remedy}") from error
        if count != len(features):
            raise InputError(f"{problem} reads {count} features and not {len(features)}. {remedy}")


def _encoder(
    products: Sequence[Product],
    training: Sequence[ConfirmedOffer],
    validation: Sequence[ConfirmedOffer],
    marked: Sequence[MarkedPair],
    config: TrainingConfig,
    checkpoints: str | os.PathLike[str] | None,
    progress: bool,
) -> tuple[Encoder, dict[str, Any], list[dict[str, Any]]]:
    # Torch takes seconds to import, so bad input is reported first.
    from offermatch.training.encoder_training import sized, train_encoder
    from offermatch.training.export import export_encoder

    duplicates = [(pair.first, pair.second) for pair in marked if pair.same and not pair.held_out]
    training = [*training, *(ConfirmedOffer(as_offer(products[one]), products[other].id) for one, other in duplicates)]
    config = sized(config, len(products), len(training))
    run = None
    if checkpoints is not None:
        fingerprint = hashlib.sha256()
        for part in (config, *products, *training, *validation):
            fingerprint.update(repr(part).encode())
        run = Path(checkpoints) / fingerprint.hexdigest()[:16]
        try:
            run.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=run).close()  # an earlier run's folder may have become read-only
        except OSError as error:
            raise InputError(f"{checkpoints} cannot be written: {error.strerror}. Choose another folder.") from error
    network, log = train_encoder(products, training, validation, config, run, progress, duplicates)
    scratch = tempfile.TemporaryDirectory(prefix="offermatch-")
    export_encoder(network, Path(scratch.name))
    encoder = Encoder(Path(scratch.name))
    weakref.finalize(encoder, scratch.cleanup)
    return encoder, asdict(config), log


def _cosine_thresholds(
    products: Sequence[Product], validation: Sequence[ConfirmedOffer], encoder: Encoder, index: VectorIndex
) -> Thresholds:
    """Each offer counts a second time with its product hidden, as an offer that is not in the catalog."""
    answers = []
    vectors = encoder.encode([match.offer for match in validation])
    for match, vector, rows in zip(validation, vectors, index.search(vectors, 2), strict=True):
        cosines = index.vectors[rows] @ vector
        right = [products[row].id == match.product_id for row in rows]
        answers.append((cosines[0], right[0], 1 - ABSENT_SHARE))
        if not all(right):
            answers.append((cosines[right.index(False)], False, ABSENT_SHARE))
    scores, outcomes, weights = np.array(answers).T
    return Thresholds.fit(scores, outcomes, weights, caution=1.0)

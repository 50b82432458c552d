"""`train`: checking the input, and choosing between a first training and a retraining."""

import os
from collections.abc import Callable, Container
from pathlib import Path

from offermatch.core.errors import InputError
from offermatch.core.records import ConfirmedOffer, has_title
from offermatch.engine import Matcher, model_of
from offermatch.facts.glossary import Glossary
from offermatch.io.reading import each_product, read_matches
from offermatch.io.sources import Source, source_name
from offermatch.runtime.workers import LOCAL, Workers
from offermatch.training.catalogs import TrainingCatalog
from offermatch.training.config import TrainingConfig
from offermatch.training.glossary_file import read_glossary
from offermatch.training.marked import read_marked_pairs
from offermatch.training.pipeline import Run, check_folders, fit
from offermatch.training.retraining import inherited_config, retrain


def train(
    catalog: Source | Matcher,
    matches: Source | None = None,
    *,
    marks: Source | None = None,
    glossary: Source | None = None,
    config: TrainingConfig | None = None,
    checkpoints: str | os.PathLike[str] | None = None,
    progress: bool = True,
) -> Matcher:
    """Learn to match offers to `catalog`. `matches` holds offers with their `product_id`.

    Given a Matcher or a model directory, it trains a new one on that model's catalog and decisions as they stand.
    `marks` holds pairs of the catalog's own records, as id_a, id_b and mark ("same" or "different").
    `glossary` says which words are the "same" and which "different", as word, relation and other.
    Given a `checkpoints` folder, an interrupted run resumes from it when it is repeated with the same input.
    """
    return train_with(LOCAL, catalog, matches, marks, glossary, config, checkpoints, progress)


def train_with(
    workers: Workers,
    catalog: Source | Matcher,
    matches: Source | None,
    marks: Source | None,
    glossary: Source | None,
    config: TrainingConfig | None,
    checkpoints: str | os.PathLike[str] | None,
    progress: bool,
) -> Matcher:
    """The `workers` build the shards. A cluster's folder holds the model, so save it before the cluster is left."""
    if isinstance(catalog, str | os.PathLike) and Path(catalog).is_dir():
        catalog = Matcher.load(catalog)
    old = model_of(catalog) if isinstance(catalog, Matcher) else None
    products = model_of(catalog).catalog.store if isinstance(catalog, Matcher) else each_product(catalog)
    config = config or (inherited_config(old) if old else TrainingConfig())
    check_folders(config)
    stored = TrainingCatalog(products, workers.folder)
    labelled = [] if matches is None else _labelled(matches, stored.store, old.catalog.store.resolved if old else str)
    marked = [] if marks is None else read_marked_pairs(marks, stored.store, config.seed)
    inherited = old.catalog.glossary.entries if old else ()
    entries = inherited if glossary is None else read_glossary(glossary)
    run = Run(config, checkpoints, progress, Glossary(entries, ignore_condition=config.ignore_condition), workers)
    return Matcher(retrain(old, stored, labelled, marked, run) if old else fit(stored, labelled, marked, run))


def _labelled(matches: Source, product_ids: Container[str], resolved: Callable[[str], str]) -> list[ConfirmedOffer]:
    rows = read_matches(matches, product_ids, resolved)
    labelled = [match for match in rows if has_title(match.offer)]
    if rows and not any(match.product_id for match in labelled):  # that would teach that nothing ever matches
        raise InputError(
            f"{source_name(matches, 'matches')} has no row with both a title and a product_id, and an empty "
            "product_id means 'not in the catalog'. Fill in the products, or train without matches."
        )
    return labelled

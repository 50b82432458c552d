"""A new model from an old one's catalog and decisions, and how the two compare."""

import logging
import random
import secrets
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields, replace
from typing import Any

from offermatch.core.labels import text_key
from offermatch.core.records import ConfirmedOffer
from offermatch.jobs.feeds.stored import StoredFeeds
from offermatch.model.calibration.odds import USUAL_ABSENT
from offermatch.runtime.progress import step
from offermatch.store.catalog import Catalog
from offermatch.store.directory import EARLIER
from offermatch.store.model import Model
from offermatch.store.succession import Inheritance, Retraining, copy_earlier
from offermatch.training.catalogs import TrainingCatalog
from offermatch.training.comparison import comparison, feed_figures, held_out_figures, shortcomings
from offermatch.training.config import TrainingConfig
from offermatch.training.judged import judged_offers
from offermatch.training.marked import MarkedPair
from offermatch.training.pipeline import Run, fit
from offermatch.training.synthetic import synthetic_offers

_HELD_OUT = 0.2  # of the decisions that the old model was not trained on
_FEWEST_HELD_OUT, _MOST_HELD_OUT = 5, 500
_SYNTHETIC = 300
_OF_ONE_MACHINE = ("device", "teacher", "distillation_steps", "general_ranker")


def inherited_config(old: Model) -> TrainingConfig:
    names = {field.name for field in fields(TrainingConfig)}.difference(_OF_ONE_MACHINE)
    return TrainingConfig(**{name: value for name, value in old.training["asked"].items() if name in names})


def retrain(
    old: Model, stored: TrainingCatalog, further: Sequence[ConfirmedOffer], marked: Sequence[MarkedPair], run: Run
) -> Model:
    decided, last, by_people = old.catalog.store.training_labels()
    said, row_of = old.pipeline.labels_of([match.offer for match in further]), old.catalog.row_of
    further = [one for n, one in enumerate(further) if n not in said or row_of(one.product_id) not in said[n].rejected]
    known = {(text_key(offer), product_id) for offer, product_id in decided.values()}
    further = [match for match in further if (text_key(match.offer), match.product_id) not in known]
    decided = {number: one for number, one in decided.items() if not one.product_id or one.product_id in stored.store}
    held_out = _held_out(decided, further, old.training["last_decision"], run.config.seed)
    labelled = [*(match for number, match in decided.items() if number not in held_out), *further]
    texts = {text_key(match.offer) for match in (*decided.values(), *further)}
    judged = [one for one in judged_offers(StoredFeeds.of(old)) if text_key(one.offer) not in texts]
    judged = [one for one in judged if not one.product_id or one.product_id in stored.store]
    labelled += judged
    if not any(match.product_id for match in labelled):  # absent offers alone would teach that nothing ever matches
        labelled = []
    new = fit(stored, labelled, marked, run, {decided[number] for number in by_people & decided.keys()}, set(judged))

    asked = list(held_out.values())
    asked = asked or synthetic_offers(list(stored.sample((), run.config).values()), _SYNTHETIC, run.config.seed + 1)
    absent = old.pipeline.experience().profiles.absent_share("") if held_out else USUAL_ABSENT
    compared: dict[str, Any] = {"offers": len(asked), "made": not held_out}
    with _with_labels_of(new, old, stored) as same_catalog:
        for name, model in (("old", replace(old, catalog=same_catalog)), ("new", new)):
            compared[name] = held_out_figures(model, asked, absent)

    # Copied last, so that it also has what people changed during the training. A save adds what they change later.
    store = old.catalog.store.copy(new.folder / "inherited.sqlite")
    copy_earlier(old.folder, new.folder, store.database)
    earlier = new.folder / EARLIER / secrets.token_hex(6)
    old.write_trained(earlier)
    summary = (
        f"The model of {old.training['trained_at'][:10]} was retrained with {len(labelled):,} matches and answers."
    )
    retraining, copied_at = Retraining(summary, earlier.name, further), store.database.version()
    first = retraining.record(store).start
    builder, is_current = new.catalog.builder, stored.is_copy_of(store) and not new.encoder.pools
    with new.catalog.indexes() as built:
        indexes = builder.with_labels_of(store.database, built) if is_current else builder.build(store.database)
    catalog = Catalog(store, builder, indexes)
    about = {**new.training, "last_decision": last + len(further) * (first == last + 1), "comparison": compared}
    new = replace(new, catalog=catalog, training=about)
    if store.feeds.all():
        compared["feeds"] = step("feeds", run.show, lambda: {"old": feed_figures(old), "new": feed_figures(new)})
    if run.show:
        logging.getLogger("offermatch").info("%s", comparison(compared))
    source, worse = old.catalog.store.database.file.parent, list(shortcomings(compared))
    return replace(new, inheritance=Inheritance(source, copied_at, retraining, store.database.version(), worse))


@contextmanager
def _with_labels_of(new: Model, old: Model, stored: TrainingCatalog) -> Iterator[Catalog]:
    """The old model's catalog, without what was held out. It has the new n-grams and the old vectors, if those fit."""
    glossary = old.catalog.glossary
    builder = replace(new.catalog.builder, encoder=old.encoder, glossary=glossary)
    reads_alike = replace(new.catalog.glossary, dictionary=glossary.dictionary) == glossary
    with old.catalog.indexes() as before, new.catalog.indexes() as built:
        if reads_alike and not old.encoder.pools and stored.is_copy_of(old.catalog.store):
            yield Catalog(stored.store, builder, replace(built, by_encoder=before.by_encoder, encoder=old.encoder))
            return
    yield Catalog(stored.store, builder, builder.build(stored.store.database))


def _held_out(
    decided: Mapping[int, ConfirmedOffer], further: Sequence[ConfirmedOffer], last_learned: int, seed: int
) -> dict[int, ConfirmedOffer]:
    texts = Counter(text_key(match.offer) for match in (*decided.values(), *further))
    fresh = [n for n, match in decided.items() if n > last_learned and texts[text_key(match.offer)] == 1]
    count = min(int(_HELD_OUT * len(fresh)), _MOST_HELD_OUT)
    return {n: decided[n] for n in random.Random(seed).sample(fresh, count)} if count >= _FEWEST_HELD_OUT else {}

"""From products and confirmed offers to a trained encoder."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset, Features, List, Value

from offermatch.errors import InputError
from offermatch.records import ConfirmedOffer, Product, text_of
from offermatch.training.config import TrainingConfig
from offermatch.training.encoders.ecombert import EComBert
from offermatch.training.loop import Stage, run_stage
from offermatch.training.pretraining import pretraining_stage
from offermatch.training.synthetic import OfferMaker, validation_offers
from offermatch.training.triplets import TripletTask

_COLUMNS = Features(tokens=List(Value("int32")), product=Value("int64"))


def sized(config: TrainingConfig, products: int, matches: int) -> TrainingConfig:
    """The configuration with its open settings filled in for this much data."""
    steps = min(max(round(12 * math.sqrt(matches + products / 4)), matches // 9), 3_000)
    defaults: dict[str, Any] = {
        "device": "cuda" if torch.cuda.is_available() else "cpu",
        "steps": steps // 4 if config.base else steps,
        "pretraining_steps": 0 if config.base else (steps if config.steps is None else config.steps) // 10,
        "learning_rate": 1e-4 if config.base else 2e-3,
        "synthetic_share": max(0.3, products / (products + 2 * matches)),
    }
    config = replace(config, **{name: value for name, value in defaults.items() if getattr(config, name) is None})
    try:
        torch.zeros(1, device=config.device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"The device '{config.device}' is not available here. Use 'cpu' or leave it out.") from error
    return config


def train_encoder(
    products: Sequence[Product],
    training: Sequence[ConfirmedOffer],
    validation: Sequence[ConfirmedOffer],
    config: TrainingConfig,
    checkpoints: Path | None = None,
    show: bool = False,
) -> tuple[EComBert, list[dict[str, Any]]]:
    """The best encoder on the validation offers, and the log. `config` has been `sized`."""
    texts = [text_of(record) for record in (*products, *(match.offer for match in training))]
    encoder = EComBert.create(texts, config).to(config.device)
    rows = {product.id: row for row, product in enumerate(products)}

    def dataset(matches: Sequence[ConfirmedOffer]) -> Dataset:
        tokens = encoder.tokenize([text_of(match.offer) for match in matches])
        return Dataset.from_dict({"tokens": tokens, "product": [rows[match.product_id] for match in matches]}, _COLUMNS)

    corpus = Dataset.from_dict({"tokens": encoder.tokenize(texts)})
    pretraining = pretraining_stage(encoder, corpus, config.pretraining_steps or 0, config)
    log = run_stage(pretraining, config, checkpoints, show)

    maker = OfferMaker(products, training)
    validation = validation_offers(products, validation, config.seed)
    task = TripletTask(encoder, products, dataset(training), dataset(validation), maker, config)
    # Checkpoints fall where the miner re-embeds, so that it has no state to save.
    stage = Stage(
        "triplets",
        encoder,
        config.steps or 0,
        config.learning_rate or 0,
        task.step,
        config.reembed_every,
        task.validate,
    )
    log += run_stage(stage, config, checkpoints, show)
    return encoder.cpu(), log

"""From products and confirmed offers to a trained encoder."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset

from offermatch.core.errors import InputError
from offermatch.core.records import ConfirmedOffer, Product
from offermatch.training.config import TrainingConfig
from offermatch.training.contrastive import contrastive_stage
from offermatch.training.denoising import denoising_stage
from offermatch.training.distillation import distillation_stage, load_teacher
from offermatch.training.encoders import NETWORKS
from offermatch.training.encoders.dae import DenoisingAutoencoder
from offermatch.training.encoders.ecombert import EComBert
from offermatch.training.encoders.network import Network
from offermatch.training.examples import Examples
from offermatch.training.loop import Stage, run_stage
from offermatch.training.pretraining import pretraining_stage


def sized(config: TrainingConfig, products: int, matches: int) -> TrainingConfig:
    """The configuration with its open settings filled in for this encoder and this much data."""
    steps = min(max(round(12 * math.sqrt(matches + products / 4)), matches // 9), 3_000)
    asked = steps if config.steps is None else config.steps
    is_bert = config.encoder == "ecombert"
    defaults: dict[str, Any] = {
        **NETWORKS[config.encoder].defaults,
        "device": "cuda" if torch.cuda.is_available() else "cpu",
        "steps": steps,
        "pretraining_steps": asked // 10 if is_bert and not (config.base or config.teacher) else 0,
        "distillation_steps": asked if config.teacher else 0,
        "synthetic_share": max(0.3, products / (products + 2 * matches)),
    }
    if is_bert and config.base:
        defaults |= {"steps": steps // 4, "learning_rate": 1e-4}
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
    duplicates: Sequence[tuple[int, int]] = (),
) -> tuple[Network, list[dict[str, Any]]]:
    """The best encoder on the validation offers, and the log. `config` has been `sized`."""
    torch.manual_seed(config.seed)
    corpus = [*products, *(match.offer for match in training)]
    network = NETWORKS[config.encoder].create(corpus, config).to(config.device)
    examples, log = Examples(network, products, training, validation), []
    for stage in _stages(examples, duplicates):
        log += run_stage(stage, config, checkpoints, show)
        examples.forget_embedding()
    return network.cpu(), log


def _stages(examples: Examples, duplicates: Sequence[tuple[int, int]]) -> Iterator[Stage]:
    network, config = examples.network, examples.network.config
    if isinstance(network, EComBert):
        corpus = Dataset.from_dict({"tokens": examples.catalog + examples.offers[:]["tokens"]})
        yield pretraining_stage(network, corpus, config.pretraining_steps or 0, config)
    if config.teacher:
        yield distillation_stage(load_teacher(config.teacher), examples)
    if isinstance(network, DenoisingAutoencoder):
        yield denoising_stage(network, examples)
    else:
        yield contrastive_stage(examples, duplicates)

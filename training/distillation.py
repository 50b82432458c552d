"""A small encoder learns to give the vectors of a larger one."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from offermatch.model.encoding.encoder import Encoder
from offermatch.store.directory import verify
from offermatch.training.examples import Examples
from offermatch.training.loop import Stage


def load_teacher(model: str) -> Encoder:
    verify(Path(model))
    return Encoder(Path(model) / "encoder")


def distillation_stage(teacher: Encoder, examples: Examples) -> Stage:
    """The student's vectors may be of any size, so it copies the teacher's cosines within each batch."""
    network, config = examples.network, examples.network.config
    catalog = torch.from_numpy(teacher.encode(examples.products)).to(network.device)

    def step(_: int, rng: np.random.Generator) -> tuple[Tensor, dict[str, float]]:
        sample = examples.sample(rng)
        examples.forget_embedding()
        offers = torch.from_numpy(teacher.encode(sample.offers)).to(network.device)
        # Each offer's two nearest products, so that the fine distinctions are among the cosines.
        rows = (offers @ catalog.T).topk(min(2, len(catalog))).indices.T.flatten()
        taught = torch.cat([offers, catalog[rows]])
        learned = network(sample.tokens + examples.tokens(rows.cpu().numpy()))
        wanted, given = (vectors[: len(offers)] @ vectors[len(offers) :].T / 0.1 for vectors in (taught, learned))
        return functional.kl_div(given.log_softmax(1), wanted.softmax(1), reduction="batchmean"), {}

    steps, rate = config.distillation_steps or 0, config.learning_rate or 0
    return Stage("distillation", network, steps, rate, step, config.validate_every, examples.validate)

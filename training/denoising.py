"""The autoencoder's stage. Offers serve as text only: their products are not used."""

import numpy as np
import torch
from torch import Tensor

from offermatch.training.encoders.dae import DenoisingAutoencoder
from offermatch.training.examples import Examples
from offermatch.training.loop import Stage


def denoising_stage(network: DenoisingAutoencoder, examples: Examples) -> Stage:
    config = network.config
    tokens = examples.catalog + examples.offers[:]["tokens"]
    names = [record.category.casefold() for record in (*examples.products, *(one.offer for one in examples.training))]
    numbers = {name: number for number, name in enumerate(sorted(set(names) - {""}))}
    categories = torch.tensor([numbers.get(name, -1) for name in names], device=network.device)

    def step(_: int, rng: np.random.Generator) -> tuple[Tensor, dict[str, float]]:
        rows = rng.integers(len(tokens), size=config.batch_size).tolist()
        reconstruction, triplets = network.denoising_losses([tokens[row] for row in rows], categories[rows])
        figures = {"reconstruction": reconstruction.item(), "category": triplets.item()}
        return reconstruction + config.category_weight * triplets, figures

    # No validation: the checkpoint that matches best is not the one that has learned its own task best.
    return Stage("denoising", network, config.steps or 0, config.learning_rate or 0, step, config.validate_every)

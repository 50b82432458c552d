"""The stage that draws offers to their products, and away from wrong ones."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from offermatch.training.examples import Examples
from offermatch.training.loop import Stage
from offermatch.training.losses import Contrast, mined_losses
from offermatch.training.mining import NO_NEGATIVE, Batch, Groups, create_miner


def contrastive_stage(examples: Examples, duplicates: Sequence[tuple[int, int]]) -> Stage:
    """`duplicates` are pairs of catalog rows that are known to be one product."""
    network, config = examples.network, examples.network.config
    groups = Groups.of([product.category for product in examples.products], examples.catalog, duplicates)
    miner = create_miner(config.mining or "category-hard", groups, examples.embed_catalog, config.reembed_every)

    def step(number: int, rng: np.random.Generator) -> tuple[Tensor, dict[str, float]]:
        sample = examples.sample(rng)
        right = sample.right
        offers, right_vectors = network(sample.tokens + examples.tokens(right)).split(len(right))
        right_vectors = examples.pooled(right_vectors, right, sample, rng)
        wrong = miner.wrong_products(Batch(offers, right_vectors, right), number, rng)
        examples.forget_embedding()
        wrong_vectors = examples.pooled(network(examples.tokens(wrong), chunk=32), wrong, sample, rng)
        masks = wrong != NO_NEGATIVE, groups.text[right, None] != groups.text[np.concatenate([right, wrong])]
        products = torch.cat([right_vectors, wrong_vectors])
        contrast = Contrast(offers, products, *(torch.from_numpy(mask).to(offers.device) for mask in masks))
        figures = {}
        if config.margin:
            figures["active_triplets"] = (mined_losses(contrast, config.margin) > 0).float().mean().item()
        return network.loss(contrast), figures

    name = "triplets" if config.margin else "softmax"
    # Checkpoints fall where the miner re-embeds, so that it has no state to save.
    return Stage(
        name, network, config.steps or 0, config.learning_rate or 0, step, config.reembed_every, examples.validate
    )

"""Losses over batches of vectors."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional


class Contrast(NamedTuple):
    """A batch of n offers, as unit vectors."""

    offers: Tensor
    products: Tensor  # each offer's right product, then the wrong one that was mined for each
    mined: Tensor  # for each offer, whether any wrong product was found
    wrong: Tensor  # n by 2n: which of the products are wrong for each offer


def triplet_losses(offers: Tensor, right: Tensor, wrong: Tensor, margin: float) -> Tensor:
    """max(0, margin + d(offer, right) - d(offer, wrong)) for each row, with cosine distance d."""
    gap = functional.cosine_similarity(offers, wrong) - functional.cosine_similarity(offers, right)
    return functional.relu(margin + gap)


def mined_losses(contrast: Contrast, margin: float) -> Tensor:
    right, wrong = contrast.products.chunk(2)
    return triplet_losses(contrast.offers, right, wrong, margin) * contrast.mined


def in_batch_losses(contrast: Contrast, margin: float) -> Tensor:
    """A second triplet for free, with the closest product that was mined for, or belongs to, another offer."""
    offers, products, _, wrong = contrast
    cosines = (offers @ products.T).detach()
    # Its own mined product has a triplet already, also where another offer brought it into the batch.
    allowed = wrong & ((products[len(offers) :] @ products.T).detach() < 1 - 1e-6)
    closest = cosines.masked_fill(~allowed, -torch.inf).argmax(1)
    return triplet_losses(offers, products[: len(offers)], products[closest], margin) * allowed.any(1)


def softmax_loss(contrast: Contrast, temperature: float) -> Tensor:
    """Cross-entropy over each offer's right product and all the wrong ones of the batch."""
    scores = contrast.offers @ contrast.products.T / temperature
    right = scores.diagonal()
    logits = torch.column_stack([right, scores.masked_fill(~contrast.wrong, -torch.inf)])
    return (logits.logsumexp(1) - right).mean()


def margin_ranking_loss(contrast: Contrast, margin: float) -> Tensor:
    """For each offer, the mean hinge over the wrong products that come within the margin."""
    cosines = contrast.offers @ contrast.products.T
    hinges = functional.relu(margin + cosines - cosines.diagonal()[:, None]) * contrast.wrong
    return (hinges.sum(1) / (hinges > 0).sum(1).clamp(min=1)).mean()


def category_losses(vectors: Tensor, categories: Tensor) -> Tensor:
    """log(1 + exp(h1·h3 - h1·h2)) for every triplet in which h2 shares h1's category and h3 does not."""
    known = (categories >= 0)[:, None] & (categories >= 0)
    same = known & (categories[:, None] == categories)
    others = same & ~torch.eye(len(vectors), dtype=torch.bool, device=vectors.device)
    products = vectors @ vectors.T
    gaps = products[:, None, :] - products[:, :, None]
    return functional.softplus(gaps[others[:, :, None] & (known & ~same)[:, None, :]])

"""Losses over batches of vectors."""

from torch import Tensor
from torch.nn import functional


def triplet_losses(offers: Tensor, right: Tensor, wrong: Tensor, margin: float) -> Tensor:
    """max(0, margin + d(offer, right) - d(offer, wrong)) for each row, with cosine distance d."""
    gap = functional.cosine_similarity(offers, wrong) - functional.cosine_similarity(offers, right)
    return functional.relu(margin + gap)

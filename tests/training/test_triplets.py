"""The loss and the miners, against plain loops."""

import math

import numpy as np
import pytest
import torch
from torch.nn import functional

from offermatch.training.losses import triplet_losses
from offermatch.training.mining import NO_NEGATIVE, Batch, Groups, create_miner

# For each product its category, and a number that stands for its text.
CATALOGS = {
    "categories": ("aaaabbbbcccc", range(12)),
    "no category column": ([""] * 8, range(8)),
    "a category of one": ("aaaabbbc", range(8)),
    "products with one text": ("aaaaabbb", [0, 0, 0, 1, 2, 0, 3, 4]),
    "a category with one text": ("aabbb", [0, 0, 1, 2, 3]),
    "no valid negative": ("aab", [0, 0, 0]),
    "one product": ("a", [0]),
}


def cosine(one, other):
    one, other = one.tolist(), other.tolist()
    return sum(a * b for a, b in zip(one, other, strict=True)) / math.hypot(*one) / math.hypot(*other)


class Scene:
    """A catalog and a batch with two offers for each product. The vectors span 5 of their 8 dimensions."""

    def __init__(self, categories, texts):
        torch.manual_seed(0)
        self.categories, self.texts = list(categories), list(texts)
        self.basis = torch.linalg.qr(torch.randn(8, 5)).Q
        self.vectors = functional.normalize(torch.randn(len(self.texts), 5))[self.texts] @ self.basis.T
        self.right = np.tile(np.arange(len(self.texts)), 2)
        self.offers = functional.normalize(self.vectors[self.right] + 0.3 * torch.randn(len(self.right), 8))
        self.embeddings = 0

    def embed_catalog(self):
        self.embeddings += 1
        return self.vectors @ self.basis, self.basis

    def miner(self, name, reembed_every=100):
        groups = Groups.of(self.categories, [[1, text] for text in self.texts])
        return create_miner(name, groups, self.embed_catalog, reembed_every)

    def mine(self, miner, step=0):
        batch = Batch(self.offers, self.vectors[self.right], self.right)
        return miner.wrong_products(batch, step, np.random.default_rng(step)).tolist()

    def negatives(self, right):
        others = [row for row, text in enumerate(self.texts) if text != self.texts[right]]
        return [row for row in others if self.categories[row] == self.categories[right]] or others

    def assert_closest(self, found, choices):
        for offer, row, allowed in zip(self.offers, found, choices, strict=True):
            assert row in (allowed or [NO_NEGATIVE])
            if allowed:
                best = max(cosine(offer, self.vectors[other]) for other in allowed)
                assert cosine(offer, self.vectors[row]) == pytest.approx(best, abs=1e-6)


@pytest.fixture(params=CATALOGS)
def scene(request):
    return Scene(*CATALOGS[request.param])


@pytest.mark.parametrize("margin", [0.05, 0.2, 0.5])
def test_the_loss_is_the_papers_formula(margin):
    torch.manual_seed(0)
    offers, right, wrong = 3 * torch.randn(3, 40, 6)
    expected = [
        max(0, margin + (1 - cosine(offer, good)) - (1 - cosine(offer, bad)))
        for offer, good, bad in zip(offers, right, wrong, strict=True)
    ]
    assert min(expected) == 0 < max(expected)
    assert triplet_losses(offers, right, wrong, margin).tolist() == pytest.approx(expected, abs=1e-6)


def test_only_an_active_triplet_has_a_gradient():
    offers = torch.tensor([[1.0, 0.0], [0.0, 1.0]], requires_grad=True)
    triplet_losses(offers, torch.tensor([[1.0, 0.0]] * 2), torch.tensor([[0.0, 1.0]] * 2), 0.2).sum().backward()
    assert offers.grad.any(1).tolist() == [False, True]


def test_category_random_draws_every_negative_and_nothing_else(scene):
    miner = scene.miner("category-random")
    draws = zip(*(scene.mine(miner, step) for step in range(100)), strict=True)
    for right, drawn in zip(scene.right, draws, strict=True):
        assert set(drawn) == set(scene.negatives(right) or [NO_NEGATIVE])


@pytest.mark.parametrize("size", [1, 3, 100])
def test_batch_hard_takes_the_closest_other_product_of_the_batch(scene, size):
    scene.right, scene.offers = scene.right[::-1][:size].copy(), scene.offers.flip(0)[:size]
    choices = [[row for row in scene.right if scene.texts[row] != scene.texts[right]] for right in scene.right]
    scene.assert_closest(scene.mine(scene.miner("batch-hard")), choices)


@pytest.mark.parametrize("size", [1, 100])
def test_category_hard_takes_the_closest_negative_of_the_whole_catalog(scene, size):
    scene.right, scene.offers = scene.right[:size], scene.offers[:size]
    scene.assert_closest(scene.mine(scene.miner("category-hard")), [scene.negatives(right) for right in scene.right])


def test_category_hard_sees_new_vectors_only_when_it_reembeds():
    scene = Scene(*CATALOGS["categories"])
    miner = scene.miner("category-hard", reembed_every=3)
    first = scene.mine(miner, 0)
    scene.vectors = -scene.vectors
    assert scene.mine(miner, 1) == scene.mine(miner, 2) == first
    assert scene.embeddings == 1
    scene.assert_closest(scene.mine(miner, 3), [scene.negatives(right) for right in scene.right])
    assert scene.embeddings == 2

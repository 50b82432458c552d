"""Each loss against plain loops. The paper's triplet loss is in test_triplets.py."""

import math
from itertools import permutations
from statistics import fmean

import pytest
import torch
from torch.nn import functional

from offermatch import Product
from offermatch.model.encoding.inputs import PADDING
from offermatch.training.encoders.dae import DenoisingAutoencoder
from offermatch.training.losses import (
    Contrast,
    category_losses,
    in_batch_losses,
    margin_ranking_loss,
    mined_losses,
    softmax_loss,
)
from tests.support import small_config

MARGIN = 0.3
# The catalog rows that are right for each offer, and those mined for each; -1 where none was found.
BATCHES = {
    "all different": ([0, 1, 2, 3], [4, 5, 6, 7]),
    "products repeat": ([0, 0, 1, 2, 3], [1, 4, 4, 0, 2]),
    "one offer": ([0], [1]),
    "no wrong product": ([7, 7], [-1, -1]),
}


def dot(one, other):
    return sum(a * b for a, b in zip(one.tolist(), other.tolist(), strict=True))


class Batch:
    def __init__(self, right, mined):
        torch.manual_seed(0)
        self.right, self.mined = right, mined
        self.catalog = functional.normalize(torch.randn(8, 3))
        self.offers = functional.normalize(self.catalog[right] + 0.6 * torch.randn(len(right), 3)).requires_grad_()
        self.rows = [row % 8 for row in right + mined]
        wrong = torch.tensor(right)[:, None] != torch.tensor(self.rows)
        self.contrast = Contrast(self.offers, self.catalog[self.rows], torch.tensor(mined) >= 0, wrong)

    def gaps(self):
        """For each offer, its wrong products' rows, and by how much each is closer than the right one."""
        for offer, right in zip(self.offers, self.right, strict=True):
            own = dot(offer, self.catalog[right])
            yield [(row, dot(offer, self.catalog[row]) - own) for row in self.rows if row != right]


@pytest.fixture(params=BATCHES)
def batch(request):
    return Batch(*BATCHES[request.param])


def test_the_mined_triplet_counts_only_where_one_was_found(batch):
    expected = [
        max(0, MARGIN + dict(gaps)[mined]) if mined >= 0 else 0
        for gaps, mined in zip(batch.gaps(), batch.mined, strict=True)
    ]
    assert mined_losses(batch.contrast, MARGIN).tolist() == pytest.approx(expected, abs=1e-6)


def test_the_second_triplet_takes_the_closest_wrong_product_but_the_mined_one(batch):
    expected = [
        max([0, *(MARGIN + gap for row, gap in gaps if row != mined)])
        for gaps, mined in zip(batch.gaps(), batch.mined, strict=True)
    ]
    assert in_batch_losses(batch.contrast, MARGIN).tolist() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("temperature", [0.05, 1])
def test_softmax_is_over_the_right_product_and_the_wrong_ones(batch, temperature):
    expected = fmean(math.log(1 + sum(math.exp(gap / temperature) for _, gap in gaps)) for gaps in batch.gaps())
    assert softmax_loss(batch.contrast, temperature).item() == pytest.approx(expected, abs=1e-5)


def test_margin_ranking_is_the_mean_hinge_within_the_margin(batch):
    expected = fmean(fmean([MARGIN + gap for _, gap in gaps if gap > -MARGIN] or [0]) for gaps in batch.gaps())
    assert margin_ranking_loss(batch.contrast, MARGIN).item() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("loss", [mined_losses, in_batch_losses, softmax_loss, margin_ranking_loss])
def test_gradients_are_finite_and_come_only_with_a_loss(batch, loss):
    total = loss(batch.contrast, MARGIN).sum()
    total.backward()
    assert batch.offers.grad.isfinite().all()
    assert bool(batch.offers.grad.abs().max() > 1e-6) == bool(total > 0)


def category_loop(vectors, categories):
    known = [(vector, category) for vector, category in zip(vectors, categories, strict=True) if category >= 0]
    return [
        math.log(1 + math.exp(dot(first, third) - dot(first, second)))
        for (first, one), (second, two), (third, three) in permutations(known, 3)
        if one == two != three
    ]


@pytest.mark.parametrize("categories", [[0, 0, 1, 1, 1, 2], [0, -1, 0, -1, 1], [0, 0, 0], [0, 1, 2], [-1] * 3], ids=str)
def test_the_category_loss_takes_every_triplet_of_known_categories(categories):
    torch.manual_seed(0)
    vectors = torch.randn(len(categories), 4)
    losses = category_losses(vectors, torch.tensor(categories))
    assert losses.tolist() == pytest.approx(category_loop(vectors, categories), abs=1e-5)


@pytest.mark.parametrize("noise", [0, 0.5])
def test_the_autoencoder_reconstructs_the_whole_text_from_what_the_noise_left(noise, monkeypatch):
    torch.manual_seed(0)
    products = [Product(title=title) for title in ("red mug red", "big blue tea mug", "lamp", "red desk lamp")]
    network = DenoisingAutoencoder.create(products, small_config(encoder="dae", pretraining_steps=0, noise=noise))
    torch.nn.init.normal_(network.bias)
    tokens, categories, given = network.tokenize(products), [0, 0, 1, 1], []
    vectors = network.vectors
    monkeypatch.setattr(network, "vectors", lambda ids: given.extend(ids.tolist()) or vectors(ids))
    reconstruction, triplets = network.denoising_losses(tokens, torch.tensor(categories))

    kept = [[word for word in row if word != PADDING] for row in given]
    assert (kept == tokens) == (noise == 0)
    words, bias, total = network.words.weight, network.bias, 0
    hidden = [sum((words[word] for word in set(row)), bias).sigmoid() - bias.sigmoid() for row in kept]
    for row, state in zip(tokens, hidden, strict=True):
        for word, vector in enumerate(words):
            chance = 1 / (1 + math.exp(-dot(state, vector) - network.word_bias[word].item()))
            total -= math.log(chance if word in row else 1 - chance)
    assert reconstruction.item() == pytest.approx(total / len(tokens), abs=1e-4)
    assert triplets.item() == pytest.approx(fmean(category_loop(hidden, categories)), abs=1e-5)

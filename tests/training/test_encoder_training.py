import math
from dataclasses import replace

import pytest
import torch
from torch.optim.optimizer import register_optimizer_step_post_hook

from offermatch import InputError, Offer, Product
from offermatch.core.records import ConfirmedOffer
from offermatch.training import TrainingConfig
from offermatch.training.encoder_training import sized, train_encoder
from offermatch.training.loop import Stage, run_stage
from offermatch.training.splits import split_by_product
from tests.support import save_tiny_bert, small_config

MINERS = ["category-random", "batch-hard", "category-hard"]


def fit(products, training, validation=(), checkpoints=None, **changes):
    config = sized(small_config(**changes), len(products), len(training))
    return train_encoder(products, training, validation, config, checkpoints)


def ranks(encoder, products, matches):
    catalog, offers = (
        encoder.embed(encoder.tokenize(records)) for records in (products, [match.offer for match in matches])
    )
    ids = [product.id for product in products]
    cosines = offers @ catalog.T
    right = cosines[range(len(matches)), [ids.index(match.product_id) for match in matches]]
    return 1 + (cosines > right[:, None]).sum(1)


def top1(encoder, products, matches):
    return (ranks(encoder, products, matches) == 1).float().mean().item()


def mrr(encoder, products, matches):
    return (1 / ranks(encoder, products, matches)).mean().item()


def same_weights(one, other):
    weights = other.state_dict()
    return all(torch.equal(tensor, weights[name]) for name, tensor in one.state_dict().items())


def test_training_beats_an_untrained_encoder_on_held_out_offers(products, confirmed):
    training, held_out = split_by_product(confirmed, 50, seed=0)
    untrained, _ = fit(products, training, steps=0, pretraining_steps=0)
    trained, log = fit(products, training, steps=150, batch_size=32, reembed_every=25, validate_every=50)
    assert mrr(trained, products, held_out) > mrr(untrained, products, held_out)
    triplets = [entry for entry in log if entry["stage"] == "triplets"]
    assert triplets[-1]["loss"] < triplets[0]["loss"]
    assert triplets[-1]["active_triplets"] < triplets[0]["active_triplets"]


@pytest.mark.parametrize("mining", MINERS)
def test_each_miner_learns_words_that_only_sellers_use(mining):
    """No offer shares a colour word with its product, and the held-out offers are of an unseen kind of product."""
    colours = {"red": "rot", "blue": "azul", "green": "vert", "black": "nero"}
    kinds = ["kettle", "lamp", "chair", "towel", "mug", "tent"]
    products, matches = [], []
    for kind in kinds:
        for colour, sellers_word in colours.items():
            products.append(Product(id=f"{kind} {colour}", title=f"{kind} {colour}", category=kind))
            matches.append(ConfirmedOffer(Offer(title=f"{kind} {sellers_word}"), products[-1].id))
    training, held_out = matches[:-8], matches[-8:]
    settings = {"mining": mining, "synthetic_share": 0.0, "in_batch_negatives": False, "pretraining_steps": 0}
    untrained, _ = fit(products, training, steps=0, **settings)
    trained, _ = fit(products, training, steps=60, learning_rate=3e-3, validate_every=60, **settings)
    assert top1(untrained, products, held_out) <= 0.5
    assert top1(trained, products, held_out) >= 0.75


def test_pretraining_lowers_its_loss(products, confirmed):
    _, log = fit(products, confirmed, steps=0, pretraining_steps=60, validate_every=20)
    assert {entry["stage"] for entry in log} == {"pretraining"}
    assert log[-1]["loss"] < log[0]["loss"] - 0.2


@pytest.mark.parametrize("mining", MINERS)
@pytest.mark.parametrize("titles", [["red mug"], ["red mug", "Red Mug"], ["red mug", "blue mug", ""]], ids=str)
def test_a_tiny_catalog_without_categories_or_matches_trains(mining, titles):
    products = [Product(id=str(row), title=title) for row, title in enumerate(titles)]
    encoder, log = fit(products, [], mining=mining, steps=2, pretraining_steps=1)
    assert all(math.isfinite(entry["loss"]) for entry in log)
    assert all(weights.isfinite().all() for weights in encoder.parameters())
    if len(titles) < 3:  # no valid negative
        assert log[-1]["loss"] == log[-1]["active_triplets"] == 0


def test_the_seed_decides_the_weights(products, confirmed):
    first, again, other = (fit(products, confirmed, seed=seed, dropout=0.1, steps=4)[0] for seed in (1, 1, 2))
    assert same_weights(first, again)
    assert not same_weights(first, other)


class CountedSteps:
    """Counts optimiser steps, and interrupts after `limit` of them as Ctrl-C would."""

    def __init__(self, limit=None):
        self.count, self.limit = 0, limit

    def __enter__(self):
        self.hook = register_optimizer_step_post_hook(self.step)
        return self

    def __exit__(self, *_):
        self.hook.remove()

    def step(self, *_):
        self.count += 1
        if self.count == self.limit:
            raise KeyboardInterrupt


@pytest.mark.parametrize(("interrupted_at", "kept"), [(6, 4), (15, 12)], ids=["in pretraining", "in triplets"])
def test_a_resumed_run_equals_an_unbroken_one(products, confirmed, tmp_path, interrupted_at, kept):
    settings = {"pretraining_steps": 8, "steps": 12, "dropout": 0.1}
    unbroken, unbroken_log = fit(products, confirmed, **settings)
    with CountedSteps(interrupted_at), pytest.raises(KeyboardInterrupt):
        fit(products, confirmed, checkpoints=tmp_path, **settings)
    with CountedSteps() as steps:
        resumed, log = fit(products, confirmed, checkpoints=tmp_path, **settings)
    assert steps.count == 20 - kept
    assert log == unbroken_log
    assert same_weights(resumed, unbroken)


@pytest.mark.parametrize("resumed", [False, True])
def test_a_stage_ends_with_its_best_weights(tmp_path, resumed):
    """The weight rises by 1 a step, and validation likes it best at 4."""

    def run():
        model = torch.nn.Linear(1, 1, bias=False)
        torch.nn.init.zeros_(model.weight)

        def step(*_):
            return -model.weight.sum(), {}

        def validate():
            return {"score": 1 / (1 + abs(model.weight.item() - 4))}

        config = small_config(schedule="constant", weight_decay=0.0, validate_every=2)
        return model, run_stage(Stage("climb", model, 10, 1.0, step, 2, validate), config, tmp_path, False)

    if resumed:
        with CountedSteps(7), pytest.raises(KeyboardInterrupt):
            run()
    model, log = run()
    assert [entry["step"] for entry in log] == [2, 4, 6, 8, 10]
    assert model.weight.item() == pytest.approx(4, abs=1e-3)


def test_the_encoder_returned_is_the_best_on_validation(products, confirmed):
    """Wrong labels make the encoder worse as it trains, so the last checkpoint is not the best."""
    mislabelled = [
        ConfirmedOffer(match.offer, other.product_id) for match, other in zip(confirmed, confirmed[::-1], strict=True)
    ]
    validation = confirmed * 10  # enough that no synthetic offers are added
    encoder, log = fit(products, mislabelled, validation, synthetic_share=0.0, learning_rate=1e-2)
    scores = [entry["mrr"] for entry in log if "mrr" in entry]
    assert max(scores) > scores[-1] + 0.01
    assert mrr(encoder, products, validation) == pytest.approx(max(scores), abs=1e-3)


def test_a_base_model_brings_its_weights_and_its_tokenizer(products, confirmed, tmp_path):
    base = save_tiny_bert(tmp_path)
    started, _ = fit(products, confirmed, base=str(tmp_path), steps=0, pretraining_steps=0)
    assert same_weights(started.bert, base)
    assert started.tokenize([Offer(title="Fridge")]) == [[2, 5, 3]]
    tuned, _ = fit(products, confirmed, base=str(tmp_path), steps=2, pretraining_steps=2)
    assert not same_weights(tuned.bert, base)
    assert tuned(tuned.tokenize([Offer(title="fridge")])).shape == (1, 768)


def test_a_folder_that_holds_no_base_model_is_refused(products, tmp_path):
    with pytest.raises(InputError, match="base model .* cannot be loaded"):
        fit(products, [], base=str(tmp_path))


def test_the_paper_recipe_has_the_papers_settings_whatever_the_data():
    config = sized(TrainingConfig.paper(), products=70, matches=120)
    assert (config.vocabulary_size, config.pretraining_steps, config.output_size) == (30_000, 20_000, 768)
    assert (config.layers, config.hidden_size, config.attention_heads) == (12, 768, 12)
    assert (config.steps, config.batch_size, config.learning_rate) == (5_000, 32, 2e-5)
    assert (config.schedule, config.weight_decay) == ("constant", 0)  # plain Adam
    assert config.mining == "category-hard"
    assert config.reembed_every in (100, 500)
    assert not config.in_batch_negatives
    assert config.synthetic_share == 0


def test_the_paper_recipe_takes_changes():
    assert TrainingConfig.paper(steps=10) == replace(TrainingConfig.paper(), steps=10)


def test_sizing_keeps_what_was_set():
    config = sized(TrainingConfig(steps=0, pretraining_steps=3, learning_rate=0.5, synthetic_share=0.0), 1_000, 1_000)
    assert (config.steps, config.pretraining_steps, config.learning_rate, config.synthetic_share) == (0, 3, 0.5, 0)

"""The five other encoders, distillation and marked pairs."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from scipy.special import rel_entr, softmax

from offermatch import InputError, Matcher, Offer, Product
from offermatch.core.errors import OfferMatchError
from offermatch.core.records import ConfirmedOffer
from offermatch.model.encoding.encoder import Encoder
from offermatch.store.store import Store
from offermatch.training import encoder_training, train
from offermatch.training.encoder_training import sized, train_encoder
from offermatch.training.encoders import NETWORKS
from offermatch.training.examples import Examples
from offermatch.training.marked import read_marked_pairs
from tests.support import CATALOG, MATCHES, OFFERS, save_tiny_bert, small_config

OTHERS = [name for name in NETWORKS if name != "ecombert"]
KINDS = ("kettle", "lamp", "chair", "towel", "mug", "tent", "sofa", "vase", "drum", "pan", "rug", "bike")
ODD = [
    Offer(title="?!… --"),
    Offer(title=""),
    Offer(title="ᚠᚢᚦ ნაძვი 冷蔵庫 🙂"),
    Offer(title="a", category="no such category"),
    Offer(title="drill " * 500, category="POWER TOOLS", description="cordless " * 500),
    Offer(title="drill", description="cordless"),
]


def config_of(encoder, **changes):
    return small_config(**{"encoder": encoder, "pretraining_steps": 0, "learning_rate": None, **changes})


def fit(encoder, products, training=(), **changes):
    config = sized(config_of(encoder, **changes), len(products), len(training))
    return train_encoder(products, training, (), config)[0]


def embedded(network, records):
    return network.embed(network.tokenize(records)).numpy()


@pytest.fixture(scope="module", params=OTHERS)
def trained(request, tmp_path_factory):
    """One `train`, with the network that it exported and the offers that it learned from."""
    run = SimpleNamespace(path=tmp_path_factory.mktemp(request.param) / "model")

    def kept(products, training, *arguments):
        run.training = training
        run.network, log = train_encoder(products, training, *arguments)
        return run.network, log

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(encoder_training, "train_encoder", kept)
        run.matcher = train(CATALOG, MATCHES, config=config_of(request.param), progress=False)
    run.matcher.save(run.path)
    run.encoder = Encoder(run.path / "encoder")
    return run


def test_onnx_gives_torchs_vectors(trained, products, confirmed):
    records = [*products, *(match.offer for match in confirmed), *ODD]
    vectors = trained.encoder.encode(records)
    np.testing.assert_allclose(vectors, embedded(trained.network, records), atol=1e-5)
    np.testing.assert_allclose(trained.encoder.encode(records[:1]), vectors[:1], atol=1e-6)


def test_products_are_pooled_with_their_offers_as_in_training(trained, products):
    training = trained.training + trained.training[:1] * 4  # more than are pooled
    vectors = trained.encoder.encode_products(products, training)
    expected, _ = Examples(trained.network, products, training, []).embed_catalog()
    np.testing.assert_allclose(vectors, expected.numpy(), atol=1e-5)
    pools = not np.allclose(vectors, trained.encoder.encode(products))
    assert pools == (trained.network.config.encoder in ("naml", "nrms"))


def test_odd_text_gives_unit_vectors_and_an_answer(trained):
    np.testing.assert_allclose(np.linalg.norm(trained.encoder.encode(ODD), axis=1), 1, atol=1e-5)
    assert all(0 <= match.probability <= 1 for match in trained.matcher.match_many(ODD, encoder_only=True))


def test_a_loaded_model_matches_as_it_did(trained, products):
    loaded = Matcher.load(trained.path)
    for encoder_only in (False, True):
        before, after = (one.match_many(OFFERS, encoder_only=encoder_only) for one in (trained.matcher, loaded))
        assert after == before
    assert loaded.match("Voltrask combi drill VD 1860, 18 volt").candidates[0].product.id == "P02"
    nearest = loaded.match_many(products, encoder_only=True)
    assert np.mean([match.candidates[0].product.id == match.offer.id for match in nearest]) > 0.7


def test_a_loaded_model_finds_duplicates(trained, products):
    copy = replace(products[0], id="copy", title="VOLTRASK cordless drill driver VD1840 18V", gtin="")
    clusters = {member.record.id: member.cluster_id for member in Matcher.load(trained.path).dedup([*products, copy])}
    assert clusters["copy"] == clusters["P01"] != clusters["P02"]


@pytest.mark.parametrize("encoder", [name for name in OTHERS if name != "dae"])
def test_training_learns_words_that_only_sellers_use(encoder):
    """No offer shares a colour word with its product, and the held-out offers' products have no other."""
    colours = {"red": "mars", "blue": "azul", "green": "vert", "black": "nero"}
    products, matches = [], []
    for kind in KINDS:
        for colour, sellers_word in colours.items():
            products.append(Product(id=f"{kind} {colour}", title=f"{kind} {colour}"))
            matches.append(ConfirmedOffer(Offer(title=f"{kind} {sellers_word}"), products[-1].id))
    held_out, training = matches[::5], [match for row, match in enumerate(matches) if row % 5]

    def top1(steps):
        settings = {"steps": steps, "synthetic_share": 0.0, "validate_every": 100, "learning_rate": 1e-2}
        network = fit(encoder, products, training, **settings)
        return Examples(network, products, training, held_out * 20).validate()["top1"]

    assert top1(0) <= 0.5
    assert top1(60) >= 0.8


def test_the_autoencoder_learns_categories_without_matches(products):
    categories = np.array([product.category for product in products])
    same = (categories[:, None] == categories) & ~np.eye(len(products), dtype=bool)

    def confusion(steps):
        """How often a product of another category is closer than one of the same."""
        vectors = embedded(fit("dae", products, steps=steps, batch_size=32, learning_rate=3e-2), products)
        cosines = vectors @ vectors.T
        return (cosines[same][:, None] < cosines[categories[:, None] != categories]).mean()

    assert confusion(80) < confusion(0) / 5


@pytest.mark.parametrize("encoder", OTHERS)
def test_one_product_without_a_category_or_matches_trains(encoder):
    network = fit(encoder, [Product(id="1", title="mug")], steps=2)
    assert all(weights.isfinite().all() for weights in network.parameters())


@pytest.mark.parametrize("encoder", NETWORKS)
def test_only_naml_reads_descriptions_unasked(encoder):
    products = [Product(id=colour, title="mug", description=colour) for colour in ("red", "blue")]
    for descriptions in (False, True):
        red, blue = embedded(fit(encoder, products, steps=0, descriptions=descriptions), products)
        assert np.allclose(red, blue, atol=1e-6) != (descriptions or encoder == "naml")


@pytest.mark.parametrize("size", [8, 32])
def test_word_vectors_start_from_a_base_model_of_another_size(products, tmp_path, size):
    base = save_tiny_bert(tmp_path).get_input_embeddings().weight.detach()
    network = fit("nrms", products, base=str(tmp_path), hidden_size=size, steps=0)
    assert network.tokenize([Offer(title="Fridge")]) == [[2, 5, 3]]
    ours, theirs = (
        torch.cosine_similarity(words[:, None], words, dim=2).flatten()
        for words in (network.words.weight.detach(), base - base.mean(0))
    )
    assert np.corrcoef(ours, theirs)[0, 1] > (0.999 if size > base.shape[1] else 0.7)


@pytest.mark.parametrize("encoder", ["ecombert", "starspace"])
def test_distillation_moves_a_student_towards_its_teacher(encoder, products, confirmed, model_dir):
    offers, teacher = [match.offer for match in confirmed], Encoder(model_dir / "encoder")
    taught = softmax(10 * teacher.encode(offers) @ teacher.encode(products).T, axis=1)

    def disagreement(steps):
        settings = {"steps": 0, "distillation_steps": steps, "validate_every": 100, "learning_rate": 1e-2}
        student = fit(encoder, products, confirmed, teacher=str(model_dir), **settings)
        learned = softmax(10 * embedded(student, offers) @ embedded(student, products).T, axis=1)
        return rel_entr(taught, learned).sum()

    assert disagreement(60) < disagreement(0) / 2


def test_a_teacher_that_is_no_model_is_refused(tmp_path):
    with pytest.raises(OfferMatchError, match=tmp_path.name):
        train(CATALOG, config=small_config(teacher=str(tmp_path)), progress=False)


def mark(first, second, word):
    return {"id_a": first, "id_b": second, "mark": word}


def test_marks_move_compare_their_way():
    """Two shops disagree on which of two words makes another product. The pairs compared are not marked."""
    things = [f"{brand} {kind}" for brand in ("Arno", "Belka", "Corvo", "Dunmo") for kind in KINDS]
    titles = [f"{thing} {word}".strip() for thing in things for word in ("", "nordic", "studio")]
    catalog = [{"id": title, "title": title} for title in titles]

    def probabilities(same, different):
        words = {same: "same", different: "different"}
        marks = [mark(thing, f"{thing} {word}", verdict) for thing in things[1:] for word, verdict in words.items()]
        matcher = train(catalog, marks=marks, config=config_of("starspace"), progress=False)
        return {word: matcher.compare(things[0], f"{things[0]} {word}") for word in words}

    one, other = probabilities("nordic", "studio"), probabilities("studio", "nordic")
    assert one["nordic"] > other["nordic"] + 0.2
    assert other["studio"] > one["studio"] + 0.2


def test_unreviewed_rows_and_records_that_left_are_passed_over(products, tmp_path):
    marks = [mark("P01", "P02", "Different"), mark("P01", "P03", ""), mark("P01", "gone", "same")]
    store = Store.create(tmp_path / "catalog.sqlite", products)
    pairs = read_marked_pairs([*marks, mark("P05", "P04", "same"), mark("P06", "P06", "same")], store, seed=0)
    assert [pair[:3] for pair in pairs] == [(products[0], products[1], False), (products[4], products[3], True)]


@pytest.mark.parametrize(
    ("marks", "message"),
    [
        ([mark("P01", "P02", "maybe")], "'maybe'. Write same or different"),
        ([mark("P01", "", "same")], "an id is empty"),
        ([mark("P01", "P02", "")], "marks no two records of this catalog"),
        ([mark("X1", "X2", "same")], "marks no two records of this catalog"),
        ([mark("P01", "P01", "different")], "marks no two records of this catalog"),
        ([{"id_a": "P01", "id_b": "P02"}], "mark"),
    ],
)
def test_bad_marks_are_refused(marks, message):
    with pytest.raises(InputError, match=message):
        train(CATALOG, marks=marks, config=small_config(), progress=False)

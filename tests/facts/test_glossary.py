import pytest

from offermatch import InputError, Matcher
from offermatch.core.records import ConfirmedOffer, Offer, Product
from offermatch.engine import model_of
from offermatch.facts.parsing import pack
from offermatch.training import train
from offermatch.training.glossary_file import read_glossary
from offermatch.training.ranker.dictionary import with_dictionary
from offermatch.training.ranker.ranking_data import LabelledCatalog
from tests.support import CATALOG, matched_id, run_command, small_config

GLOSSARY = """word,relation,other
garden hose,same,Schlauch
indoor,different,outdoor
barista,different,
"""
ADDED = [
    {"id": "H", "title": "Aquavo Garden Hose 20 m"},
    {"id": "C", "title": "Linkara Cat6 Cable Indoor 30 m"},
    {"id": "O", "title": "Havrelin Oat Drink Organic 1 l"},
]


def test_a_glossary_holds_for_later_products_after_saving_and_retraining(tmp_path, borrowed_encoder):
    (tmp_path / "glossary.csv").write_text(GLOSSARY)
    assert run_command("train", CATALOG, "--glossary", tmp_path / "glossary.csv", "--out", tmp_path / "model") == 0
    loaded = Matcher.load(tmp_path / "model")
    loaded.add(ADDED)
    for matcher in (loaded, train(loaded, progress=False)):
        assert matched_id(matcher.match("Aquavo Schlauch 20m")) == "H"
        assert matcher.compare("Aquavo Schlauch 20m", ADDED[0]) > 0.9
        for offer, reason in (
            ("outdoor Linkara Cat6 Cable, shielded, 30 m", "variant differs: outdoor against Indoor"),
            ("Havrelin Barista Oat Drink 1 l", 'variant differs: only the offer says "Barista"'),
        ):
            result = matcher.match(offer, precision=0.01)
            assert result.decision != "match" and result.reasons[0] == reason


def test_the_user_overrules_the_usual_words(products, borrowed_encoder):
    rows = [{"word": "left", "relation": "same", "other": "right"}]
    rows += [{"word": "tee", "relation": "different", "other": "t-shirt"}]
    glove = {"id": "G", "title": "Gripwell Oven Glove Left"}
    matcher = train([*products, glove], glossary=rows, config=small_config(), progress=False)
    assert matched_id(matcher.match("Gripwell Oven Glove Right")) == "G"
    assert matcher.compare("Gripwell Golf Tee White", "Gripwell Golf T-Shirt White") < 0.1


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("tee,equals,shirt", "row 2: the relation is 'equals'"),
        ("tee,same,", "row 2: 'other' has no letter"),
        ("-,different,", "row 2: 'word' has no letter"),
        ("a1,same,b2\nb2,same,c3\na1,different,c3", "row 4: 'a1' and 'c3' cannot be different"),
    ],
)
def test_a_bad_row_is_named(tmp_path, rows, message):
    (tmp_path / "glossary.csv").write_text(f"word,relation,other\n{rows}\n")
    with pytest.raises(InputError, match=message):
        read_glossary(tmp_path / "glossary.csv")


def shop(jumpers):
    kinds = ["sweater"] * jumpers + ["scarf"] * 60
    products = [Product(id=str(n), title=f"Norla {kind} N{100 + n}") for n, kind in enumerate(kinds)]
    titles = [f"{one.title.replace('sweater', 'jumper')} promo" for one in products]
    return products, [ConfirmedOffer(Offer(title=title), one.id) for title, one in zip(titles, products, strict=True)]


def test_matches_teach_a_word_but_not_to_their_own_fold():
    products, matches = shop(jumpers=1)
    glossary, catalog = with_dictionary(LabelledCatalog.of(products, matches), products)
    assert list(glossary.dictionary["jumper"]) == ["sweater"] and "promo" not in glossary.dictionary
    offer = matches[0].offer
    assert catalog.queries(matches[:1], ()).packed == [pack(offer)] != [pack(offer, glossary, translates=True)]


def test_a_learned_word_is_saved_and_helps_a_new_product(tmp_path, borrowed_encoder):
    products, matches = shop(jumpers=10)
    rows = [{"title": offer.title, "product_id": product_id} for offer, product_id in matches]
    train(products, rows, config=small_config(), progress=False).save(tmp_path / "model")
    matcher = Matcher.load(tmp_path / "model")
    matcher.add([{"id": "S", "title": "Veska Alpaca sweater"}, {"id": "F", "title": "Veska Alpaca scarf"}])
    assert list(model_of(matcher).catalog.glossary.dictionary["jumper"]) == ["sweater"]
    assert matched_id(matcher.match("Veska Alpaca jumper", absent=0.2)) == "S"
    assert matched_id(matcher.match("Veska Alpaca parka", absent=0.2)) is None

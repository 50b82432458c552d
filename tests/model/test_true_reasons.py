"""Each kind of reason that could say something false, with what it says instead."""

from dataclasses import replace

import pytest

from offermatch.core.records import Product
from offermatch.facts.glossary import USUAL
from offermatch.facts.parsing import pack
from offermatch.model.reasons import TOPICS, grounds, worded
from offermatch.model.retrieval.ngrams import NgramIndexes
from tests.model.test_reasons import said


@pytest.mark.parametrize(
    ("offer", "product", "true", "false"),
    [
        ("Harina 000 Molvera 1 kg", "Harina Molvera 0000 1 kg", "number differs: 000 against 0000", 'Molvera 0000"'),
        ("Nuvella en aerosol", "Nuvella Aerosol Esmeralda", 'only the product says "Esmeralda"', "read as"),
        ("Galletas Molvera salada", "Galleta Sin Sal Molvera", '"Galletas" is read as "Galleta"', 'salada" is'),
        ("Molvera Dulces Roscas", "Molvera Rosca Dulce", '"Dulces" is read as "Dulce", "Roscas" as "Rosca"', "only"),
        ("Té Verde Molvera", "Molvera Te Verde", 'both say "Molvera Te Verde"', "Té"),
        ("Molvera Fideos X500 Gr", "Fideos Molvera 500 Gr", "amount 500 Gr agrees", "model code"),
        ("Planner 2031 Orvelle", "Orvelle Planner 2031", "number 2031 agrees", "model code"),
        ("Orvelle 180-Day Trial", "Trial Orvelle 180-Day", 'both say "180-Day"', "model code"),
        ("Glenmarrow 18yr Malt", "Malt Glenmarrow 18YR", 'both say "18YR"', "model code"),
        ("Learning C", "Learning C++", 'both say "Learning"', "the same"),
        ("Baker's Oats Fine", "Fine Baker's Oats", 'both say "Fine Baker\'s Oats"', " s "),
        ("Boltek Board 2.5X25X120 cm", "Board Boltek 25 x 120 x 2.5 cm", "", "differs"),
        ("Boltek Tape 19 mm", "Boltek Tape 20 m", 'only the offer says "19 mm"', "differs"),
        ("Boltek BD-60011 Drill 3/8 inch", "Boltek BD-60011 Drill 10 mm", "", "differs"),
        ("Boltek Tank 1,200 l", "Boltek Tank 1200 l", "amount 1200 l agrees", "differs"),
        ("ก๊อกน้ำ BOLTEK", "ก๊อกน้ำล้างจาน BOLTEK 5 ชิ้น", 'only the product says "ก๊อกน้ำล้างจาน 5 ชิ้น"', 'say "ก'),
    ],
)
def test_says_what_is_so(offer, product, true, false):
    reasons = said(offer, product)
    assert not true or true in reasons
    assert false not in "; ".join(reasons)


def worded_for(offer, product, glossary=USUAL, **options):
    records = Product(title=offer), Product(id="1", title=product)
    evidence = NgramIndexes.of(records[1:], []).products.align(pack(records[0], glossary, True), pack(records[1]))
    [found] = grounds(evidence, [0], {topic: [0] for topic in TOPICS})
    return worded(found, *records, **options)


@pytest.mark.parametrize(
    ("probability", "reasons"),
    [(0.55, ['only the offer says "whole"', 'only the product says "Coffee"']), (0.9, ["whole is Coffee"])],
)
def test_a_guess_of_the_dictionary_is_not_stated(probability, reasons):
    glossary = replace(USUAL, dictionary={"whole": {"coffee": probability}})
    assert worded_for("Brewmont Espresso whole Beans", "Brewmont Espresso Coffee Beans", glossary) == reasons


def test_the_offer_says_its_boilerplate_too():
    reasons = worded_for("Arcade Racers", "Runeland Arcade Racers Foil", full_title="Runeland Series: Arcade Racers")
    assert reasons == ['only the product says "Foil"']

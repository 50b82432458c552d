import gc
import marshal
import weakref

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from offermatch.core.records import Product
from offermatch.facts.parsing import pack, parse
from offermatch.model.reasons import TOPICS, grounds, worded
from offermatch.model.retrieval.ngrams import NgramIndexes
from tests.support import aligned, reasons_of

PIECES = "0 1 2 16 500 1,5 1/2 ½ ٣ ५ ² x × ml l GB g pack of for 用 白 黒 pro + II XL size EU by case Q4 - . , ( ) '"
TITLES = st.one_of(
    st.text(max_size=40),
    st.sampled_from(["", " ", "--- *** ---"]),
    st.lists(st.sampled_from([*PIECES.split(), *" " * 20]), max_size=14).map("".join),
)


def compare(offer, product):
    records = [Product(id="1", title=title) for title in (offer, product)]
    return aligned(*map(parse, records), NgramIndexes.of(records[1:], []).products)


def said(offer, product, **contributions):
    return reasons_of(offer, product, **{"words": 1, "code": 2, "conflict": -1, **contributions})


@pytest.mark.parametrize(
    ("offer", "product", "reason"),
    [
        ("darvik krt5520b", "Darvik KRT-5520B Oven", "model code KRT-5520B agrees"),
        ("Fontelle Cola 500 ml", "Fontelle Cola 750 ml", "amount differs: 500 ml against 750 ml"),
        ("Fontelle Cola 1.5 l", "Fontelle Cola 15 l", "amount differs: 1.5 l against 15 l"),
        ("Fontelle Cola 0,5l", "Fontelle Cola 500 ml", "amount 500 ml agrees"),
        ("Fontelle Cola 33cl lot de 6", "Fontelle Cola 6 x 330 ml", "amount 6 x 330 ml agrees"),
        ("Fontelle Cola 32 x 330 ml", "Fontelle Cola 12 x 330 ml", "pack size differs: 32 against 12"),
        ("Fontelle Cola 1 l, pack of 3", "Fontelle Cola 1 l", "3 of this product"),
        ("Fontelle Lime Cola 1 l, pack of 3", "Fontelle Cherry Cola 1 l", "pack size differs: 3 against a single item"),
        ("Zelphi Q4 Pro", "Zelphi Q4", 'edition differs: only the offer says "Pro"'),
        ("Zelphi Q4 Rot", "Zelphi Q4 Black", "colour differs: Rot against Black"),
        ("Zelphi Q4 unlocked", "Zelphi Q4", 'both say "Zelphi Q4"'),
        ("Wendlow Trail Boot Men Grey new", "Wendlow Trail Boot Men Grey", 'both say "Wendlow Trail Boot Men Grey"'),
        ("Rollmar Eco 195/65R15", "Rollmar Eco 195/65 R15", "size 195/65 R15 agrees"),
        ("ZELPHI Q4", "Zelphi Q-4", "the titles are the same"),
    ],
)
def test_says(offer, product, reason):
    assert reason in said(offer, product)


@pytest.mark.parametrize(
    ("offer", "product", "words"),
    [
        ("Fontelle Cola 1.5 l", "Fontelle Cola 15 l", "the same"),
        ("Zelphi Studio 1.5", "Zelphi Studio 15", "the same"),
        ("---", "***", "the same"),
        ("Rollmar Eco 195/65R15", "Rollmar Eco 195/65 R15", "model code"),
        ("Rollmar Eco 195/60R15", "Rollmar Eco 195/65R15", "model code"),
        ("Zelphi Q4 Rot", "Zelphi Q4 Black", "variant"),
        ("Wendlow Boot EU 44", "Wendlow Boot EU 42", "number"),
    ],
)
def test_does_not_say(offer, product, words):
    assert words not in "; ".join(said(offer, product))


@pytest.mark.parametrize("title", ["ก", "กข", "กขค"])
def test_a_title_of_a_few_spelling_glyphs_is_found_in_itself_and_in_no_other(title):
    assert compare(title, title).offer.qualities == [1] * len(title)
    assert compare(title, "งจฉ").offer.qualities == [0] * len(title)


def test_after_the_differences_comes_what_moved_the_score_most():
    titles = "Darvik KRT5520B oven", "Darvik KRT-5520B Steam Oven"
    assert said(*titles, code=3)[1].startswith("model code")
    assert said(*titles, words=3)[1].startswith("both say")


def test_grounds_are_worded_when_the_evidence_and_the_index_have_gone():
    records = Product(id="A7", title="Zelphi Q4 Pro silent"), Product(id="B9", title="Zelphi Q4")
    index = NgramIndexes.of(records[1:], []).products
    evidence = index.align(*map(pack, records))
    [kept] = grounds(evidence, [0], dict.fromkeys(TOPICS, [1.0]))
    sources = weakref.ref(index), weakref.ref(evidence)
    del index, evidence
    gc.collect()
    assert [source() for source in sources] == [None, None]
    assert worded(marshal.loads(marshal.dumps(kept)), *records, by_id=True) == [
        'edition differs: only A7 says "Pro"',
        'only A7 says "silent"',
        'both say "Zelphi Q4"',
    ]


@pytest.mark.parametrize(
    ("topic", "moved", "mine", "theirs", "reason"),
    [
        ("price", 1, {"price": 9.5}, {"price": 10}, "price is close: 9.50 against 10.00"),
        ("price", -1, {"price": 5}, {"price": 10}, "price differs: 5.00 against 10.00"),
        ("category", -1, {"category": "Toys"}, {"category": "Phones"}, "category differs: Toys against Phones"),
        ("barcode", 1, {"gtin": "04006381333931"}, {"gtin": "4006381333931"}, "barcode 4006381333931 agrees"),
    ],
)
def test_a_field_is_cited_only_where_it_moved_the_score_its_way(topic, moved, mine, theirs, reason):
    records = Product(title="Zelphi Q4 silent", **mine), Product(id="1", title="Zelphi Q4", **theirs)
    evidence = NgramIndexes.of(records[1:], []).products.align(*map(pack, records))
    its_way, against = grounds(evidence, [0, 0], {**dict.fromkeys(TOPICS, [0, 0]), topic: [moved, -moved]})
    assert worded(its_way, *records) == ['only the offer says "silent"', reason]
    assert worded(against, *records) == ['only the offer says "silent"']


@seed(1)
@settings(max_examples=400, deadline=None, database=None)
@given(TITLES, TITLES)
def test_any_two_titles_have_a_reason(offer, product):
    assert said(offer, product)


@seed(2)
@settings(max_examples=400, deadline=None, database=None)
@given(TITLES)
def test_a_record_never_conflicts_with_itself(title):
    assert not compare(title, title).conflicts

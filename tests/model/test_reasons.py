import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from offermatch.core.records import Product
from offermatch.facts.parsing import parse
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
        ("Fontelle Cola 1 l, pack of 3", "Fontelle Cola 1 l", "pack size differs: 3 against a single item"),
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


def test_after_the_differences_comes_what_moved_the_score_most():
    titles = "Darvik KRT5520B oven", "Darvik KRT-5520B Steam Oven"
    assert said(*titles, code=3)[1].startswith("model code")
    assert said(*titles, words=3)[1].startswith("both say")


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

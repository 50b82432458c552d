from itertools import pairwise

import pytest
import regex
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from offermatch._native import Kind
from offermatch.core.records import Product
from offermatch.facts.barcodes import parse_barcodes
from offermatch.facts.parsing import parse
from offermatch.model.ranking.features import PAIR_FEATURES, Features
from offermatch.model.retrieval.ngrams import NgramIndexes
from tests.support import aligned

SETTINGS = settings(max_examples=200, deadline=None, database=None)


def parsed_title(title):
    return parse(Product(id="1", title=title))


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Cola 1,5 l", [("volume", 1500, 1)]),
        ("Cola 1½ l", [("volume", 1500, 1)]),
        ("Cola ٥٠٠ ml", [("volume", 500, 1)]),
        ("Cola 4 x 6 x 330 ml", [("volume", 330, 24), ("count", 24, 1)]),
        ("Surge 8GB (2x4GB)", [("capacity", 8, 1), ("capacity", 4, 2), ("count", 2, 1)]),
        ("Shampoo 2 in 1", []),
        ("Phone 5G", []),
        ("Puzzle ages 4 to 6", []),
        ("Oven KRT-5520W", []),
    ],
)
def test_quantities(title, expected):
    assert [(one.dimension, one.value, one.count) for one in parsed_title(title).quantities] == expected


@pytest.mark.parametrize("written", ["", "4006381333932", "4.00638E+12", "0000000000000", "n/a"])
def test_an_invalid_barcode_is_ignored(written):
    assert not parse_barcodes(written)


def test_upc_e_is_expanded():
    assert parse_barcodes("01234565") & parse_barcodes("012345000065")


@seed(1)
@SETTINGS
@given(st.text() | st.text("0123456789٠١٢٣²½ -.,'/xlg"))
def test_any_text_is_parsed(text):
    assert all(len(barcode) == 14 for barcode in parse_barcodes(text))
    assert all(token.key for token in parsed_title(text).tokens)


def is_global(body):
    """Neither a placeholder nor in the ranges of shops and coupons."""
    digits = str(body)
    return len(set(digits)) > 1 and digits not in "01234567890 98765432109" and digits.zfill(11)[0] not in "245"


@seed(2)
@SETTINGS
@given(st.integers(10**9, 10**11 - 1).filter(is_global), st.sampled_from([12, 13, 14]))
def test_padding_does_not_change_a_barcode(body, width):
    check = -sum(int(digit) * (1 if row % 2 else 3) for row, digit in enumerate(reversed(str(body)))) % 10
    digits = f"{body}{check}"
    assert parse_barcodes(digits) == parse_barcodes("'" + digits.zfill(width)) == {digits.zfill(14)}


@seed(3)
@SETTINGS
@given(st.integers(100, 9999), st.lists(st.sampled_from(["", "-", " ", ".", "/"]), min_size=2, max_size=2))
def test_punctuation_does_not_change_a_code(number, marks):
    product = parsed_title(f"Darvik KRT-{number}B")
    offer = parsed_title(f"Darvik KRT{marks[0]}{number}{marks[1]}B")
    index = NgramIndexes.of([product.record], []).products
    pair = aligned(offer, product, index)
    features = Features(PAIR_FEATURES, index.compare_outside(offer.packed, product.packed))
    assert not any(features[f"{side}_{end}"].any() for side in ("offer", "product") for end in ("prefix", "suffix"))
    assert not pair.offer.missing + pair.product.missing
    assert pair.offer.qualities == [1] * len(pair.offer.qualities)
    assert not pair.conflicts


def test_a_word_is_read_anew_in_each_setting():
    def read(title, position):
        return next((token.key, token.kind) for token in parsed_title(title).tokens if token.position == position)

    assert [read("Cola 500 ml", 5), read("Hush 500 red", 5)] == [("500", Kind.MEASURE), ("500", Kind.CODE)]
    assert [read("Saga iii", 5), read("(!)  iii saga", 5)] == [("3", Kind.NUMBER), ("iii", Kind.WORD)]


@seed(0)
@SETTINGS
@given(st.text("ab12 .,-/+xlm黒色", max_size=60))
def test_each_token_lies_where_it_says(title):
    parsed = parsed_title(title)
    assert "".join(parsed.squeezed[token.start : token.end] for token in parsed.tokens) == parsed.squeezed
    for token in parsed.tokens:
        assert parsed.text[token.position] == parsed.squeezed[token.start]
    assert all(after.compound - token.compound in (0, 1) for token, after in pairwise(parsed.tokens))


_PIECES = ["KRT-5520", "W", "2x330ml", "1,5 l", "size 42", "XL", "205/55 R16", "gen 2", "iii", "黒色", "٥٠٠", "½", "ß"]


@seed(4)
@SETTINGS
@given(st.text() | st.lists(st.sampled_from(_PIECES)).map(" ".join))
def test_the_tokens_hold_every_letter_and_digit(title):
    parsed = parsed_title(title)
    assert parsed.squeezed.replace("+", "") == regex.sub(r"[^\p{L}\p{M}\p{N}]", "", parsed.text)


@pytest.mark.parametrize(
    ("title", "keys"),
    [
        ("Tool 007 1.50 2,000 0.0", "tool 7 1.5 2 0"),
        ("Update 1.2.3 and 4.5678", "update 1 2.3 and 4 5678"),
        ("Zelphi Q4+ c++ a+b", "zelphi q 4 plus c a b"),
        ("手机 黑色 (白) 蛋白", "手 机 black white 蛋 白"),
    ],
)
def test_keys(title, keys):
    assert [token.key for token in parsed_title(title).tokens] == keys.split()


def test_a_size_that_opens_a_title_counts_whatever_ends_it():
    assert parsed_title("XL Cable 6'").sizes == {"xl"}
    assert not parsed_title("Men's Cable").sizes


@pytest.mark.parametrize("words", ["Grade B", "grade C", "ex-display", "B-Ware", "б/у", "中古", "มือสอง", "ジャンク"])
def test_a_condition_is_kept_apart_from_the_name(words):
    parsed = parsed_title(f"{words} Zelphi Q4")
    assert parsed.condition and parsed.text == "zelphi q4"

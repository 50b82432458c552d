"""Single cells, and arbitrary text into every parser that is our own."""

import math
from contextlib import suppress

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from offermatch import InputError
from offermatch.facts.barcodes import parse_barcodes
from offermatch.facts.parsing import parse
from offermatch.facts.quantities import parse_quantities
from offermatch.facts.scales import parse_scales
from offermatch.io import values
from offermatch.io.reading import as_offer
from offermatch.tokenizer import fold
from tests.formats_support import read
from tests.support import reasons_of

PIECES = [
    *"0127٣²½５ -.,'\"/:;|=x×*()€<>&{}[]\n\t\0\u0301",
    *("000", "ml", "kg", "GB", "pack of ", "size ", "gen", "WMX", "e+", "ean:", "<p>", "</b>", "<!--", "&amp;", "&#"),
]
TEXT = st.text() | st.lists(st.sampled_from(PIECES), max_size=20).map("".join)
NAMES = TEXT | st.sampled_from(["title", "name", "price", "gtin", "attributes", "value", "Size (cm)"])
VALUES = st.recursive(
    TEXT | st.none() | st.booleans() | st.integers() | st.floats(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=5,
)
OPENINGS = [
    "id,title,price,attributes\n1,",
    "sku,attribute_set_code,name,categories,additional_attributes\n1,a,mug,",
    "id\ttitle\tlink\timage_link\tavailability\tproduct_type\tproduct_detail\n1\tmug\t\t\t\t\t",
    '[{"title": ',
    "<SHOP><SHOPITEM>",
    "",
]


@pytest.mark.parametrize(
    ("cell", "amount"),
    [
        *((cell, 1299) for cell in ("1299", "1.299,00 €", "$1,299.00", "1 299,00 zł", "1'299.00", "1299,-", "1.299")),
        *((cell, 1250) for cell in ("1250.000", "1250,000 Kč", "1.25E+3", "１２５０．００")),
        *((cell, 0.999) for cell in ("0.999", "€0,999", 0.999)),
        *((cell, None) for cell in ("", "0", "-5", "-€5", "10-20", "2 for $10", "ask", "inf", math.nan, math.inf)),
    ],
)
def test_prices(cell, amount):
    assert values.price(cell) == amount


@pytest.mark.parametrize(
    ("cell", "shown"),
    [
        ("<p>Big</p><p>m<b>u</b>g</p><script>x()</script>", "Big mug"),
        ("&lt;b&gt;Salt &amp;amp; pepper&lt;/b&gt;", "Salt & pepper"),
        ("Cable <2m> R&D &copy=1", "Cable <2m> R&D &copy=1"),
        ("<b>Clamp</b> for d<a mm", "Clamp for d<a mm"),
    ],
)
def test_html_is_reduced_to_its_text(cell, shown):
    assert values.without_html(cell) == shown


def test_a_heap_of_accents_is_cut():
    assert len(values.text("a" + "\u0301\u0316" * 1_000)) <= 31


@seed(1)
@settings(max_examples=300)
@given(TEXT)
def test_any_text_is_a_cell(cell):
    assert values.text(values.text(cell)) == values.text(cell)
    assert (amount := values.price(cell)) is None or 0 < amount < math.inf
    assert isinstance(values.without_html(values.text(cell)), str)
    assert values.noise(cell, descriptive=True) in ("", values.noise(cell, descriptive=False))


@seed(2)
@settings(max_examples=300)
@given(TEXT)
def test_any_text_has_facts(cell):
    folded = fold(cell)
    assert all(0 <= found.start < found.end <= len(folded) and found.value >= 0 for found in parse_quantities(folded))
    assert all(len(barcode) == 14 and barcode.isdecimal() for barcode in parse_barcodes(cell))
    assert all(parse_scales(folded).values())
    parsed = parse(as_offer(cell))
    assert all(token.key and token.start < token.end <= len(parsed.squeezed) for token in parsed.tokens)


@seed(5)
@settings(max_examples=300)
@given(TEXT, TEXT)
def test_a_code_amid_any_text_is_cited_as_written(before, after):
    title = f"{before[:100]} ; KRT-5520B ; {after}"
    assert "model code KRT-5520B agrees" in reasons_of("Darvik krt5520b", title, code=1)


@seed(3)
@settings(max_examples=200)
@given(st.dictionaries(NAMES, VALUES, max_size=4))
def test_any_mapping_gives_attributes_of_text(cells):
    offer = as_offer({**cells, "title": "mug"})
    assert all(isinstance(name, str) and isinstance(value, str) and value for name, value in offer.attributes.items())


@pytest.mark.parametrize("opening", OPENINGS)
@seed(4)
@settings(max_examples=40)
@given(TEXT)
def test_any_file_is_read_or_refused(tmp_path_factory, opening, rest):
    with suppress(InputError):
        read(tmp_path_factory.getbasetemp() / "any", opening + rest)

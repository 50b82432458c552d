"""Micro, milli, kilo and mega before a unit."""

import pytest

from offermatch.core.records import Product
from offermatch.facts.parsing import parse
from tests.model.test_reasons import compare

EQUAL = """
50 mcg = 50 microgramos | 50 µg = 0.05 mg | 50 μg = 50 Mikrogramm | 500 mg = 500 miligramos | 200 µl = 0,2 ml
200 ul = 200 microlitres | 2 kg = 2 quilogramas | 4K7 = 4.7 kΩ | 4700 Ohm = 4,7 kOhm | 1 MΩ = 1000 k ohm
1 МОм = 1 megaohm | 2u2 = 2.2 µF | 100 nF = 0.1 uF | 500 mA = 0.5A | 10K resistor = 10 kΩ | 1000 l = 1,000 l
"""
DIFFERENT = """
50 µg = 50 mg | 50 mcg = 50 milligrams | 200 µl = 200 ml | 10 Ω = 10 kΩ | 10 mΩ = 10 MΩ | 4K7 = 47 kΩ | 4K7 = 4.7 Ω
100 nF = 100 µF | 10 µH = 10 mH | 5 mW = 5 W | 5 kV = 5 V | 500 µA = 500 mA | 20 µm = 20 mm | 32 kHz = 32 MHz
4R7 resistor = 4K7 resistor | 25 µg 30 g = 25 mg 60 g | 1,5 l = 1500 l
"""


def pairs(table):
    return [pair.split(" = ") for line in table.strip().splitlines() for pair in line.split(" | ")]


def hard_kinds(one, other):
    return {c.kind for c in compare(f"Voltrask VT-88120 {one}", f"Voltrask VT-88120 {other}").conflicts if c.hard}


@pytest.mark.parametrize(("one", "other"), pairs(EQUAL))
def test_equal_values_agree(one, other):
    pair = compare(f"Voltrask {one}", f"Voltrask {other}")
    assert not pair.conflicts
    assert not pair.product.missing


@pytest.mark.parametrize(("one", "other"), pairs(DIFFERENT))
def test_other_values_conflict_even_beside_a_code(one, other):
    assert hard_kinds(one, other) & hard_kinds(other, one) & {"amount", "measure"}


@pytest.mark.parametrize("title", ["Gold Ring 18K", "Screen 4K60", "Toner 85A", "Hoops 2K19", "Rug 2m2", "de 2 a 4"])
def test_a_letter_alone_is_no_unit(title):
    assert not parse(Product(title=title)).quantities

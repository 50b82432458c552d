"""What one cell, or one column's name, says about a price."""

import math
from datetime import date

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from offermatch import Offer
from offermatch.core.terms import Terms
from offermatch.io.currencies import currency_code, uses_sign, usual_currency
from offermatch.io.reader import Reader


def entry(cells, day="2026-06-15"):
    return next(Reader([{"title": "mug", **cells}], "offers", Offer, day=day).entries(quiet=True))


def each(cells, terms):
    return [(cell, terms) for cell in cells.split("|")]


@pytest.mark.parametrize(
    ("cell", "terms"),
    [
        *each("CHF 1’299.50|Fr. 1'299.50|1‘299.50 CHF|CHF 1´299.50", Terms(1299.5, currency="CHF")),
        *each("€94⁹⁹|94,⁹⁹ €|94€99|€94<sup>99</sup>|94,99 Euro|EUR94.99|94,99 €*", Terms(94.99, currency="EUR")),
        *each("1.299,- €|1 299 €|€1.299⁰⁰|Was €1.499 Now €1.299,00|nur 1299€", Terms(1299, currency="EUR")),
        *each(",99 €|€.99", Terms(0.99, currency="EUR")),
        *each("C$ 88.00|CA$88|88,00 $ CAD|CAD $88|$88 CAD", Terms(88, currency="CAD")),
        *each("kr. 88,00|88 kr|88:- kr|88,- Kr.", Terms(88, currency="kr")),
        *each("88 руб.|88 р.|88 ₽|88 RUR", Terms(88, currency="RUB")),
        *each("￥88|¥88.00", Terms(88, currency="¥")),
        *each(
            "€88 + VAT|88 € zzgl. MwSt.|88 € HT|88 € netto|€88 ex. VAT|88 € (IVA esclusa)|88€ excl. btw|88 € bez DPH",
            Terms(88, currency="EUR", is_net=True),
        ),
        *each(
            "88 zzgl. 19% MwSt.|88 + VAT (19%)|88 +19 % IVA|88 zzgl. gesetzl. MwSt. 19 %",
            Terms(88, is_net=True, tax=19),
        ),
        *each("88 inc. VAT|88 TTC|88 inkl. MwSt., zzgl. Versand|88 brutto|88 each|88/pack|88 IVA incluido", Terms(88)),
        *each("36,00/kg|36 per kilo|36 le kg|36 al kg|36 за кг|36 / 1 kg|36 je 1.000 g", Terms(36, basis="kg")),
        *each("3,60 /100 g|3.60 per 100g", Terms(3.6, basis="kg", per=0.1)),
        *each("4,20/100 Stk.|4.20 per 100|4.20 per hundred|4,20 / 100 szt.", Terms(4.2, basis="piece", per=100)),
        *each(
            "8.50/mo|8,50 mtl.|8.50 a month|8,50/mois|8.50 p/m|8,50 pro Jahr|8,50 al mes", Terms(8.5, basis="period")
        ),
        *each("1.234,567|1,234.567", Terms(1234.567)),
        ("12/m²", Terms(12, basis="m2")),
        ("12/m", Terms(12, basis="m")),
        ("12/0,75 l", Terms(12, basis="l", per=0.75)),
        ("12 per seat", Terms(12, basis="other")),
        ("9,00 € (36,00 €/kg)", Terms(9, currency="EUR")),
        ("£20 + £4.95 delivery", Terms(20, currency="GBP", shipping=4.95)),
        ("20.00 free shipping", Terms(20, shipping=0)),
        *each("0|0.00|-1|N/A|n.a.|null|€0,00|-|#N/A", Terms()),
        *each("Sold out|Currently unavailable", Terms(availability="sold out")),
        *(
            (cell, Terms(written=cell))
            for cell in [
                "from 20",
                "ab 20 €",
                "2 for 10",
                "on request",
                "Call 0800 123456",
                "10-20",
                "Save 20%",
                "RRP 129",
                "12 x 8,50",
            ]
        ),
    ],
)
def test_a_price_cell(cell, terms):
    assert entry({"price": cell}).terms == terms


@pytest.mark.parametrize(
    ("cells", "terms"),
    [
        *(({name: "9499"}, Terms(94.99)) for name in ("price_cents", "priceInCents", "Price (pence)")),
        ({"price_micros": 94_990_000}, Terms(94.99)),
        *(
            ({name: "88"}, Terms(88, is_net=True))
            for name in ("Net price", "Nettopreis", "price_excl_vat", "Prix HT", "Cena bez DPH", "Price (ex. VAT)")
        ),
        ({"Nettopreis": "88", "Bruttopreis": "104,72"}, Terms(104.72)),
        ({"Preis netto (EUR)": "88", "MwSt": "19"}, Terms(88, currency="EUR", is_net=True, tax=19)),
        ({"price": 88, "tax_included": False, "vat_rate": 0.2}, Terms(88, is_net=True, tax=20)),
        ({"price": 88, "VAT": "excl."}, Terms(88, is_net=True)),
        ({"price": 88, "VAT": "17.60"}, Terms(88)),
        *(({name: "36"}, Terms(36, basis="kg")) for name in ("Price per kg", "Kilopreis", "price/kg")),
        ({"Price per kg": "36", "Price": "9"}, Terms(9)),
        ({"Monthly price": "36"}, Terms(36, basis="period")),
        ({"price": "4", "Price unit": "1000"}, Terms(4, basis="piece", per=1000)),
        ({"price": "4", "Preiseinheit": "1"}, Terms(4)),
        ({"price": "4", "per": "100 ml"}, Terms(4, basis="l", per=0.1)),
        *(({name: "129", "Our Price": "92"}, Terms(92)) for name in ("List Price", "RRP", "Price (RRP)", "Old price")),
        ({"List Price": "129", "Price": ""}, Terms()),
        ({"compare_at_price": "129"}, Terms()),
        ({"List Price": "129"}, Terms(129)),
        ({"Sale Price": "92"}, Terms(92)),
        ({"price": "99", "Sale Price": "0.00"}, Terms(99)),
        ({"price": "99", "Sale Price": "45", "On Sale": "No"}, Terms(99)),
        ({"Preis": "99", "Aktionspreis": "45", "Aktion bis": "08.03.2021"}, Terms(99, 45, "", "2021-03-08")),
        ({"price": "99 €", "sale price": "4/mo", "sale end": "1 March 2021"}, Terms(99, currency="EUR")),
        ({"price": {"amount": 5, "currency": "usd"}}, Terms(5, currency="USD")),
        ({"price": "C$5", "currency": "$"}, Terms(5, currency="CAD")),
        *(({"shipping": cell}, Terms(shipping=0)) for cell in ("Free", "0,00 €", "kostenloser Versand", 0)),
        *(
            ({"shipping": cell}, Terms(shipping=4.95))
            for cell in (
                "4,95 €",
                "DE:::4.95 EUR",
                "DE::Express:9.00 EUR,DE::Post:4.95 EUR,AT:::1.00 EUR",
                "+ €4.95 shipping",
            )
        ),
        *(({"shipping": cell}, Terms()) for cell in ("2-3 days", "3 days", "free over 50", "yes")),
        ({"delivery": "3"}, Terms()),
        ({"price": "5 USD", "shipping": "4.95 EUR"}, Terms(5, currency="USD")),
        *(
            ({name: cell}, Terms(is_deleted=True))
            for name, cell in (("deleted", 1), ("action", "Delete"), ("Löschen", "x"))
        ),
        ({"action": "update", "delete": "no"}, Terms()),
        *(
            ({"scraped_at": cell}, Terms(dated="2026-03-02T09:30:00"))
            for cell in ("2026-03-02T10:30:00+01:00", "2.3.2026 9:30", "Mar 2, 2026 9:30 AM", 1772443800)
        ),
    ],
)
def test_columns(cells, terms):
    found = entry(cells)
    assert found.terms == terms
    assert not found.record.attributes


SOLD_OUT = (
    "out_of_stock|https://schema.org/OutOfStock|Nicht auf Lager|épuisé|no disponible|нет в наличии|0|false|在庫切れ"
)
IN_STOCK = (
    "In stock|http://schema.org/PreOrder|LimitedAvailability|sofort lieferbar|skladem|>10|3|yes|Only 2 left|backorder"
)


@pytest.mark.parametrize(
    ("cell", "availability"),
    [*each(SOLD_OUT, "sold out"), *each(IN_STOCK, "in stock"), ("Není skladem", "sold out"), ("ask us", "")],
)
def test_availability(cell, availability):
    assert entry({"availability": cell}).terms.availability == availability


@pytest.mark.parametrize(
    ("cells", "availability"),
    [
        ({"Lagerbestand": -2}, "sold out"),
        ({"stock": 0, "backorders": "yes"}, "in stock"),
        ({"stock": 0, "inventory_tracker": ""}, ""),
        ({"stock": 5, "status": "Inactive"}, "sold out"),
        ({"active": False}, "sold out"),
        ({"sold_out": True}, "sold out"),
        ({"status": "active"}, ""),
    ],
)
def test_stock_and_status(cells, availability):
    assert entry(cells).terms.availability == availability


def test_currencies():
    written = ("$", "US$", "NZ$", "A$", "R$", "MX$", "rur", "￥", "Kr.", "zł", "£", "points", "")
    codes = ["$", "USD", "NZD", "AUD", "BRL", "MXN", "RUB", "¥", "kr", "PLN", "GBP", "POINTS", ""]
    assert list(map(currency_code, written)) == codes
    assert all(map(uses_sign, ("CAD", "USD", "MXN", "CNY", "JPY", "SEK", "DKK"), ("$", "$", "$", "¥", "¥", "kr", "kr")))
    assert not any(map(uses_sign, ("EUR", "SEK", "", "USD"), ("$", "$", "$", "")))
    assert list(map(usual_currency, ("$", "¥", "kr", "EUR"))) == ["USD", "JPY", "kr", "EUR"]


PIECES = [
    *"0159 .,-/:%+()€$’⁹²٣\n",
    "000",
    "kg",
    "per ",
    "vat",
    "net",
    "mo",
    "e9",
    "k",
    "was ",
    "free",
    "DE:::",
    "2026-",
]
CELLS = (
    st.text() | st.lists(st.sampled_from(PIECES), max_size=10).map("".join) | st.floats() | st.integers() | st.none()
)
NAMES = ["price", "sale price", "sale dates", "shipping", "stock", "per", "vat", "date", "currency", "status", "active"]


@seed(1)
@settings(max_examples=500, deadline=None)
@given(st.dictionaries(st.sampled_from(NAMES), CELLS | st.lists(CELLS, max_size=2), max_size=5), CELLS)
def test_any_cells_give_sound_terms(cells, price):
    found = entry({"price": price, **cells})
    terms = found.terms
    assert all(one is None or 0 < one < math.inf for one in (terms.regular, terms.sale, terms.per, found.record.price))
    assert terms.shipping is None or 0 <= terms.shipping < math.inf
    assert not (terms.written and (terms.regular or terms.sale))
    assert not found.record.attributes


@seed(2)
@settings(deadline=None)
@given(
    st.integers(1, 10**9), st.sampled_from([",.", ".,", " ,", "’.", "\u202f,"]), st.sampled_from(["{}", "€{}", "{} zł"])
)
def test_a_price_with_cents_is_read_in_any_style(cents, marks, form):
    written = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert entry({"price": form.format(written)}).record.price == cents / 100


@seed(3)
@settings(deadline=None)
@given(st.lists(st.dates(date(2026, 1, 1), date(2026, 1, 9)), min_size=3, max_size=3))
def test_a_sale_holds_from_its_first_day_to_its_last(days):
    first, last, day = days
    found = entry({"price": 99, "sale_price": 45, "sale_price_effective_date": f"{first}/{last}"}, str(day))
    assert found.record.price == (45 if first <= day <= last else 99)

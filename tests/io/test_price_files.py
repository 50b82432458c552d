"""The terms of prices in whole files: what a column tells about its cells, and each feed format."""

import json

import pytest

from offermatch import Offer, Product
from offermatch.apps.cli import main
from offermatch.core.records import RowNumber
from offermatch.core.terms import Terms
from offermatch.io.reader import Reader


@pytest.fixture
def reader(tmp_path):
    def of(content, role="offers", day="2026-06-15", **options):
        (tmp_path / "file").write_text(content, encoding="utf-8")
        return Reader(tmp_path / "file", role, Offer if role == "offers" else Product, day=day, **options)

    return of


def terms_in(reader):
    return [entry.terms for entry in reader.entries(quiet=True)]


@pytest.mark.parametrize(
    ("cells", "currency", "price", "is_doubted"),
    [
        ("3.350|0.047", "", 3.35, False),
        ("3.350|19.99", "", 3.35, False),
        ("3.350|19,99", "", 3350, False),
        ("3.350|1.200.000", "", 3350, False),
        ("3,350|0,047", "", 3.35, False),
        ("3.350|1.275|12.100", "", 3.35, True),
        ("3.350|1.275|12.100", "CLP", 3350, False),
        ("3.350|899", "", 3350, True),
        ("3.350", "KWD", 3.35, False),
        ("3.350 BHD", "", 3.35, False),
        ("3.350 €|$19.99", "", 3350, True),
    ],
)
def test_the_column_and_the_currency_tell_the_decimal_mark(reader, cells, currency, price, is_doubted):
    rows = "".join(f"{number}\tmug {number}\t{cell}\n" for number, cell in enumerate(cells.split("|")))
    read = reader(f"id\ttitle\tprice\n{rows}", currency=currency)
    first = terms_in(read)[0]
    assert (first.regular, bool(read.notes())) == (price, is_doubted)
    assert not currency or not first.currency


def test_a_stream_is_read_only_once():
    rows = [{"title": "mug", "price": cell} for cell in ("3.350", "0.047")]
    assert [one.regular for one in terms_in(Reader(rows, "offers", Offer))] == [3.35, 0.047]
    assert [one.regular for one in terms_in(Reader(iter(rows), "offers", Offer))] == [3350, 0.047]


def test_a_record_has_its_price_and_currency():
    offers = [Offer(title="mug", price=1.299, currency="€")]
    assert terms_in(Reader(offers, "offers", Offer)) == [Terms(1.299, currency="EUR")]


def test_the_column_tells_whether_the_month_comes_first(reader):
    assert terms_in(reader("id,title,date\n1,mug,3/2/2026\n2,cup,3/14/2026\n"))[0].dated == "2026-03-02"
    assert terms_in(reader("id,title,date\n1,mug,3/2/2026\n"))[0].dated == "2026-02-03"


def test_dated_rows_may_repeat_an_id(reader):
    read = reader("id,title,date\nA,mug,2026-01-01\nA,big mug,2026-01-02\nA,mug,2026-01-01\n")
    assert [type(entry.record.id) for entry in read.entries()] == [str] * 3 and not read.notes()
    read = reader("id,title,date\nA,mug,2026-01-01\nA,cup,2026-01-01\n")
    assert [type(entry.record.id) for entry in read.entries()] == [str, RowNumber]


def test_a_catalogs_ended_sale_is_not_its_price(reader):
    read = reader(
        "id,title,price,sale price,sale end\n1,mug,9,5,2026-06-14\n2,cup,4/100 pcs,,\n3,tea,9/kg,,\n", "catalog"
    )
    assert [entry.record.price for entry in read.entries()] == [9, 0.04, None]


def product(offer):
    return json.dumps({"@type": "Product", "sku": "1", "name": "mug", "offers": offer})


def bmecat(products, action="T_NEW_CATALOG"):
    return f"<BMECAT><HEADER><CURRENCY>EUR</CURRENCY></HEADER><{action}>{products}</{action}></BMECAT>"


def bmecat_price(kind, amount, more="", dates=""):
    price = f'<PRODUCT_PRICE price_type="{kind}"><PRICE_AMOUNT>{amount}</PRICE_AMOUNT>{more}</PRODUCT_PRICE>'
    return f"<PRODUCT_PRICE_DETAILS>{dates}{price}</PRODUCT_PRICE_DETAILS>"


FEEDS = {
    "Google": (
        """<rss xmlns:g="http://base.google.com/ns/1.0"><channel><item><g:id>1</g:id><title>mug</title>
        <g:price>9.00 EUR</g:price><g:sale_price>5.00 EUR</g:sale_price><g:availability>out_of_stock</g:availability>
        <g:sale_price_effective_date>2026-06-01T00:00Z/2026-06-20T23:59Z</g:sale_price_effective_date>
        <g:shipping><g:country>DE</g:country><g:price>8.00 EUR</g:price></g:shipping>
        <g:shipping><g:country>DE</g:country><g:price>4.95 EUR</g:price></g:shipping></item></channel></rss>""",
        Terms(9, 5, "2026-06-01", "2026-06-20", "EUR", "sold out", 4.95),
    ),
    "Heureka": (
        """<SHOP><SHOPITEM><ITEM_ID>1</ITEM_ID><PRODUCTNAME>mug</PRODUCTNAME><PRICE>100</PRICE><VAT>21%</VAT>
        <DELIVERY_DATE>0</DELIVERY_DATE><DELIVERY><DELIVERY_PRICE>89</DELIVERY_PRICE></DELIVERY>
        <DELIVERY><DELIVERY_PRICE>59</DELIVERY_PRICE></DELIVERY></SHOPITEM></SHOP>""",
        Terms(100, availability="in stock", shipping=59, is_net=True, tax=21),
    ),
    "Ceneo": (
        '<offers><o id="1" price="9" avail="99" stock="0"><name>mug</name></o></offers>',
        Terms(9, availability="sold out"),
    ),
    "Yandex": (
        """<yml_catalog><offer id="1" available="false"><name>mug</name><oldprice>12</oldprice><price>9</price>
        <currencyId>RUR</currencyId><delivery>true</delivery><delivery-options><option cost="300" days="1"/>
        </delivery-options></offer></yml_catalog>""",
        Terms(9, currency="RUB", availability="sold out", shipping=300),
    ),
    "schema.org": (
        product(
            {
                "availability": "https://schema.org/SoldOut",
                "shippingDetails": {"shippingRate": {"value": 0}},
                "priceSpecification": [
                    {"price": 12, "priceType": "https://schema.org/StrikethroughPrice"},
                    {"price": 9, "priceCurrency": "EUR", "valueAddedTaxIncluded": False},
                    {"price": 5, "priceType": "https://schema.org/SalePrice", "validThrough": "2026-01-31"},
                ],
            }
        ),
        Terms(9, 5, "", "2026-01-31", "EUR", "sold out", 0, is_net=True),
    ),
    "schema.org by weight": (
        product({"priceSpecification": {"price": 3, "referenceQuantity": {"value": 100, "unitCode": "GRM"}}}),
        Terms(3, basis="kg", per=0.1),
    ),
    "schema.org with a unit price": (
        product({"price": 9, "priceSpecification": {"price": 36, "referenceQuantity": {"unitCode": "KGM"}}}),
        Terms(9),
    ),
    "BMEcat": (
        bmecat(
            "<PRODUCT><SUPPLIER_PID>1</SUPPLIER_PID><PRICE_QUANTITY>100</PRICE_QUANTITY>"
            + bmecat_price("nrp", 30)
            + bmecat_price("net_list", 7, dates="<VALID_END_DATE>2025-12-31</VALID_END_DATE>")
            + bmecat_price("net_list", 8, "<LOWER_BOUND>500</LOWER_BOUND>")
            + bmecat_price("net_list", 10, "<TAX>0.19</TAX><PRICE_FACTOR>0.9</PRICE_FACTOR>")
            + "</PRODUCT>"
        ),
        Terms(9, currency="EUR", basis="piece", per=100, is_net=True, tax=19),
    ),
    "BMEcat with a dated price": (
        bmecat(
            "<PRODUCT><SUPPLIER_PID>1</SUPPLIER_PID>"
            + bmecat_price("gros_list", 9)
            + bmecat_price("gros_list", 5, dates='<DATETIME type="valid_end_date"><DATE>2026-06-30</DATE></DATETIME>')
            + "</PRODUCT>"
        ),
        Terms(9, 5, "", "2026-06-30", "EUR"),
    ),
    "Shopify": (
        "Handle,Title,Option1 Value,Variant SKU,Variant Compare At Price,Variant Price,Status\n"
        "mug,mug,S,1,12,8,draft\nmug,,L,2,12,9,\n",
        Terms(9, availability="sold out", is_inactive=True),
    ),
    "WooCommerce": (
        "ID,Type,Name,Published,Date sale price starts,Date sale price ends,In stock?,Sale price,Regular price\n"
        "1,simple,mug,1,2026-07-01 0:00:00,2026-07-09 23:59:59,backorder,5,9\n",
        Terms(9, 5, "2026-07-01", "2026-07-09", availability="in stock"),
    ),
    "Magento": (
        "sku,attribute_set_code,name,product_online,price,special_price,special_price_from_date,special_price_to_date\n"
        "1,Default,mug,2,9.000000,5.000000,3/1/21,3/8/21\n",
        Terms(9, 5, "2021-03-01", "2021-03-08", availability="sold out", is_inactive=True),
    ),
    "Amazon": (
        "item-name\tseller-sku\tprice\tquantity\tproduct-id-type\tadd-delete\nmug\t1\t9\t0\t1\td\n",
        Terms(9, availability="sold out", is_deleted=True),
    ),
}


@pytest.mark.parametrize("name", FEEDS)
def test_feed_formats(reader, name):
    content, terms = FEEDS[name]
    read = reader(content)
    assert terms_in(read)[-1] == terms
    assert not read.is_update


@pytest.mark.parametrize("action", ["T_UPDATE_PRODUCTS", "T_UPDATE_PRICES"])
def test_a_bmecat_update(reader, action):
    products = (
        f'<PRODUCT mode="{mode}"><SUPPLIER_PID>{mode}</SUPPLIER_PID></PRODUCT>' for mode in ("update", "delete")
    )
    read = reader(bmecat("".join(products), action))
    assert read.is_update and [terms.is_deleted for terms in terms_in(read)] == [False, True]
    assert not read.notes()


def test_inspect_shows_the_terms(tmp_path, capsys):
    (tmp_path / "file").write_text("id,title,price,stock\n1,tea,36 €/kg + VAT,0\n", encoding="utf-8")
    main(["inspect", str(tmp_path / "file")])
    assert "regular price 36, in EUR, per 1 kg, plus tax, sold out" in capsys.readouterr().out

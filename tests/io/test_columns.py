"""Which column is which field, what stays out of the matched text, and `offermatch inspect`."""

import io
import sys

import pytest

from offermatch import Input, InputError, Offer
from offermatch.apps.cli import main
from offermatch.io.reader import record_cells
from offermatch.io.reading import as_offer, read_catalog, read_matches, read_offers
from tests.formats_support import read

MUG = Offer(id="1", title="mug", brand="Fennwick", gtin="9521079269194", price=2.5)


@pytest.mark.parametrize(
    "header",
    [
        "SKU;Product Name;Manufacturer;UPC;Price (EUR)",
        " sku ;PRODUCT_NAME;brandName;ean-13;price_usd",
        "Art.-Nr.;Bezeichnung;Hersteller;EAN;Preis",
        "Référence;Désignation;Marque;Code-barres;Prix TTC",
        "Indeks;Nazwa produktu;Producent;Kod kreskowy;Cena",
        "Артикул;Наименование;Бренд;Штрихкод;Цена",
    ],
)
def test_usual_names(tmp_path, header):
    assert read(tmp_path / "file", f"{header}\n1;mug;Fennwick;9521079269194;2,50\n") == ([MUG], "")


def test_the_user_settles_the_rest(tmp_path):
    data = "id,Title,Name,finish,Stock\n7,cup,mug,matt,3\n"
    with pytest.raises(InputError, match="'Title' and 'Name' could each be the title"):
        read(tmp_path / "file", data)
    columns = {"title": "name", "id": "", "ignore": ["finish"], "attribute": "Stock"}
    assert read(tmp_path / "file", columns=columns).records == [Offer(id="1", title="mug", attributes={"Stock": "3"})]
    with pytest.raises(InputError, match="no column 'Titel'.*'Name'"):
        read(tmp_path / "file", columns={"title": "Titel"})
    with pytest.raises(InputError, match="cannot be 'heading'"):
        read(tmp_path / "file", columns={"heading": "Name"})


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("Image URL", "front"),
        ("Lagerbestand", "viel"),
        ("internal_code", "AB CD"),
        ("code", "12G"),
        ("Remarks", "checked"),
        *(("x", cell) for cell in ("https://shop.example/1", "a.jpg", "17", "Q7-Z", "yes", "In stock", "word " * 50)),
        *(("x", cell) for cell in ("2024-03-01T10:00:00Z", "01.02.2024", "Jan 5 2024", "1/2/24 10:00 AM")),
    ],
)
def test_bookkeeping_does_not_change_a_record(tmp_path, name, cell):
    assert read(tmp_path / "file", f"id,title,{name}\n1,mug,{cell}\n").records == [Offer(id="1", title="mug")]


@pytest.mark.parametrize(
    ("name", "cell", "kept"),
    [
        ("amount", "500 ml", "500 ml"),
        ("x", "500ml", "500ml"),
        ("x", "11 Pro 2019", "11 Pro 2019"),
        ("Size", "8/10/12", "8/10/12"),
        ("Model code", "VD-1840", "VD-1840"),
        ("Pack quantity", "6", "6"),
        ("Volume (ml)", "500", "500 ml"),
        ("Weight （kg）", "2", "2 kg"),
    ],
)
def test_what_describes_the_product_is_an_attribute(tmp_path, name, cell, kept):
    assert read(tmp_path / "file", f"title,{name}\nmug,{cell}\n").records[0].attributes == {name: kept}


def test_a_record_is_the_same_alone_in_a_list_and_in_a_file(tmp_path):
    rows = [{"id": "1", "name": "mug", "x": "blue"}, {"id": "2", "name": "cup", "x": "https://shop.example/2"}]
    records = read(tmp_path / "file", "id,name,x\n1,mug,blue\n2,cup,https://shop.example/2\n").records
    assert records == list(read_offers(rows)) == list(map(as_offer, rows))
    assert records == [as_offer(record_cells(record)) for record in records]


def test_a_catalog_without_ids_is_numbered(tmp_path, caplog):
    (tmp_path / "file").write_text("name\nmug\n\ncup\n")
    assert [product.id for product in read_catalog(tmp_path / "file")] == ["1", "2"]
    assert "rows are numbered" in caplog.text
    assert read_catalog(Input([{"Was": "mug"}], columns={"title": "Was"}))[0].id == "1"


def test_product_id_is_the_answer_only_among_matches(tmp_path):
    assert read(tmp_path / "file", "Product ID,title\nP1,mug\n").records == [Offer(id="P1", title="mug")]
    assert read_matches(tmp_path / "file", {"P1"}) == [(Offer(id="1", title="mug"), "P1")]


def test_a_data_frame_keeps_barcodes_with_gaps():
    import pandas

    frame = pandas.DataFrame({"title": ["mug", "cup"], "EAN": [9521079269194, None], "price": [1.125, None]})
    assert [(offer.gtin, offer.price) for offer in read_offers(frame)] == [("9521079269194", 1.125), ("", None)]


def test_inspect_says_what_was_understood(tmp_path, capsys):
    (tmp_path / "file").write_text("Was;EAN;Link;Farbe\nmug\x1b;8.9E+12;x;grün\n" + "cup;;;\n" * 19, "utf-8")
    assert main(["inspect", str(tmp_path / "file"), "--column", "title=Was"]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    for part in ("20 records", "semicolons", "utf-8", "title Was", "attributes Farbe", "bookkeeping: Link", "mug?"):
        assert part in printed
    assert "rounded (export that column as text): 1, first in row 2: '8.9E+12'" in printed


@pytest.mark.parametrize(("choice", "reason"), [("id=", "as asked"), ("id=Ref", "another column is the id")])
def test_inspect_says_why_a_known_column_is_left_out(tmp_path, capsys, choice, reason):
    (tmp_path / "file").write_text("sku,Ref,name\n1,a,mug\n")
    assert main(["inspect", str(tmp_path / "file"), "--column", choice]) == 0
    assert f"{reason}: sku" in capsys.readouterr().out


def test_inspect_reads_standard_input(monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"sku;name;price\n007;mug;1,5\n")))
    assert main(["inspect", "-", "--out", "-"]) == 0
    assert capsys.readouterr().out.splitlines()[1:] == ["007,mug,,,,,1.50,,,"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--column", "Name"], "Write FIELD=NAME"),
        (["--column", "brand=Marke"], "no column 'Marke'"),
        (["--sheet", "a", "--sheet", "b"], "once for each"),
    ],
)
def test_a_bad_reading_option_is_named(tmp_path, capsys, options, message):
    (tmp_path / "file").write_text("title\nmug\n")
    assert main(["inspect", str(tmp_path / "file"), *options]) == 2
    assert message in capsys.readouterr().err

"""However a table was saved, it gives the records of the clean file, or a message."""

import gzip
import json
import unicodedata

import pyarrow
import pytest
from pyarrow import parquet

from offermatch import InputError, Offer
from tests.formats_support import read, write_workbook

CLEAN = "id,title,brand,gtin,price\n007,Crème brûlée dish,NA,0614141732050,18.50\n8,Kühlschrank weiß,Kaldora,,1249\n"
RECORDS = [
    Offer(id="007", title="Crème brûlée dish", brand="NA", gtin="0614141732050", price=18.5),
    Offer(id="8", title="Kühlschrank weiß", brand="Kaldora", price=1249),
]
OBJECTS = [
    {"sku": "007", "name": "Crème brûlée dish", "brand": {"name": "NA"}, "ean": "0614141732050", "price": 18.5},
    {"sku": 8, "name": "Kühlschrank weiß", "brand": {"name": "Kaldora"}, "price": "1.249,00 €"},
]
SAME = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace("18.50", "18,50"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "currency signs": CLEAN.replace("18.50", "€18.50").replace("1249", '"$1,249.00"'),
    "spaces before quotes": CLEAN.replace(",", ", ").replace("Kaldora", '"Kaldora"'),
    "guarded zeros": CLEAN.replace("007", '="007"').replace("0614", "'0614"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "decomposed": unicodedata.normalize("NFD", CLEAN),
    "non-breaking spaces": CLEAN.replace(" ", "\xa0"),
    "empty rows": CLEAN.replace("\n", "\n\n,,,,\n"),
    "title rows": f"Price list; spring\nSupplier,Kaldora\n\n{CLEAN}",
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "repeated header": CLEAN + CLEAN.splitlines(keepends=True)[0],
    "gzip": gzip.compress(CLEAN.encode()),
    "JSON": json.dumps(OBJECTS),
    "JSON under a key": json.dumps({"id": 1, "title": "Feed", "errors": [], "products": OBJECTS}, indent=1),
    "JSON Lines": "\n\n".join(map(json.dumps, OBJECTS)),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")},
}


@pytest.mark.parametrize("case", SAME)
def test_the_same_records_as_the_clean_file(tmp_path, case):
    assert read(tmp_path / "file", SAME[case]).records == RECORDS


@pytest.mark.parametrize(
    ("encoding", "title"),
    [
        ("cp1252", "Größe M Jacke"),
        ("cp1252", "Bluetooth® Sony™"),
        ("cp1250", "Żółty ręcznik"),
        ("cp1251", "Дрель Voltrask ударная"),
    ],
)
def test_a_windows_code_page_is_guessed_and_named(tmp_path, encoding, title):
    records, notes = read(tmp_path / "file", f"id;title\n1;{title}\n".encode(encoding))
    assert records[0].title == title
    assert f"guessed to be {encoding}" in notes


def test_a_given_encoding_overrules_the_guess(tmp_path):
    data = "id,title\n1,mug\n2,Mýdlo\n".encode("cp1250")
    assert read(tmp_path / "file", data, encoding="cp1250") == (
        [Offer(id="1", title="mug"), Offer(id="2", title="Mýdlo")],
        "",
    )
    with pytest.raises(InputError, match="line 3: not valid utf-8.*--encoding"):
        read(tmp_path / "file", encoding="utf-8")
    with pytest.raises(InputError, match="no encoding 'klingon'"):
        read(tmp_path / "file", encoding="klingon")


def test_accents_that_come_late_decide_the_encoding(tmp_path):
    rows = "".join(f"{number},mug,{'x' * 100_000}\n" for number in range(25))
    data = f"id,title,description\n{rows}a,Crème brûlée dish,Kühlschrank weiß\n".encode("cp1252")
    assert read(tmp_path / "file", data).records[-1].title == "Crème brûlée dish"


@pytest.mark.parametrize(
    ("data", "titles"),
    [
        ("title\nmug, red\ncup; blue\n", ["mug, red", "cup; blue"]),
        ('id\ttitle\n1\t"Duo" pan 12"\n2\tmug\n', ['"Duo" pan 12"', "mug"]),
        ('id,title\n1,"AC\\DC\nmug"\n', ["AC\\DC mug"]),
        ('{"name": "mug", "images": [{"id": 1, "name": "front"}]}', ["mug"]),
        ('{"products": []}', []),
        ('["mug", "cup"]', ["mug", "cup"]),
    ],
)
def test_unusual_shapes(tmp_path, data, titles):
    assert [record.title for record in read(tmp_path / "file", data).records] == titles


@pytest.mark.parametrize(
    ("data", "note"),
    [
        ("title\nmug\n", "rows are numbered"),
        ("id,title,gtin\n1,mug,8.9E+12\n", "barcodes that a spreadsheet rounded"),
        ("id,title,gtin\n1,mug,9521079269190\n", "barcodes that are not valid"),
        ("id,title,price\n1,mug,1.234\n", "read as thousands: 1, first in row 2: '1.234'"),
        ("id,title,price\n1,mug,2 for $10\n", "count as unknown"),
        ("id,title,price\n1,mug,1", "no line end"),
        ("id,title,\n1,mug,red\n", "without a name"),
        ("id,title\n1,\n", "titles without a letter or digit"),
        ('id\ttitle\n1\t"mug\n', "quotes are not in pairs"),
    ],
)
def test_a_doubt_is_named(tmp_path, data, note):
    assert note in read(tmp_path / "file", data).notes


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ('id,title\n1,"mug\n2,cup\n3,pan 12"\n', "row 2: a quote runs on"),
        ("Report\nfoo,title x\n1,mug\n", "has no column 'title'"),
        ('{"new": [{"title": "a"}], "old": [{"title": "b"}]}', "several lists of records: 'new', 'old'"),
        ('[{"title": "a"}, 7]', "record 2 is not an object"),
        (b"\xd0\xcf\x11\xe0" + bytes(99), "Save it again as .xlsx"),
    ],
)
def test_an_ambiguous_file_is_refused(tmp_path, data, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path / "file", data)


def test_a_workbook_keeps_numbers_as_digits(tmp_path):
    rows = [["Price list"], [], ["SKU", "Name", "EAN", "Price"], [1001, "mug", 9521079269194, 1.125], ["007", 2024]]
    records, notes = read(write_workbook(tmp_path / "file", {"Notes": [["hello"]], "Data": rows}))
    assert records == [Offer(id="1001", title="mug", gtin="9521079269194", price=1.125), Offer(id="007", title="2024")]
    assert "only the sheet 'Data'" in notes


def test_a_sheet_must_be_chosen_among_several(tmp_path):
    file = write_workbook(tmp_path / "file", {"Old": [["title"], ["mug"]], "New": [["title"], ["cup"]]})
    assert read(file, sheet="new").records[0].title == "cup"
    with pytest.raises(InputError, match="several sheets: 'Old', 'New'.*--sheet"):
        read(file)
    with pytest.raises(InputError, match="no sheet 'Newer'"):
        read(file, sheet="Newer")


def test_parquet_keeps_barcodes_with_gaps(tmp_path):
    parquet.write_table(pyarrow.table({"title": ["mug", "cup"], "ean": [9521079269194, None]}), tmp_path / "file")
    assert [record.gtin for record in read(tmp_path / "file").records] == ["9521079269194", ""]

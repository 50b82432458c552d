"""Files that are too large, cut short, or that would have XML do more than hold text."""

import gzip

import pytest

from offermatch import InputError
from offermatch.io import limits
from offermatch.io.writing import write_table
from tests.formats_support import read, write_workbook

LONG, HUGE = "a" * (limits.FIELD_CHARACTERS + 1), "a" * (limits.RECORD_BYTES + 2**17)
DEEP = "[" * (limits.NESTING + 1) + "]" * (limits.NESTING + 1)
FEED = "<SHOP><SHOPITEM><PRODUCT>{}</PRODUCT></SHOPITEM></SHOP>"
PAST_A_LIMIT = {
    "CSV field": (f"title\n{LONG}\n", "row 2: a field is longer"),
    "JSON field": (f'[{{"title": "{LONG}"}}]', "record 1: a field is longer"),
    "XML field": (FEED.format(LONG), "item 1: a field is longer"),
    "CSV record": (f"title\n{HUGE}\n", "row 2 is larger"),
    "JSON record": (f'[{{"title": "mug"}}, {{"title": "{HUGE}"}}]', "record 2 is larger"),
    "XML record": (FEED.format(HUGE), "record 1 is larger"),
    "header": ("id,title" + ",a" * limits.COLUMNS + "\n", "2,000 columns"),
    "row": ("id,title\n1,mug" + "," * 20_000 + "\n", "row 2 has more than"),
    "JSON nesting": (f'[{{"title": {DEEP}}}]', "nested deeper"),
    "JSON Lines nesting": ('{"title": "a"}\n{"title": ' + "[" * 100_000 + "}\n", "line 2 is nested deeper"),
    "nesting in a cell": (f'title,attributes\nmug,"{{""a"": {DEEP}}}"\n', "row 2 is nested deeper"),
    "XML nesting": (FEED.format("<a>" * 70 + "</a>" * 70), "nested deeper"),
    "XML nesting past libxml2's": (FEED.format("<a>" * 999), "nested deeper"),
    "JSON number": ('[{"title": "mug", "x": ' + "1" * 9_000 + "}]", "not valid JSON: a number has 4,300 digits"),
}


@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_past_a_limit(tmp_path, case):
    data, message = PAST_A_LIMIT[case]
    with pytest.raises(InputError, match=message):
        read(tmp_path / "file", data)


def test_the_longest_field_is_read(tmp_path):
    assert read(tmp_path / "file", f"title\n{LONG[1:]}\n").records[0].title == LONG[1:]


def test_a_file_that_unpacks_too_far(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 2**20)
    with pytest.raises(InputError, match="unpacks to more than 1 MiB"):
        read(tmp_path / "file", gzip.compress(HUGE.encode()))


def test_a_stray_cell_in_a_far_corner(tmp_path):
    with pytest.raises(InputError, match="Delete stray cells"):
        read(write_workbook(tmp_path / "file", {"A": [["title"], *[[]] * 50_000, [*[None] * 500, "x"]]}))


def test_declared_entities_are_refused(tmp_path):
    with pytest.raises(InputError, match="declares XML entities"):
        read(tmp_path / "file", '<!DOCTYPE SHOP [<!ENTITY a "mug">]>' + FEED.format("&a;"))


def test_a_doctype_is_not_loaded(tmp_path):
    (tmp_path / "shop.dtd").write_text('<!ENTITY other "loaded">')
    data = f'<!DOCTYPE SHOP SYSTEM "{tmp_path / "shop.dtd"}">' + FEED.format("Cr&egrave;me &other;")
    assert read(tmp_path / "file", data).records[0].title == "Crème &other;"


@pytest.mark.parametrize("extension", ["csv", "csv.gz", "xlsx", "json", "jsonl", "parquet", "xml"])
def test_a_truncated_file_is_an_error(tmp_path, extension):
    file = tmp_path / f"file.{extension}"
    if extension == "xml":
        file.write_text(FEED.format("mug"))
    else:
        write_table(str(file), ["id", "title", "brand"], [[str(number), "a large mug", "F"] for number in range(9)])
    whole = file.read_bytes()
    for lost in (4, 9, 14):
        with pytest.raises(InputError, match="cut short|complete"):
            read(file, whole[:-lost])

"""Small files that would unpack to take all memory."""

import zipfile

import pytest
import xlsxwriter

from offermatch import InputError
from offermatch.io.reading import read_catalog

ODS = """<d xmlns:t="urn:oasis:names:tc:opendocument:xmlns:table:1.0"
xmlns:x="urn:oasis:names:tc:opendocument:xmlns:text:1.0">
<t:table t:name="a"><t:table-row t:number-rows-repeated="{}"><t:table-cell t:number-columns-repeated="{}">
<x:p>{}</x:p></t:table-cell></t:table-row></t:table></d>"""


@pytest.mark.parametrize("cells", [(9_000, 100, "x" * 30_000), (1, 1, '<x:s x:c="4000000000"/>'), (19_000, 1_000, "1")])
def test_repeats_in_an_ods_file(tmp_path, cells):
    with zipfile.ZipFile(file := tmp_path / "a.ods", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("content.xml", ODS.format(*cells))
    with pytest.raises(InputError, match="a.ods unpacks to more than"):
        read_catalog(file)


def test_one_huge_shared_string(tmp_path):
    with xlsxwriter.Workbook(file := tmp_path / "a.xlsx") as workbook:
        workbook.add_worksheet().write_column(0, 0, ["title", *["x" * 32_000] * 20_000])
    with pytest.raises(InputError, match="a.xlsx unpacks to more than"):
        read_catalog(file)


@pytest.mark.parametrize("name", ["a.csv", "content.xml"])
@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_packing_whose_memory_has_no_bound(tmp_path, method, name):
    with zipfile.ZipFile(file := tmp_path / "a.zip", "w", method) as archive:
        archive.writestr(name, "title")
    with pytest.raises(InputError, match="a.zip is packed in a rare way"):
        read_catalog(file)

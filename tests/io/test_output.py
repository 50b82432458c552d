"""Results read back as they were written, and a file appears whole or not at all."""

import sys
import zipfile

import pytest
from hypothesis import example, given, seed, settings
from hypothesis import strategies as st

from offermatch import Input, InputError
from offermatch.io.output import check_output, check_outputs
from offermatch.io.reading import read_columns
from offermatch.io.values import text
from offermatch.io.writing import write_table

EXTENSIONS = ["csv", "tsv", "xlsx", "json", "jsonl", "parquet", "csv.gz", "jsonl.gz"]
COLUMNS = ("id", "title", "brand", "probability")
CELLS = st.text(max_size=12) | st.text("=+-@'\" ,;|\t\r\n0.1Eé<>&_x", max_size=8)


@pytest.mark.parametrize("extension", EXTENSIONS)
@seed(1)
@settings(max_examples=40)
@given(st.lists(st.tuples(CELLS, CELLS), max_size=4))
@example([("=1+1", "'=1+1"), ("007", "8.9E+12"), ("a\rb", '="007"'), ("<r>a</r>", "_x000D_"), ("NA", "null")])
def test_a_table_reads_back(tmp_path_factory, extension, cells):
    file = tmp_path_factory.getbasetemp() / f"table.{extension}"
    rows = [[f"0{number}", *pair, "0.25"] for number, pair in enumerate([("mug", ""), *cells])]
    write_table(str(file), COLUMNS, rows)
    source = Input(file, encoding="utf-8")  # control characters would look like a binary file
    assert [row for _, row in read_columns(source, "table", COLUMNS)] == [list(map(text, row)) for row in rows]


def test_a_csv_opens_in_excel(tmp_path):
    write_table(str(tmp_path / "a.csv"), ["title"], [["Crème"], ["=1+1"], [" @x"], ["-12"]])
    assert (tmp_path / "a.csv").read_text("utf-8") == "\ufefftitle\nCrème\n'=1+1\n' @x\n-12\n"


def test_a_workbook_holds_no_formula(tmp_path):
    write_table(str(tmp_path / "a.xlsx"), ["title", "probability"], [["=1+1", "0.5"], ["mug", "nan"]])
    with zipfile.ZipFile(tmp_path / "a.xlsx") as archive:
        sheet = archive.read("xl/worksheets/sheet1.xml").decode()
    assert "<t>=1+1</t>" in sheet and "<v>0.5</v>" in sheet and "<f>" not in sheet


def test_a_cell_too_long_for_excel_is_not_cut(tmp_path):
    with pytest.raises(InputError, match="row 2: Excel holds"):
        write_table(str(tmp_path / "a.xlsx"), ["title"], [["a" * 40_000]])


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_an_interrupted_write_leaves_the_earlier_file(tmp_path, extension):
    def rows():
        yield ["mug"]
        raise KeyboardInterrupt

    file = tmp_path / f"a.{extension}"
    file.write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        write_table(str(file), ["title"], rows())
    assert list(tmp_path.iterdir()) == [file] and file.read_text() == "earlier"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("in.csv", "overwrite"),
        ("link.csv", "overwrite"),
        ("absent/a.csv", "not a writable folder"),
        (".", "not a regular file"),
        ("a.xls", "not written"),
        ("a.xlsx.gz", "not written"),
    ],
)
def test_a_bad_path_is_refused_at_once(tmp_path, name, message):
    (tmp_path / "in.csv").touch()
    (tmp_path / "link.csv").symlink_to("in.csv")
    with pytest.raises(InputError, match=message):
        check_output(str(tmp_path / name), [str(tmp_path / "in.csv")])


def test_the_file_behind_standard_input_is_not_replaced(tmp_path, monkeypatch):
    with (tmp_path / "in.csv").open("w+") as stream, pytest.raises(InputError, match="overwrite"):
        monkeypatch.setattr(sys, "stdin", stream)
        check_output(stream.name, ["-"])


def test_two_outputs_need_two_files(tmp_path):
    with pytest.raises(InputError, match="--out and --merged both name"):
        check_outputs(dict.fromkeys(["--out", "--merged"], str(tmp_path / "a.csv")), [])

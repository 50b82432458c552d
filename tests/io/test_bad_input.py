"""Each error names the file, the row where there is one, and the remedy."""

import re

import pytest

from offermatch import InputError
from offermatch.apps.cli import main
from offermatch.training import TrainingConfig, train
from tests.support import CATALOG, OFFERS

BAD_FILES = {
    "missing catalog": ("catalog", None, " cannot be read.*Check the path"),
    "empty file": ("catalog", b"", " is empty.*header"),
    "no products": ("catalog", b"id,title\n", " holds no products.*Add a row"),
    "binary file": ("catalog", bytes(range(256)) * 4, " is not a text file.*Save it as CSV"),
    "no title column": ("catalog", b"id,label\n1,mug\n", " has no column 'title'.*'label'.*Rename"),
    "two title columns": ("catalog", b"id,title,name\n1,mug,cup\n", ": 'title' and 'name'.*Choose one"),
    "repeated column": ("catalog", b"id,title,Title\n1,mug,cup\n", ".*'title' appears twice.*Rename"),
    "repeated id": ("catalog", b"id,title\n7,mug\n8,cup\n7,jug\n", ", row 4.*'7'.*row 2.*id of its own"),
    "empty id": ("catalog", b"id,title\n1,mug\n,cup\n", ", row 3.*id is empty.*Fill it in"),
    "extra field": ("catalog", b"id,title\n1,mug\n2,cup, red\n3,jug\n", ", row 3.*3 fields.*quotes"),
    "open quote": ("catalog", b'id,title\n1,mug\n2,"cup\n3,jug\n', ", row 3.*Close every quoted field"),
    "missing matches": ("matches", None, " cannot be read.*Check the path"),
    "no product_id column": ("matches", b"id,title\n1,mug\n", " has no column 'product_id'.*Rename"),
    "unknown product": ("matches", b"title,product_id\ndrill,P01\nmug,X9\n", ", row 3.*'X9'.*Add the product"),
}


def refusal(capsys, *arguments):
    """The one line that the command prints as it exits with status 2."""
    assert main([str(argument) for argument in arguments]) == 2
    printed = capsys.readouterr()
    assert printed.out == ""
    (line,) = printed.err.splitlines()
    return line


@pytest.mark.parametrize("case", BAD_FILES)
def test_a_bad_file_stops_training_before_it_starts(tmp_path, capsys, case):
    role, data, message = BAD_FILES[case]
    file = tmp_path / "bad.csv"
    if data is not None:
        file.write_bytes(data)
    with pytest.raises(InputError, match=re.escape(str(file)) + message) as error:
        train(**{"catalog": CATALOG, role: file})
    arguments = [file] if role == "catalog" else [CATALOG, "--matches", file]
    assert str(error.value) in refusal(capsys, "train", *arguments, "--out", tmp_path / "model")
    assert set(tmp_path.iterdir()) <= {file}


@pytest.mark.parametrize(
    ("catalog", "message"),
    [
        ([], "catalog holds no products"),
        ([{"id": 1, "title": "mug"}, {"id": "1", "title": "cup"}], "catalog, row 2.*'1'"),
        ([{"id": "", "title": "mug"}], "catalog, row 1: the id is empty"),
    ],
)
def test_bad_records_are_refused_too(catalog, message):
    with pytest.raises(InputError, match=message):
        train(catalog)


@pytest.mark.parametrize(
    ("name", "value"),
    [("steps", -1), ("batch_size", 0), ("mining", "hardest"), ("dropout", 1.0), ("synthetic_share", 2), ("seed", -1)],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(InputError, match=f"{name} is .*but must be"):
        TrainingConfig(**{name: value})


@pytest.mark.parametrize(("option", "value"), [("--steps", "-1"), ("--encoder", "other"), ("--device", "abacus")])
def test_a_bad_option_is_named(tmp_path, capsys, option, value):
    assert value in refusal(capsys, "train", CATALOG, "--out", tmp_path / "model", option, value)
    assert not any(tmp_path.iterdir())


def test_train_refuses_a_foreign_folder_before_it_starts(tmp_path, capsys):
    (tmp_path / "notes.txt").write_text("mine")
    assert "not replaced" in refusal(capsys, "train", CATALOG, "--out", tmp_path)


def test_match_refuses_a_missing_or_partial_model(model_copy, tmp_path, capsys):
    assert "offermatch train" in refusal(capsys, "match", tmp_path / "absent", OFFERS, "--out", "-")
    (model_copy / "manifest.json").unlink()
    assert "incomplete" in refusal(capsys, "match", model_copy, OFFERS, "--out", "-")


def test_bad_offers_leave_an_earlier_result_alone(model_dir, tmp_path, capsys):
    offers, result = tmp_path / "offers.csv", tmp_path / "result.csv"
    offers.write_text("id,title\n1,mug\n2,cup,blue\n")
    result.write_text("earlier")
    assert f"{offers}, row 3" in refusal(capsys, "match", model_dir, offers, "--out", result)
    assert result.read_text() == "earlier"


@pytest.mark.parametrize("out", ["offers.csv", "model/result.csv", "absent/result.csv", "."])
def test_match_refuses_an_output_that_is_an_input_or_cannot_be_written(model_copy, tmp_path, capsys, out):
    offers = tmp_path / "offers.csv"
    offers.write_text("id,title\n1,mug\n")
    assert str(tmp_path / out) in refusal(capsys, "match", model_copy, offers, "--out", tmp_path / out)
    assert offers.read_text() == "id,title\n1,mug\n"

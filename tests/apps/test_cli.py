import csv
import io
import subprocess
import sys

import pytest

from offermatch import Matcher
from offermatch.apps.cli import main
from tests.support import CATALOG, EXAMPLES, MATCHES, OFFERS, read_rows

COLUMNS = "offer_id,decision,product_id,candidate_id,probability,offer_title,candidate_title,reasons,original_decision"


def run(*arguments):
    assert main([str(argument) for argument in arguments]) == 0


def run_apart(*arguments):
    """Run the command in a new process. Returns its output and the packages that it imported."""
    command = [sys.executable, "-X", "importtime", "-m", "offermatch", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    imported = {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert "offermatch" in imported
    return done.stdout, imported


def test_from_csv_files_to_a_file_of_matches(tmp_path, capsys):
    model, result = tmp_path / "model", tmp_path / "result.csv"
    run("train", CATALOG, "--matches", MATCHES, "--out", model, "--steps", 10, "--mining", "batch-hard", "--seed", 3)
    run("match", model, OFFERS, "--out", result)
    printed = capsys.readouterr()
    assert printed.out == ""
    assert "Trained on 70 products" in printed.err and "\r" not in printed.err  # a bar is for terminals
    assert "13 offers" in printed.err
    assert set(tmp_path.iterdir()) == {model, result}

    rows = read_rows(result)
    assert ",".join(rows[0]).startswith(COLUMNS)
    for row, answer in zip(rows, Matcher.load(model).match_many(OFFERS), strict=True):
        best = answer.candidates[0].product
        assert (row["offer_id"], row["offer_title"]) == (answer.offer.id, answer.offer.title)
        assert (row["candidate_id"], row["candidate_title"]) == (best.id, best.title)
        assert (row["decision"], row["product_id"]) == (answer.decision, best.id if answer.product else "")
        assert float(row["probability"]) == pytest.approx(answer.probability, abs=1e-4)
        assert all(reason in row["reasons"] for reason in answer.reasons)


@pytest.fixture
def small_files(tmp_path):
    catalog, offers = tmp_path / "catalog.csv", tmp_path / "offers.csv"
    catalog.write_text("id,title\n01,Voltrask VD-1840 drill\n02,Kaldora KF-340W fridge\n03,Inkora 62XL ink\n")
    offers.write_text("title\nfridge KF340W Kaldora\nvoltrask vd1840\n")
    return catalog, offers


def test_match_answers_from_a_catalog_without_torch(small_files):
    output, imported = run_apart("match", *small_files, "--out", "-")
    assert "numpy" in imported and "torch" not in imported
    rows = csv.DictReader(io.StringIO(output))
    assert [(row["offer_id"], row["product_id"]) for row in rows] == [("1", "02"), ("2", "01")]


def test_match_refuses_a_catalog_without_titles(small_files, capsys):
    small_files[0].write_text("id,title\n01,\n02,-\n")
    assert main(["match", *map(str, small_files), "--out", "-"]) == 2
    assert "catalog.csv: every title is empty" in capsys.readouterr().err


def test_match_trains_on_the_spot_when_the_encoder_alone_is_to_answer(small_files, capsys):
    run("match", *small_files, "--out", "-", "--encoder-only")
    rows = csv.DictReader(io.StringIO(capsys.readouterr().out))
    assert [(row["offer_id"], row["candidate_id"]) for row in rows] == [("1", "02"), ("2", "01")]


def test_match_passes_its_options_on(matcher, model_dir, tmp_path):
    run("match", model_dir, OFFERS, "--out", tmp_path / "result.csv", "--encoder-only", "--precision", 0.6)
    answers = matcher.match_many(OFFERS, encoder_only=True, precision=0.6)
    for row, answer in zip(read_rows(tmp_path / "result.csv"), answers, strict=True):
        assert row["decision"] == answer.decision
        assert float(row["probability"]) == pytest.approx(answer.probability, abs=1e-4)


def test_an_empty_title_gets_a_row_and_a_formula_is_made_inert(model_dir, tmp_path):
    offers, result = tmp_path / "offers.csv", tmp_path / "result.csv"
    offers.write_text("id,title\n1,\n2,=1+1\n")
    run("match", model_dir, offers, "--out", result)
    empty, formula = read_rows(result)
    assert (empty["decision"], empty["product_id"]) == ("none", "")
    assert empty["reasons"]
    assert formula["offer_title"] == "'=1+1"


def test_help_imports_nothing_heavy():
    output, imported = run_apart("--help")
    assert "train" in output
    assert not imported & {"torch", "transformers", "onnxruntime", "numpy"}


def test_loading_and_matching_import_no_training_library(model_dir):
    output, imported = run_apart("match", model_dir, OFFERS, "--out", "-")
    assert output.startswith(COLUMNS)
    assert len(output.splitlines()) == 1 + len(read_rows(OFFERS))
    assert not imported & {"torch", "transformers", "sentence_transformers", "datasets", "lightgbm", "scipy"}


def test_the_demo_table_is_aligned(model_dir, tmp_path):
    run("match", model_dir, OFFERS, "--out", tmp_path / "result.csv")
    command = [sys.executable, "-X", "utf8", EXAMPLES / "show.py", tmp_path / "result.csv"]
    header, _, *lines = subprocess.check_output(command, encoding="utf-8").splitlines()
    assert header.split() == ["offer", "decision", "candidate", "probability", "reasons"]
    for line, row in zip(lines, read_rows(tmp_path / "result.csv"), strict=True):
        assert line[header.index("decision") :].startswith(row["decision"])

"""offermatch dedup, as a user runs it."""

from pathlib import Path

import pytest

from offermatch.apps.cli import main
from offermatch.core.records import Product
from offermatch.jobs.dedup import scoring
from offermatch.jobs.dedup.files import review_table
from offermatch.jobs.dedup.listings import Listings
from offermatch.jobs.dedup.results import DoubtfulPair, Duplicates
from offermatch.model.ranking.pair_classifier import PairClassifier
from tests.support import read_rows

CATALOG = """id,title,brand,Price,currency,description,shelf
a,Voltrask VD-1840 18V Cordless Drill Driver,Voltrask,,USD,With a case,
b,Voltrask VD-1840 18V Cordless Drill Driver,,89.00,EUR,,
c,Brewmont BK-220 Steel Kettle 1.7 l,,25,EUR,,top
d,Lumessa Argan Repair Shampoo 250 ml,,4,EUR,,
e,Cordless Drill Driver Voltrask VD1840 18V,,,,,
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("catalog.csv").write_text(CATALOG)


def run(*options, out="out.csv"):
    assert main(["dedup", "catalog.csv", "--out", out, *options]) == 0
    return {row["id"]: row["cluster_id"] for row in read_rows(Path(out))}


def never(*arguments):
    raise AssertionError("a finished stage ran again")


def test_another_threshold_scores_nothing_again(monkeypatch):
    assert len(set(run().values())) == 3
    monkeypatch.setattr(PairClassifier, "score", never)
    monkeypatch.setattr(Listings, "near_pairs", never)
    assert len(set(run("--threshold", "1").values())) == 4


def test_an_interrupted_job_resumes(monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    expected = run("--work", "elsewhere", out="expected.csv")
    with monkeypatch.context() as patch:
        patch.setattr(scoring, "in_context", interrupt)
        assert main(["dedup", "catalog.csv", "--out", "out.csv"]) == 130
    assert not Path("out.csv").exists()
    monkeypatch.setattr(PairClassifier, "score", never)
    assert run() == expected


def test_a_changed_catalog_is_scored_afresh():
    run()
    Path("catalog.csv").write_text(CATALOG.replace("Cordless Drill Driver Voltrask VD1840 18V", "Oak garden bench"))
    assert len(set(run().values())) == 4


def test_marks_in_the_review_file_survive_reruns_and_follow_previous():
    Path("out-review.csv").write_text("id_a,id_b,mark,note\nc,d,Same,asked the seller\na,b,different,\n")
    for found in (run(), run(), run("--previous", "out.csv", out="next.csv")):
        assert found["c"] == found["d"] and found["a"] != found["b"]
    for file in ("out-review.csv", "next-review.csv"):
        marked = [(row["id_a"], row["mark"], row["note"]) for row in read_rows(Path(file)) if row["mark"]]
        assert marked == [("c", "Same", "asked the seller"), ("a", "different", "")]


def test_a_doubtful_pair_is_listed_once():
    pair = DoubtfulPair(Product(id="a", title="Lamp"), Product(id="b", title="Oak lamp"), 0.4, ("why",))
    duplicates = Duplicates(0.5, (), (), (), (pair,), {}, {}, 0.0, None, None, None, None, never, never)
    assert review_table(duplicates, [])[1] == [["a", "b", "", "0.4000", "Lamp", "Oak lamp", "why"]]
    assert len(review_table(duplicates, [{"id_a": "b", "id_b": "a", "mark": "", "note": "ask"}])[1]) == 1


def test_previous_keeps_ids_and_reports_changes(capsys):
    Path("out.csv").write_text("id,cluster_id\na,drill\ne,drill\nb,stray\nc,mixed\nd,mixed\n")
    found = run("--previous", "out.csv", "--report", "report.html")
    assert (found["b"], found["c"]) == ("drill", "mixed")
    said = capsys.readouterr().err
    assert "merged: drill, stray into drill" in said and "split: mixed into" in said
    assert "Since the previous run" in Path("report.html").read_text(encoding="utf-8")


def test_merged_keeps_all_columns_and_a_price_keeps_its_currency():
    found = run("--merged", "merged.csv")
    drill, kettle, _ = read_rows(Path("merged.csv"))
    assert list(drill) == [*CATALOG.splitlines()[0].split(","), "cluster_id", "merged_ids"]
    assert (drill["id"], drill["cluster_id"], drill["merged_ids"]) == ("a", found["a"], "b | e")
    assert (drill["Price"], drill["currency"], kettle["shelf"]) == ("89.00", "EUR", "top")


def test_a_catalog_without_rows():
    Path("catalog.csv").write_text("id,title\n")
    assert run("--merged", "merged.csv", "--report", "report.html") == {}


@pytest.mark.parametrize(
    "options",
    [
        *([option, "catalog.csv"] for option in ("--out", "--review", "--merged", "--report")),
        ["--marks", "marks.csv", "--out", "marks.csv"],
        ["--previous", "old.csv", "--merged", "old.csv"],
        ["--previous", "old.csv", "--merged", "old-review.csv"],
        ["--merged", "out.csv"],
        ["--threshold", "50"],
        ["--precision", "95"],
        ["--precision", "0.9", "--threshold", "0.5"],
        ["--marks", "contradictory.csv"],
    ],
)
def test_a_refused_run_changes_no_file(options, capsys):
    for name in ("marks.csv", "old-review.csv"):
        Path(name).write_text("id_a,id_b,mark\na,b,same\n")
    Path("contradictory.csv").write_text("id_a,id_b,mark\na,b,same\nb,a,different\n")
    Path("old.csv").write_text("id,cluster_id\na,x\n")
    before = {file: file.read_bytes() for file in Path().iterdir()}
    assert main(["dedup", "catalog.csv", "--out", "out.csv", *options]) == 2
    assert capsys.readouterr().err.startswith("offermatch: ")
    assert {file: file.read_bytes() for file in Path().iterdir()} == before


def test_a_model_lends_its_classifier_or_is_the_catalog(model_dir, products):
    found = run("--model", str(model_dir))
    assert found["a"] == found["b"] != found["c"]
    assert main(["dedup", str(model_dir), "--out", "own.csv", "--merged", "merged.csv"]) == 0
    assert len(read_rows(Path("own.csv"))) == len(products)

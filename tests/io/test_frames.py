"""Data frames, Arrow tables and cursors, on the way in and on the way out."""

import configparser
import sqlite3

import pandas
import polars
import pyarrow
import pytest

from offermatch import InputError, OfferMatchError, training
from offermatch.io.output import output_file, together
from offermatch.runtime import optional
from tests.support import EXAMPLES, OFFERS, read_rows, run_command

ROWS = [
    {"id": 1, "title": "Voltrask combi drill VD 1860", "price": 99.5},
    {"id": 2, "title": "Bamboo garden parasol", "price": None},
]


def cursor(rows):
    query = "SELECT ? AS id, ? AS title, ? AS price UNION ALL SELECT ?, ?, ?"
    return sqlite3.connect(":memory:").execute(query, [cell for row in rows for cell in row.values()])


SOURCES = {
    "Polars": polars.DataFrame,
    "lazy Polars": polars.LazyFrame,
    "Arrow": pyarrow.Table.from_pylist,
    "Arrow batch": pyarrow.RecordBatch.from_pylist,
    "Arrow reader": lambda rows: pyarrow.Table.from_pylist(rows).to_reader(),
    "cursor": cursor,
}


@pytest.mark.parametrize("kind", SOURCES)
def test_every_source_gives_the_same_records(kind, live):
    assert live.match_many(SOURCES[kind](ROWS)) == live.match_many(ROWS)
    assert [one.offer.title for one in live.feed(SOURCES[kind](ROWS))] == [row["title"] for row in ROWS]
    assert live.sync(SOURCES[kind](ROWS), force=True).new == 2


def test_results_have_the_columns_of_the_output_file(matcher, model_dir, tmp_path):
    run_command("match", model_dir, OFFERS, "--out", tmp_path / "result.csv")
    rows = [row | {"probability": float(row["probability"])} for row in read_rows(tmp_path / "result.csv")]
    results = matcher.match_many(OFFERS)
    assert results.to_arrow().to_pylist() == results.to_polars().to_dicts() == rows
    pandas.testing.assert_frame_equal(results.to_pandas(), pandas.DataFrame(rows))
    assert matcher.match_many([]).to_arrow().schema == results.to_arrow().schema
    assert matcher.products().to_polars()["id"].to_list() == [product.id for product in matcher.products()]


def test_files_that_are_written_together_fail_together(tmp_path):
    with pytest.raises(InputError), together():
        with output_file(str(tmp_path / "review.csv")) as stream:
            stream.write("id_a,id_b")
        with output_file(str(tmp_path / "nowhere/clusters.csv")):
            pass
    assert not list(tmp_path.iterdir())


def test_training_names_what_is_not_installed(monkeypatch):
    monkeypatch.setattr(optional, "find_spec", lambda name: None if name == "torch" else name)
    with pytest.raises(OfferMatchError, match="Training needs torch, which"):
        _ = training.train


def test_the_requirements_for_serving_are_among_those_of_the_package():
    setup = configparser.ConfigParser()
    setup.read(EXAMPLES.parent / "setup.cfg")
    _, *serving = (EXAMPLES.parent / "requirements-serving.txt").read_text().splitlines()
    assert set(serving) < set(setup["options"]["install_requires"].split())

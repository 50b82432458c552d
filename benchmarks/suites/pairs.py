"""Published pair splits: train on train.csv, choose the threshold on valid.csv, and score test.csv by `compare`."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.context import Runs, Setup
from benchmarks.results import ResultFile, Row
from benchmarks.tables import Tables, table
from benchmarks.task import f1_scores
from offermatch.io.reading import read_columns, read_products
from offermatch.training import train

_PUBLISHED = {
    "Ditto (Li et al. 2020)": {"abt-buy": 89.33, "amazon-google": 75.58, "walmart-amazon": 86.76},
    "R-SupCon (Peeters and Bizer 2022)": {"abt-buy": 94.29, "amazon-google": 79.28},
}


def runs(setup: Setup) -> Runs:
    for folder in setup.pairs:
        yield folder.name, partial(measure, setup, folder)


def read_pairs(file: Path) -> list[tuple[str, str, bool]]:
    rows = read_columns(file, "pairs", ("left_id", "right_id", "label"))
    return [(f"left {left}", f"right {right}", label == "1") for _, (left, right, label) in rows]


def measure(setup: Setup, folder: Path) -> Row:
    records = {
        f"{side} {record.id}": replace(record, id=f"{side} {record.id}")
        for side in ("left", "right")
        for record in read_products(folder / f"{side}.csv")
    }
    marks = [
        {"id_a": left, "id_b": right, "mark": "same" if same else "different"}
        for left, right, same in read_pairs(folder / "train.csv")
    ]
    # The task of this name holds the same products, so the general trees must not have learned from it.
    config = setup.config(general_ranker=setup.general_ranker(folder.name))
    matcher = train(records.values(), marks=marks, config=config)

    def compared(name: str) -> tuple[np.ndarray, np.ndarray]:
        pairs = read_pairs(folder / f"{name}.csv")
        probabilities = [matcher.compare(records[left], records[right]) for left, right, _ in pairs]
        return np.array(probabilities), np.array([same for *_, same in pairs])

    valid = compared("valid")
    threshold = max(np.unique(valid[0]).tolist(), key=lambda cut: _scores(*valid, cut)["f1"] or 0)
    about = {"task": folder.name, "threshold": threshold, "valid_f1": _scores(*valid, threshold)["f1"]}
    return {**about, **_scores(*compared("test"), threshold)}


def _scores(probabilities: np.ndarray, same: np.ndarray, threshold: float) -> Row:
    found = probabilities >= threshold
    return f1_scores((found & same).sum(), found.sum(), same.sum())


def report(results: ResultFile) -> Tables:
    own = {row["task"]: row["f1"] for row in results.rows()}
    published = {name: row for name, row in _PUBLISHED.items() if row.keys() & own.keys()}
    return {"Published pairs": table("F1", {**published, "**offermatch**": own}, {name: name for name in own})}

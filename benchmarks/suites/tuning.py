"""The same search for every encoder: three learning rates by two values of its loss's own setting."""

from functools import partial
from itertools import product
from typing import Any

from benchmarks.context import Runs, Setup
from benchmarks.encoder_runs import Trained
from benchmarks.results import ResultFile, Row
from benchmarks.tables import Tables, grouped, table
from benchmarks.task import Task

_STEPS = 300
_GRIDS = {
    "ecombert": ((7e-4, 2e-3, 6e-3), "margin", (0.15, 0.25)),
    "dssm": ((1e-3, 3e-3, 1e-2), "temperature", (0.05, 0.1)),
    "dae": ((3e-3, 1e-2, 3e-2), "category_weight", (1.0, 10.0)),
    "naml": ((1e-3, 3e-3, 1e-2), "temperature", (0.05, 0.1)),
    "nrms": ((1e-3, 3e-3, 1e-2), "temperature", (0.05, 0.1)),
    "starspace": ((3e-3, 1e-2, 3e-2), "margin", (0.4, 0.7)),
}


def runs(setup: Setup) -> Runs:
    for task, (encoder, (rates, name, values)) in product(setup.largest(), _GRIDS.items()):
        for rate, value in list(product(rates, values))[: 1 if setup.quick else None]:
            settings = {"learning_rate": rate, name: value}
            yield f"{task.name}-{encoder}-{rate:g}-{value:g}", partial(measure, setup, task, encoder, settings)


def measure(setup: Setup, task: Task, encoder: str, settings: dict[str, Any]) -> Row:
    trained = Trained.on(task, setup.config(encoder=encoder, steps=_STEPS, validate_every=_STEPS, **settings))
    return {"task": task.name, "encoder": encoder, "settings": settings, "validation_mrr": trained.validation_mrr()}


def report(results: ResultFile) -> Tables:
    rows = {}
    for encoder, tried in grouped(results.rows(), "encoder").items():
        tried.sort(key=lambda row: row["validation_mrr"])
        settings = ", ".join(f"`{name}` {value:g}" for name, value in tried[-1]["settings"].items())
        rows[encoder] = {"settings": settings, "best": tried[-1]["validation_mrr"], "worst": tried[0]["validation_mrr"]}
    return {"Tuning": table("Encoder", rows, {"settings": "Best settings", "best": "MRR", "worst": "Worst MRR"})}

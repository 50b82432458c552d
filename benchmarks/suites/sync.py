"""A year of nightly syncs, beside a model that is trained afresh on the last night's catalog."""

import random
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.context import Runs, Setup
from benchmarks.processes import command_cost
from benchmarks.results import ResultFile, Row
from benchmarks.suites.feeds import model_copy
from benchmarks.tables import Tables, table
from benchmarks.task import Task
from offermatch import Product
from offermatch.engine import model_of
from offermatch.training import train

_REPRICED, _REWORDED, _REPLACED = 0.3, 0.01, 0.005  # of the products, each night


def runs(setup: Setup) -> Runs:
    for task in sorted(setup.tasks, key=lambda task: len(task.offers))[-1:]:
        yield task.name, partial(measure, setup, task, 3 if setup.quick else 365)


def measure(setup: Setup, task: Task, nights: int) -> Row:
    rng, catalog, folder = random.Random(0), list(task.products), setup.work / "sync"
    with model_copy(setup, task, labels=False) as matcher:
        for night in range(nights):
            catalog = [_changed(one, first, night, rng) for one, first in zip(catalog, task.products, strict=True)]
            matcher.sync(catalog)
        shutil.copytree(model_of(matcher).catalog.store.database.file.parent, folder / "synced")  # a save would tidy it
    row: Row = {"task": task.name, "products": len(catalog), "nights": nights}
    train(catalog, config=setup.config()).save(folder / "fresh")
    for name in ("synced", "fresh"):
        cost = command_cost("match", folder / name, task.folder / "offers.csv", "--out", folder / "result.csv")
        row |= {f"{name}_mib": cost["match_mib"], f"{name}_kib": _size_without_encoder(folder / name) // 1024}
    shutil.rmtree(folder)
    return row


def _changed(product: Product, first: Product, night: int, rng: random.Random) -> Product:
    if rng.random() < _REPRICED:
        product = replace(product, price=round(rng.uniform(1, 99), 2))
    if rng.random() < _REWORDED:
        product = replace(product, title=f"{first.title} {rng.randrange(1000)}")
    return replace(product, id=f"{first.id}-{night}") if rng.random() < _REPLACED else product


def _size_without_encoder(model: Path) -> int:
    files = (file for file in model.rglob("*") if file.is_file() and file.relative_to(model).parts[0] != "encoder")
    return sum(file.stat().st_size for file in files)


def report(results: ResultFile) -> Tables:
    rows = {}
    for row in results.rows():
        ratios = {unit: f"{row[f'synced_{unit}'] / row[f'fresh_{unit}']:.2f}" for unit in ("kib", "mib")}
        rows[f"{row['task']}, {row['products']:,} products, {row['nights']} nights"] = row | ratios
    sizes = {"fresh_kib": "Fresh, KiB on disk", "synced_kib": "Synced", "kib": "Ratio"}
    memory = {"fresh_mib": "Fresh, MiB of memory", "synced_mib": "Synced", "mib": "Ratio"}
    return {"Nightly syncs": table("Catalog", rows, sizes | memory)}

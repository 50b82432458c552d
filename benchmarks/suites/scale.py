"""The largest task's offers against one and ten million products: training, matching, sync and dedup, timed."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import repeat
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.context import Runs, Setup
from benchmarks.large_catalog import large_catalog
from benchmarks.processes import apart, command_cost
from benchmarks.results import ResultFile, Row, percent
from benchmarks.suites.accuracy import trained
from benchmarks.suites.speed import medians, own_speed
from benchmarks.tables import Tables, table
from benchmarks.task import Task
from offermatch.core.records import Product
from offermatch.io.reading import each_product
from offermatch.io.values import text
from offermatch.io.writing import write_table
from offermatch.model.retrieval.candidates import Queries, retrieve
from offermatch.model.retrieval.cells import Vectors
from offermatch.model.retrieval.vectors import THOROUGH, VectorIndex
from offermatch.store.model import Model

_SIZES = (1_000_000, 10_000_000)
_CHANGED = 100  # one product in so many, before a second dedup
_FIELDS = ("id", "title", "brand", "category", "gtin", "mpn", "price", "currency", "description", "attributes")
_SEARCHED = 1_000
_COMPARED = 20_000  # vectors at a time
_COLUMNS = {
    "offers_a_second": "Offers a second",
    "of_small": "% of the small catalog's",
    "top1": "Top-1",
    "recall": "Among the candidates",
    "exact_recall": "With exact search",
    "match_mib": "Matching, MiB",
}
_JOBS = {
    "train_seconds": "Training, s",
    "train_mib": "MiB",
    "sync_seconds": "Sync, s",
    "sync_mib": "MiB",
    "dedup_seconds": "Dedup, s",
    "dedup_mib": "MiB",
    "again_seconds": "Dedup again, s",
}


def runs(setup: Setup) -> Runs:
    for task in setup.largest():
        for size in () if setup.quick else _SIZES:
            for job in (training, matching, sync, dedup):
                yield f"{task.name}-{size}-{job.__name__}", partial(job, setup, task, size)


def _catalog(setup: Setup, task: Task, size: int) -> Path:
    file = setup.work / f"{task.name}-{size}.csv"
    if not file.exists():
        others = [Task(folder).products for folder in setup.other_catalogs(task.name)]
        _write(file, large_catalog(task.products, others, size))
    return file


def _write(file: Path, products: Iterable[Product]) -> None:
    write_table(str(file), _FIELDS, ([text(getattr(product, name)) for name in _FIELDS] for product in products))


def model_at(setup: Setup, task: Task, size: int) -> Path:
    return setup.work / "models" / f"{task.name}-{size}"


def training(setup: Setup, task: Task, size: int) -> Row:
    matches, model = task.folder / "matches.csv", model_at(setup, task, size)
    return {"size": size, **command_cost("train", _catalog(setup, task, size), "--matches", matches, "--out", model)}


def dedup(setup: Setup, task: Task, size: int) -> Row:
    """The smallest catalog is run again, after some of its titles have changed."""
    catalog = _catalog(setup, task, size)
    with TemporaryDirectory(dir=setup.work) as folder:
        options = "--out", Path(folder, "clusters.csv"), "--work", Path(folder, "work")
        row = {"size": size, **command_cost("dedup", catalog, *options)}
        if size == _SIZES[0]:
            numbered = enumerate(each_product(catalog))
            products = (
                one if number % _CHANGED else replace(one, title=f"{one.title} new") for number, one in numbered
            )
            _write(changed := Path(folder, "changed.csv"), products)
            row["again_seconds"] = command_cost("dedup", changed, *options)["dedup_seconds"]
    return row


def sync(setup: Setup, task: Task, size: int) -> Row:
    """Of the same catalog, so that the model stays as it is."""
    if not (model := model_at(setup, task, size)).is_dir():
        training(setup, task, size)
    return {"size": size, **command_cost("sync", model, _catalog(setup, task, size))}


def matching(setup: Setup, task: Task, size: int) -> Row:
    model = model_at(setup, task, size)
    if not model.is_dir():
        training(setup, task, size)
    if not setup.model_path(task).is_dir():
        trained(setup, task, labels=True)
    in_turn = [apart(own_speed, task, path) for path in (setup.model_path(task), model) * 3]
    small, large = medians(in_turn[::2]), medians(in_turn[1::2])
    cost = command_cost("match", model, task.folder / "offers.csv", "--out", "-")
    share = percent(large["offers_a_second"] / small["offers_a_second"])
    return {"size": size, **large, "of_small": share, **cost, **apart(_recalls, task, model)}


def _recalls(task: Task, path: Path) -> Row:
    """Exact search reads every posting of every n-gram, compares with every vector, and cuts no candidate."""
    model = Model.load(path)
    known = [(offer, row["product_id"]) for offer, row in zip(task.offers, task.offers_truth(), strict=True)]
    known = [(offer, product_id) for offer, product_id in known if product_id]
    offers, right = zip(*known[:: max(len(known) // _SEARCHED, 1)], strict=True)
    queries = Queries.of(offers, model.encoder, glossaries=repeat(model.catalog.glossary))
    with model.catalog.indexes() as indexes:

        def recall(vectors: Vectors, prune: bool) -> float | None:
            found = retrieve(queries, indexes.ngrams, vectors, prune=prune)
            products = model.catalog.at_rows(set(found["row"].tolist()))
            hits = {n for n, row in zip(found["offer"], found["row"], strict=True) if products[row].id == right[n]}
            return percent(len(hits) / len(right))

        usual = recall(indexes.vectors, prune=True)
        indexes.ngrams.products.postings_budget = indexes.ngrams.confirmed.postings_budget = 2**62
        return {
            "recall": usual,
            "exact_recall": recall(_ExactSearch(indexes.vectors, len(indexes.ngrams.products)), prune=False),
        }


class _ExactSearch(VectorIndex):
    def __init__(self, index: Vectors, size: int) -> None:
        self._index, self._size = index, size

    @property
    def matching_beam(self) -> int:
        return self._size

    def vectors(self, rows: np.ndarray) -> np.ndarray:
        return self._index.vectors(rows)

    def search(self, queries: np.ndarray, count: int, beam: int = THOROUGH) -> list[list[int]]:
        rows, best, each = [], [], np.arange(len(queries))
        for part in np.array_split(np.arange(self._size), self._size // _COMPARED + 1):
            cosines = queries @ self.vectors(part).T
            for _ in range(count):
                nearest = cosines.argmax(1)
                rows.append(part[nearest])
                best.append(cosines[each, nearest])
                cosines[each, nearest] = -np.inf
        return list(np.take_along_axis(np.array(rows), np.argsort(-np.array(best), 0)[:count], 0).T.tolist())


def report(results: ResultFile) -> Tables:
    rows: dict[str, Row] = {}
    for row in sorted(results.rows(), key=lambda row: row["size"]):
        rows.setdefault(f"{row['size']:,}", {}).update(row)
    return {"Scale": table("Products", rows, _COLUMNS), "Jobs at scale": table("Products", rows, _JOBS)}

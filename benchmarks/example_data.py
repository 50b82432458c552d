"""The example files in the shape of a task and of labelled pairs, for the quick mode."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from offermatch.core.records import Record
from offermatch.io.reading import read_catalog, read_matches
from offermatch.io.writing import write_table
from offermatch.training.splits import split_by_product

_EXAMPLES = Path(__file__).parent.parent / "examples"


def write_example_data(folder: Path) -> Path:
    """Returns the folder of tasks."""
    task, pairs = folder / "tasks/example", folder / "pairs/example"
    products = read_catalog(_EXAMPLES / "catalog.csv")
    matches = read_matches(_EXAMPLES / "matches.csv", {product.id for product in products})
    training, test = split_by_product(matches, len(matches) // 3, seed=0)
    seen = {match.product_id for match in training}
    listed = [*((product, product.id) for product in products), *test]

    _write_records(task / "catalog.csv", products)
    _write_records(task / "offers.csv", (offer for offer, _ in test))
    _write_records(task / "records.csv", (record for record, _ in listed))
    _write(task / "matches.csv", "id title product_id", ((one.id, one.title, id_) for one, id_ in training))
    truth = ((offer.id, id_, "seen" if id_ in seen else "zero-shot") for offer, id_ in test)
    _write(task / "offers-truth.csv", "id product_id kind", truth)
    _write(task / "records-truth.csv", "id cluster", ((record.id, id_) for record, id_ in listed))

    _write_records(pairs / "left.csv", products)
    _write_records(pairs / "right.csv", (offer for offer, _ in matches))
    before = {product.id: products[row - 1].id for row, product in enumerate(products)}
    for start, name in enumerate(("train", "valid", "test")):
        part = matches[start::3]
        rows = [*((id_, one.id, "1") for one, id_ in part), *((before[id_], one.id, "0") for one, id_ in part)]
        _write(pairs / f"{name}.csv", "left_id right_id label", rows)
    return task.parent


def _write_records(file: Path, records: Iterable[Record]) -> None:
    _write(file, "id title category", ((record.id, record.title, record.category) for record in records))


def _write(file: Path, header: str, rows: Iterable[Sequence[str]]) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    write_table(str(file), header.split(), rows)

"""Turn the public data sets of docs/data.md into OUT/tasks and OUT/pairs. A set that RAW lacks is left out."""

import argparse
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from offermatch.core.errors import InputError

Tables = tuple[pd.DataFrame, pd.DataFrame]  # the catalog, and offers with a product_id
Files = dict[str, pd.DataFrame]  # by name

_NAMES = {"name": "title", "manufacturer": "brand", "modelno": "mpn", "priceCurrency": "currency"}
_FIRST_COLUMNS = ("id", "title", "brand", "category", "mpn", "description", "price")
_WDC_FILES = ("000un_gs", "000un_train_medium", "000un_valid_medium", "050un_gs", "100un_gs")
_DESCRIPTION_CHARACTERS = 400


def pricerunner(raw: Path) -> Tables:
    rows = _read(raw / "pricerunner_aggregate.csv", skipinitialspace=True)
    rows = rows.rename(columns={"Category Label": "category", "Product Title": "title"})
    rows["label"] = rows["Cluster Label"].str.split().str.join(" ")
    rows["product_id"] = rows["label"].str.lower() + "|" + rows["category"]  # clusters of one name are one product
    catalog = rows.drop_duplicates("product_id")[["product_id", "label", "category"]]
    return catalog.set_axis(["id", "title", "category"], axis=1), rows[["title", "category", "product_id"]]


def abt_buy(raw: Path) -> Tables:
    links = _read(raw / "abt_buy_perfect_mapping.csv")
    abt, buy = (_read(raw / name, encoding="latin-1") for name in ("abt.csv", "buy.csv"))
    return _from_links(abt, buy, links["idAbt"], links["idBuy"])


def amazon_google(raw: Path) -> Tables:
    links = _read(raw / "matches.csv")
    amazon, google = (_read(raw / name, encoding="latin-1") for name in ("Amazon.csv", "GoogleProducts.csv"))
    return _from_links(amazon, google, links["id1"], links["id2"])


def walmart_amazon(raw: Path) -> Tables:
    links = (_read(raw / "orig-matches.csv").astype(int) - 1).astype(str)  # it counts from 1, the tables from 0
    return _from_links(_read(raw / "tableB.csv"), _read(raw / "tableA.csv"), links["id1"], links["id2"])


def wdc_products(raw: Path) -> Tables:
    sides = [
        pairs.filter(regex=f"_{side}$").rename(columns=lambda name: name.rpartition("_")[0])
        for pairs in (_read_json(raw / f"wdcproducts80cc20rnd{name}.json.gz") for name in _WDC_FILES)
        for side in ("left", "right")
    ]
    rows = pd.concat(sides).drop_duplicates("id").fillna("").astype(str)
    rows = rows.rename(columns={**_NAMES, "cluster_id": "product_id"})
    return _from_clusters(_shortened(rows[["title", "brand", "description", "price", "currency", "product_id"]]))


def polish_groceries(raw: Path) -> Tables:
    rows = _read_json(raw / "pl_wdc_non_normalized.json.gz")
    rows = rows.assign(amount=rows["keyValuePairs"].str.get("amount"), product_id=rows["cluster_id"]).fillna("")
    return _from_clusters(rows[["title", "brand", "category", "amount", "price", "product_id"]].astype(str))


def task_files(reader: Callable[[Path], Tables], raw: Path, *, zero_shot: float, seen: float, absent: float) -> Files:
    """Split by product, in these shares of the offers. Shuffled and renumbered, so that no id gives a label away."""
    catalog, offers = (
        rows[rows["title"].str.strip() != ""].sample(frac=1, random_state=seed) for seed, rows in enumerate(reader(raw))
    )
    new_ids = dict(zip(catalog["id"], _ids("p", catalog), strict=True))
    catalog = catalog.assign(id=catalog["id"].map(new_ids))
    offers = offers.assign(product_id=offers["product_id"].map(new_ids)).dropna(subset="product_id")
    offers = offers.reset_index(drop=True)
    offers.insert(0, "id", _ids("o", offers))

    rng, products = np.random.default_rng(2020), offers["product_id"]
    sizes = offers.groupby("product_id").size()
    share = sizes.iloc[rng.permutation(len(sizes))].cumsum() / len(offers)
    kind = pd.Series("train", index=offers.index)
    kind[products.isin(share.index[share <= absent + zero_shot])] = "zero-shot"
    kind[products.isin(share.index[share <= absent])] = "absent"
    spare = offers.index[(kind == "train") & (offers.groupby("product_id").cumcount() > 0)]
    kind[rng.permutation(spare)[: int(seen * len(offers))]] = "seen"

    catalog, test = catalog[~catalog["id"].isin(products[kind == "absent"])], offers[kind != "train"]
    listed = [catalog.assign(product_id=catalog["id"]), offers[kind.isin(["zero-shot", "absent"])]]
    records = pd.concat(listed, join="inner").sample(frac=1, random_state=3)
    records = records.assign(id=_ids("r", records))
    return {
        "catalog": catalog,
        "matches": offers[kind == "train"],
        "offers": test.drop(columns="product_id"),
        "offers-truth": test[["id"]].assign(product_id=products.where(kind != "absent", ""), kind=kind),
        "records": records.drop(columns="product_id"),
        "records-truth": records[["id", "product_id"]].rename(columns={"product_id": "cluster"}),
    }


def pair_files(raw: Path) -> Files:
    """From a DeepMatcher folder. Records that no pair uses are dropped."""
    names = {"ltable_id": "left_id", "rtable_id": "right_id", "label": "label"}
    files = {name: _read(raw / f"{name}.csv")[list(names)].rename(columns=names) for name in ("train", "valid", "test")}
    pairs = pd.concat(files.values())
    for side, name in (("left", "tableA.csv"), ("right", "tableB.csv")):
        records, used = _read(raw / name), pairs[f"{side}_id"]
        if unknown := sorted(set(used) - set(records["id"])):
            raise InputError(f"{raw / name} lacks the id {unknown[0]}, which a pair names.")
        columns = dict.fromkeys([*(column for column in _FIRST_COLUMNS if column in records), *records])
        files[side] = records.loc[records["id"].isin(used), list(columns)]
    return files


TASKS: dict[str, Callable[[Path], Files]] = {
    "pricerunner": partial(task_files, pricerunner, zero_shot=0.09, seen=0.09, absent=0.03),
    "abt-buy": partial(task_files, abt_buy, zero_shot=0.4, seen=0, absent=0.1),
    "amazon-google": partial(task_files, amazon_google, zero_shot=0.4, seen=0, absent=0.1),
    "walmart-amazon": partial(task_files, walmart_amazon, zero_shot=0.4, seen=0, absent=0.1),
    "wdc-products": partial(task_files, wdc_products, zero_shot=0.2, seen=0.2, absent=0.07),
    "polish-groceries": partial(task_files, polish_groceries, zero_shot=0.2, seen=0.2, absent=0.07),
}


def _read(file: Path, **options: Any) -> pd.DataFrame:
    return pd.read_csv(file, dtype=str, keep_default_na=False, **options).rename(columns=_NAMES)


def _read_json(file: Path) -> pd.DataFrame:
    return pd.read_json(file, lines=True, dtype=False)


def _ids(letter: str, rows: pd.DataFrame) -> list[str]:
    return [f"{letter}{number}" for number in range(1, len(rows) + 1)]


def _shortened(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(description=rows["description"].str[:_DESCRIPTION_CHARACTERS]) if "description" in rows else rows


def _from_clusters(rows: pd.DataFrame) -> Tables:
    """One listing of each cluster becomes the product, and the others its offers."""
    rows = rows.sample(frac=1, random_state=4)
    first = ~rows.duplicated("product_id")
    catalog = rows[first].rename(columns={"product_id": "id"})
    return catalog[["id", *catalog.columns.drop("id")]], rows[~first]


def _from_links(products: pd.DataFrame, offers: pd.DataFrame, product_ids: pd.Series, offer_ids: pd.Series) -> Tables:
    """One product of each linked group is kept, so that an offer has one answer."""
    count, size = len(products), len(products) + len(offers)
    ends = pd.Index(products["id"]).get_indexer(product_ids), pd.Index(offers["id"]).get_indexer(offer_ids) + count
    links = sparse.coo_array((np.ones(len(product_ids)), ends), shape=(size, size))
    group = sparse.csgraph.connected_components(links, directed=False)[1]
    catalog = products.assign(id=group[:count]).drop_duplicates("id")
    return _shortened(catalog), _shortened(offers.drop(columns="id").assign(product_id=group[count:]))


def _convert(make: Callable[[Path], Files], raw: Path, out: Path) -> None:
    try:
        files = make(raw)
    except (OSError, EOFError, KeyError, ValueError) as error:
        raise InputError(f"{raw} does not hold the files that docs/data.md lists: {error}") from error
    out.mkdir(parents=True, exist_ok=True)
    for name, rows in files.items():
        rows.to_csv(out / f"{name}.csv", index=False, lineterminator="\n")
    print(f"{out}: {', '.join(f'{name} {len(rows):,}' for name, rows in files.items())}", file=sys.stderr)


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.make_tasks", description=__doc__)
    parser.add_argument("raw", metavar="RAW", type=Path, help="a folder for each data set, and DeepMatcher's in pairs/")
    parser.add_argument("out", metavar="OUT", type=Path, help="where to write tasks/ and pairs/")
    options = parser.parse_args(arguments)
    raw, out = options.raw, options.out
    jobs = [(make, raw / name, out / "tasks" / name) for name, make in TASKS.items() if (raw / name).is_dir()]
    jobs += [(pair_files, folder, out / "pairs" / folder.name) for folder in sorted(raw.glob("pairs/*/"))]
    try:
        if not jobs:
            raise InputError(f"{raw} has none of the folders {', '.join(TASKS)} and pairs/NAME. See docs/data.md.")
        if out.resolve() == raw.resolve():
            raise InputError(f"{out} holds the published files, which would be overwritten. Choose another folder.")
        for job in jobs:
            _convert(*job)
    except (InputError, OSError) as error:
        print(f"make_tasks: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())

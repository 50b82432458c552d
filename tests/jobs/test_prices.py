"""The price table, and the guide that leads to it."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support import EXAMPLES, read_rows, run_command

KETTLE = {"id": "K1", "title": "Halvern HK-4410 Glass Kettle 1.7 l", "price": 40, "currency": "EUR"}


def offer(seller, price, id_="1", **more):
    return {"id": id_, "seller": seller, "title": KETTLE["title"], "price": price, **more}


def kettle_row(matcher):
    return next(row for row in matcher.prices() if row["id"] == "K1")


def test_a_row_a_product_with_each_sellers_price_and_link(live, model_copy, products, tmp_path):
    live.add(KETTLE)
    live.feed(
        [
            offer("Acme", 38, url="https://acme.example/1"),
            offer("Acme", "32,00 €", "2", url="https://acme.example/2"),
            offer("Price", 35),
        ]
    )
    assert run_command("prices", model_copy, "--out", tmp_path / "prices.csv") == 0
    *others, row = read_rows(tmp_path / "prices.csv")
    assert list(row.items())[2:11] == [
        ("price", "40.00"),
        ("Acme", "32.00"),
        ("seller_Price", "35.00"),
        ("currency", "EUR"),
        ("lowest", "32.00"),
        ("lowest_seller", "Acme"),
        ("gap", "8.00"),
        ("gap_percent", "25.0"),
        ("Acme link", "https://acme.example/2"),
    ]
    assert len(others) == len(products) and not any(other["lowest"] for other in others)


def test_currencies_are_never_mixed(live, caplog):
    live.add(KETTLE)
    live.feed([offer("Acme", 39, currency="eur"), offer("Bolt", 30, currency="GBP"), offer("Cord", "$20")])
    row = kettle_row(live)
    assert (row["Acme"], row["Bolt"], row["Cord"], row["lowest"]) == (39, "30.00 GBP", "20.00 USD", 39)
    assert "Bolt, Cord are not in the product's currency" in caplog.text
    live.feed([{"id": "1", "title": KETTLE["title"], "Price (PLN)": "9"}], seller="Cord")
    assert kettle_row(live)["Cord"] == "9.00 PLN"
    live.add({**KETTLE, "currency": ""})
    assert (kettle_row(live)["lowest"], kettle_row(live)["gap"]) == (None, None)


def test_answers_count_at_once(live):
    live.add(KETTLE)
    sure, vague = live.feed([offer("Acme", 30), {**offer("Bolt", 35), "title": "water boiler"}])
    live.reject(sure.offer, "K1")
    confirmation = live.confirm(vague.offer, "K1")
    assert (kettle_row(live)["Acme"], kettle_row(live)["lowest_seller"]) == (None, "Bolt")
    live.feed([vague.offer])
    live.undo(confirmation)
    assert kettle_row(live)["lowest"] is None


def test_the_tutorial_runs_as_it_is_written(model_dir, tmp_path):
    guide = (EXAMPLES.parent / "docs/tutorial.md").read_text(encoding="utf-8")
    training, *steps = re.findall(r"```sh\n(.*?)```", guide, re.S)
    assert training.startswith("offermatch train examples/catalog.csv --matches examples/matches.csv --out model")
    shutil.copytree(model_dir, tmp_path / "model")  # which was trained on those files
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-e", "-c", "\n".join(steps)],
        cwd=tmp_path,
        env={**os.environ, "PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "90% interval" in done.stderr and "Back in review" in done.stderr
    washer = next(row for row in read_rows(tmp_path / "prices.csv") if row["id"] == "P17")
    assert (washer["lowest"], washer["lowest_seller"]) == ("399.00", "Bargainly")

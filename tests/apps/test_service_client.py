"""The weekly job through a client that was generated from the OpenAPI document."""

import importlib
import subprocess
import sys
from types import SimpleNamespace

import pytest

from offermatch.io.reader import record_cells
from tests.review_support import until
from tests.service_support import serving

WASHER = "Kaldora WM-9140 Washing Machine 9 kg 1400 rpm"
TRAMPOLINE = "Zyqqor trampoline ZQ-7710 305 cm"


@pytest.fixture
def service(live):
    with serving(live) as client:
        yield client


@pytest.fixture
def api(service, tmp_path, monkeypatch):
    """Each route as a function of its parameters and its `body`. Any status but a success fails the test."""
    (tmp_path / "openapi.json").write_bytes(service.ask("GET", "/openapi.json").body)
    (tmp_path / "config.yml").write_text("post_hooks: []")
    options = "--path=openapi.json", "--config=config.yml", "--meta=none", "--output-path=generated"
    subprocess.run([sys.executable, "-m", "openapi_python_client", "generate", *options], cwd=tmp_path, check=True)
    monkeypatch.syspath_prepend(tmp_path)
    client, models = (
        importlib.import_module("generated").Client(service.url),
        importlib.import_module("generated.models"),
    )

    def route(module):
        def call(*arguments, body=None, **query):
            if body is not None:
                query["body"] = module.sync_detailed.__annotations__["body"].from_dict(body)
            reply = module.sync_detailed(*arguments, client=client, **query)
            assert reply.status_code < 300, reply.content
            return reply.parsed.to_dict() if hasattr(reply.parsed, "to_dict") else reply.parsed

        return call

    files = [file.relative_to(tmp_path) for file in tmp_path.glob("generated/api/*/[!_]*.py")]
    routes = {file.stem: route(importlib.import_module(".".join(file.with_suffix("").parts))) for file in files}
    assert len(routes) == sum(map(len, service.ask("GET", "/openapi.json").json["paths"].values()))
    return SimpleNamespace(**routes, models=models)


def test_the_weekly_job(api, products):
    twin = {"id": "TWIN", "title": "Washing Machine Kaldora WM9140, 9 kg, 1400 rpm"}
    catalog = [*map(record_cells, products), twin]
    assert api.sync_catalog(body={"products": catalog, "dry_run": True})["new"] == 1
    assert api.get_info()["products"] == len(products)
    api.sync_catalog(body={"products": catalog})

    api.record_marks(body={"marks": [{"id_a": "P17", "id_b": "TWIN", "mark": "same"}]})
    cluster = api.list_duplicates()["rows"]
    assert [row["id"] for row in cluster] == ["P17", "TWIN"] and api.list_duplicates(offset=1)["rows"] == cluster[1:]
    assert api.merge_duplicates(body={"clusters": [{"survivor_id": "P17", "ids": ["TWIN"]}]})["redirects"] == {
        "TWIN": "P17"
    }
    assert api.get_product("TWIN")["id"] == "P17"

    for day, price in (("2026-03-02", 440), ("2026-03-09", 399)):
        offers = [
            {"id": "1", "title": WASHER, "price": price, "url": "https://acme.example/1"},
            {"id": "2", "title": TRAMPOLINE},
        ]
        [summary] = api.store_feed(body={"offers": offers, "seller": "Acme", "date": day})["sellers"]
    assert (summary["matched"], summary["none"], summary["changed"]) == (1, 1, 1)
    assert api.match(body={"offer": offers[0]})["product"]["id"] == "P17"
    [undercut] = api.list_prices(status=api.models.ListPricesStatusType0.UNDERCUT)["rows"]
    assert (undercut["lowest"], undercut["Acme link"]) == (399, "https://acme.example/1")
    assert [row["event"] for row in api.list_price_history(product_id="P17")["rows"]] == ["listed", "price changed"]
    assert "Prices against our competitors" in api.get_price_report()

    [row] = api.list_proposals()["rows"]
    assert api.accept_proposals(body={"rows": [row | {"id": "T1"}]})["linked"] == 1
    api.rename_seller(body={"old": "Acme", "new": "Acme Ltd"})
    assert [(one["seller"], one["decisions"]) for one in api.list_sellers()["rows"]] == [("Acme Ltd", 1)]
    changes = api.list_changes()["rows"]
    assert [one["kind"] for one in changes] == ["sync", "merge", "feed", "feed", "add", "rename"]
    api.undo_change(int(changes[4]["number"]))
    assert [one["decision"] for one in api.list_price_offers(seller="acme ltd")["rows"]] == ["match", "none"]


@pytest.mark.parametrize(
    ("path", "field"),
    [
        ("/v1/feeds/offers?seller=Acme&decison=review", "decison"),
        ("/v1/feeds/offers?seller=Acme&decision=review&decision=none", "decision"),
        ("/v1/prices?status=under", "status"),
        ("/v1/info?path=/etc", "path"),
    ],
)
def test_an_unknown_filter_is_an_error(service, live, path, field):
    live.feed([WASHER], seller="Acme")
    assert service.ask("GET", path).fault == (422, field)
    assert service.ask("POST", "/v1/match?precision=0.5", {"offer": {"title": WASHER}}).fault == (422, "precision")


def test_a_batch_is_stored_whole_or_not_at_all(service, live):
    decisions = [{"kind": "confirm", "offer": {"title": "washer"}, "product_id": id_} for id_ in ("P17", "P999")]
    assert service.ask("POST", "/v1/decisions/batch", {"decisions": decisions}).fault == (
        422,
        "decisions[1].product_id",
    )
    marks = [{"id_a": "P01", "id_b": "P02", "mark": mark} for mark in ("same", "different")]
    assert service.ask("POST", "/v1/marks", {"marks": marks}).fault == (422, "marks[1]")
    assert (
        service.ask("POST", "/v1/products", {"products": [{"id": "N", "title": "mug"}, {"title": "cup"}]}).status == 422
    )
    assert live.decisions() == live.changes() == [] and len(live.dedup().clusters) == len(live.products())
    assert service.ask("POST", "/v1/decisions/batch", {"decisions": decisions[:1]}).status == 201


def test_retraining_replaces_the_served_model_and_keeps_what_came_meanwhile(service):
    before = service.ask("GET", "/v1/info").json["trained_at"]
    assert service.ask("POST", "/v1/retraining", {"force": True}).status == 202
    assert service.ask("POST", "/v1/retraining", {}).status == 409
    service.ask("PUT", "/v1/products/T1", {"title": TRAMPOLINE})
    done = until(lambda: service.ask("GET", "/v1/retraining").json, lambda state: state["state"] != "running")
    assert (done["state"], done["lines"][-1]) == ("done", "Saved the model to model")
    assert service.ask("GET", "/v1/info").json["trained_at"] > before
    assert service.match(TRAMPOLINE)["product"]["id"] == "T1"

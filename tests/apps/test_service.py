"""The routes, over real HTTP."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client.parser import text_string_to_metric_families

from offermatch import Matcher
from offermatch.apps.service.schemas import MatchResult
from offermatch.io.reader import record_cells
from offermatch.io.reading import read_offers
from tests.service_support import serving
from tests.support import EXAMPLES, OFFERS, catalog_of, lamps

WASHER = "Kaldora WM-9140 Washing Machine 9 kg 1400 rpm"


@pytest.fixture
def service(live):
    with serving(live) as client:
        yield client


def candidate_ids(answer):
    return [candidate["product"]["id"] for candidate in answer["candidates"]]


def test_one_offer_and_a_batch_get_the_answers_that_python_gives(service, live):
    offers = list(read_offers(OFFERS))
    batch = service.ask("POST", "/v1/match/batch", {"offers": list(map(record_cells, offers)), "precision": 0.9}).json
    for offer, answer in zip(offers, batch["results"], strict=True):
        expected = live.match(offer, precision=0.9)
        assert service.ask("POST", "/v1/match", {"offer": record_cells(offer), "precision": 0.9}).json == answer
        assert MatchResult.model_validate(answer).model_dump(exclude_unset=True) == answer
        assert (answer["offer_id"], answer["decision"]) == (offer.id, expected.decision)
        assert (answer["probability"], answer["reasons"]) == (expected.probability, list(expected.reasons))
        assert answer["product"] == (expected.product and record_cells(expected.product))
        assert candidate_ids(answer) == [candidate.product.id for candidate in expected.candidates[:3]]
    assert service.ask("POST", "/v1/match/batch", {"offers": []}).json == {"results": []}
    assert service.match(WASHER, candidates=0)["candidates"] == []
    assert service.match("???")["decision"] == "none"


def test_a_product_is_put_replaced_and_deleted(service, model_copy):
    path, title = "/v1/products/lamps/%C5%81%201", "Orvelle Desk Lamp OL-1000"
    put = service.ask("PUT", path, {"title": title, "gtin": 9521079269200, "attributes": {"colour": "red"}}).json
    assert (put["id"], put["gtin"], put["attributes"]) == ("lamps/Ł 1", "9521079269200", {"colour": "red"})
    assert candidate_ids(service.match(title))[0] == "lamps/Ł 1"
    assert service.ask("PUT", path, {**put, "price": 1.299}).status == 200
    assert service.ask("GET", path).json == {**put, "price": 1.299}
    assert catalog_of(Matcher.load(model_copy))["lamps/Ł 1"].price == 1.299
    assert service.ask("DELETE", path).status == 204
    assert "lamps/Ł 1" not in candidate_ids(service.match(title))
    assert [service.ask(method, path).fault for method in ("GET", "DELETE")] == [(404, "id")] * 2


def test_decisions_take_effect_are_listed_and_can_be_undone(service):
    def decide(kind, title, product_id=None):
        reply = service.ask(
            "POST", "/v1/decisions", {"kind": kind, "offer": {"title": title}, "product_id": product_id}
        )
        assert reply.status == 201
        return reply.json

    made = [decide("confirm", "the big one", "P17"), decide("reject", WASHER, "P17"), decide("absent", "Sonnaro Hush")]
    assert service.match("the big one")["product"]["id"] == "P17"
    assert "P17" not in candidate_ids(service.match(WASHER))
    assert service.match("Sonnaro Hush")["decision"] == "none"

    first = service.ask("GET", "/v1/decisions?limit=2").json
    rest = service.ask("GET", f"/v1/decisions?after={first['next_after']}").json
    assert (first["decisions"], rest) == (made[:2], {"decisions": made[2:], "next_after": None})

    assert service.ask("DELETE", f"/v1/decisions/{made[1]['number']}").status == 204
    assert service.match(WASHER)["product"]["id"] == "P17"
    assert service.ask("DELETE", f"/v1/decisions/{made[1]['number']}").fault == (404, "number")


def test_clients_at_once_get_their_own_answers_and_lose_no_write(service, products, model_copy):
    def put_and_match(number):
        [lamp], product = lamps([number]), products[number]
        assert service.ask("PUT", f"/v1/products/{lamp['id']}", lamp).status == 200
        assert candidate_ids(service.match(lamp["title"]))[0] == lamp["id"]
        answer = service.match(product.title, precision=1 if number % 2 else 0.5)
        return candidate_ids(answer)[0], answer["decision"]

    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(put_and_match, range(16)))
    assert answers == [(products[number].id, "review" if number % 2 else "match") for number in range(16)]
    assert {lamp["id"] for lamp in lamps(range(16))} <= catalog_of(Matcher.load(model_copy)).keys()


def test_metrics_give_latency_by_route_and_the_share_of_each_decision(service):
    service.match(WASHER)
    service.ask("POST", "/v1/match/batch", {"offers": [{"title": title} for title in (WASHER, WASHER, "?")]})
    for path in ("/v1/products/P01", "/v1/products/P02", "/unknown-1", "/unknown-2"):
        service.ask("GET", path)
    families = text_string_to_metric_families(service.ask("GET", "/metrics").body.decode())
    samples = [sample for family in families for sample in family.samples]

    def values(name, *labels):
        return {" ".join(map(one.labels.get, labels)): one.value for one in samples if one.name == name}

    assert values("offermatch_offers_total", "decision") == {"match": 3, "review": 0, "none": 1}
    assert values("offermatch_decision_share", "decision") == {"match": 0.75, "review": 0, "none": 0.25}
    assert values("offermatch_request_duration_seconds_count", "method", "route", "status") == {
        "GET /health 200": 1,
        "POST /v1/match 200": 1,
        "POST /v1/match/batch 200": 1,
        "GET /v1/products/{id} 200": 2,
        "other other 404": 2,
    }


def test_the_manual_lists_exactly_the_public_routes(service):
    paths = service.ask("GET", "/openapi.json").json["paths"]
    served = {f"{method.upper()} {re.sub(r'{.*}', 'N', path)}" for path, methods in paths.items() for method in methods}
    manual = (EXAMPLES.parent / "docs/reference/service.md").read_text()
    listed = {re.sub("/(ID|NUMBER)$", "/N", route) for route in re.findall(r"`([A-Z]+ /[\w/]+)`", manual)}
    assert served == listed


def test_a_moved_model_still_matches_but_is_unhealthy_and_refuses_changes(service, model_copy, tmp_path):
    shutil.move(model_copy, tmp_path / "moved")
    assert service.ask("GET", "/health").status == 503
    assert service.ask("PUT", "/v1/products/L1", {"title": "lamp"}).status == 503
    assert service.match(WASHER)["product"]["id"] == "P17"

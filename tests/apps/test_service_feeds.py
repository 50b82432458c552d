"""The routes for feeds, audits and the product list, and decisions that are safe to repeat."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from offermatch import Matcher
from tests.review_support import DOUBTFUL
from tests.service_support import serving
from tests.support import OFFERS

FEED = {"seller": "A/B", "precision": 1, "offers": [{"id": id_, "title": title} for id_, title in DOUBTFUL.items()]}
DECISION = {"kind": "confirm", "offer": {"title": "the big washer"}, "product_id": "P17", "reviewer": "Ann"}


@pytest.fixture
def service(live):
    with serving(live) as client:
        yield client


def test_the_catalog_is_listed_page_by_page(service, live, products):
    live.remove("P03")
    listed, after = [], ""
    while after is not None:
        page = service.ask("GET", f"/v1/products?limit=30&after={after}").json
        listed, after = listed + [product["id"] for product in page["products"]], page["next_after"]
    assert listed == sorted(product.id for product in products if product.id != "P03")


def test_a_feed_is_stored_listed_as_it_stands_and_removed(service, live):
    stored = service.ask("POST", "/v1/feeds", FEED)
    assert (stored.status, stored.json["feeds"]) == (201, service.ask("GET", "/v1/feeds").json["feeds"])
    assert [(one["seller"], one["new"]) for one in stored.json["sellers"]] == [("A/B", 4)]
    live.confirm({"id": "B", "title": DOUBTFUL["B"], "seller": "A/B"}, "P02")
    page = service.ask("GET", "/v1/feeds/offers?seller=A/B&decision=review&limit=2").json
    assert ([one["offer"]["id"] for one in page["offers"]], page["next_after"]) == (["A", "C"], 2)
    [matched] = service.ask("GET", "/v1/feeds/offers?seller=A/B&decision=match").json["offers"]
    assert (matched["candidate_id"], matched["reasons"]) == ("P02", ["confirmed by a person"])
    assert service.ask("POST", "/v1/feeds", {**FEED, "offers": []}).fault == (422, "offers")
    assert service.ask("DELETE", "/v1/feeds?seller=A/B").status == 204
    assert service.ask("GET", "/v1/feeds/offers?seller=A/B").fault == (404, "seller") and live.decisions()


def test_an_audit_is_drawn_and_answered(service, live):
    live.feed(OFFERS)
    questions = service.ask("POST", "/v1/audits", {"size": 3}).json["questions"]
    answers = [
        {**{name: one[name] for name in ("seller", "offer_id", "candidate_id")}, "answer": "yes"} for one in questions
    ]
    assert service.ask("POST", "/v1/audits/answers", {"answers": answers}).json["answers"] == len(live.decisions()) == 3
    assert service.ask("POST", "/v1/audits/answers", {"answers": [{**answers[0], "offer_id": "?"}]}).status == 422


def test_a_decision_repeated_with_its_key_is_recorded_once_even_after_a_restart(live, model_copy):
    def post(client, body=DECISION):
        return client.ask("POST", "/v1/decisions", body, {"Idempotency-Key": "k-1"})

    with serving(live) as client, ThreadPoolExecutor(4) as pool:
        assert post(client, {**DECISION, "product_id": "nosuch"}).status == 422  # a refusal uses no key up
        replies = list(pool.map(post, [client] * 4))
    with serving(Matcher.load(model_copy)) as client:
        assert len({(reply.status, reply.body) for reply in [*replies, post(client)]}) == 1
        assert post(client, {**DECISION, "product_id": "P01"}).fault == (422, "Idempotency-Key")
    assert [(one.number, one.reviewer) for one in live.decisions()] == [(replies[0].json["number"], "Ann")]

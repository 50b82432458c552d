"""Bad requests, the limits, and who may ask."""

import shutil

import pytest

from offermatch import Matcher
from offermatch.apps.service import limits
from offermatch.engine import model_of
from tests.service_support import TOKEN, Reply, serving

OFFER = {"title": "Kaldora washer"}
WITH_DATA = [
    ("POST", "/v1/match", {"offer": OFFER}),
    ("GET", "/v1/products/P01", None),
    ("DELETE", "/v1/products/P01", None),
    ("POST", "/v1/decisions", {"kind": "absent", "offer": OFFER}),
    ("GET", "/metrics", None),
    ("GET", "/internal/uploads", None),
    ("POST", "/internal/uploads", b"title\nlamp\n"),
]


@pytest.fixture(scope="module")
def untouched(model_dir, tmp_path_factory):
    return Matcher.load(shutil.copytree(model_dir, tmp_path_factory.mktemp("refusals") / "model"))


@pytest.fixture(autouse=True)
def nothing_is_changed(untouched):
    before = model_of(untouched).catalog.store.database.version()
    yield
    assert model_of(untouched).catalog.store.database.version() == before


@pytest.fixture(scope="module")
def service(untouched):
    with serving(untouched) as client:
        yield client


@pytest.fixture(scope="module")
def locked(untouched):
    with serving(untouched, TOKEN) as client:
        yield client


@pytest.mark.parametrize(
    ("route", "body", "status", "field"),
    [
        ("POST /v1/match", {}, 422, "offer"),
        ("POST /v1/match", {"offer": {"titel": "lamp", **OFFER}}, 422, "offer.titel"),
        ("POST /v1/match", {"offer": {"title": ["lamp"]}}, 422, "offer.title"),
        ("POST /v1/match", {"offer": {"title": "lamp \ud800"}}, 422, "offer.title"),
        ("POST /v1/match", {"offer": {"title": "x" * (limits.FIELD_CHARACTERS + 1)}}, 422, "offer.title"),
        ("POST /v1/match", {"offer": {**OFFER, "price": float("nan")}}, 422, "offer.price"),
        ("POST /v1/match", {"offer": {**OFFER, "attributes": {"size": {}}}}, 422, "offer.attributes.size"),
        ("POST /v1/match", {"offer": OFFER, "precision": 95}, 422, "precision"),
        ("POST /v1/match", {"offer": OFFER, "candidates": 11}, 422, "candidates"),
        ("POST /v1/match", b'{"offer": ', 400, "body"),
        ("POST /v1/match", b'{"offer": {"title": "\xff"}}', 400, "body"),
        pytest.param("POST /v1/match", b"[" * 100_000, 400, "body", id="deeply nested"),
        ("POST /v1/match", b"[]", 422, "body"),
        ("POST /v1/match", None, 422, "body"),
        ("POST /v1/match/batch", {"offers": [OFFER, {"id": "2"}]}, 422, "offers[1].title"),
        ("POST /v1/match/batch", {"offers": [OFFER] * (limits.BATCH_OFFERS + 1)}, 422, "offers"),
        ("PUT /v1/products/L1", {"title": " - "}, 422, "title"),
        ("PUT /v1/products/L1", {"id": "L2", "title": "lamp"}, 422, "id"),
        ("PUT /v1/products/", {"title": "lamp"}, 422, "id"),
        ("POST /v1/decisions", {"kind": "maybe", "offer": OFFER}, 422, "kind"),
        ("POST /v1/decisions", {"kind": "confirm", "offer": OFFER}, 422, "product_id"),
        ("POST /v1/decisions", {"kind": "confirm", "offer": OFFER, "product_id": "P99"}, 422, "product_id"),
        ("POST /v1/decisions", {"kind": "absent", "offer": OFFER, "product_id": "P01"}, 422, "product_id"),
        ("POST /v1/decisions", {"kind": "absent", "offer": {"title": "?"}}, 422, "offer.title"),
        ("GET /v1/decisions?limit=0", None, 422, "limit"),
        (f"DELETE /v1/decisions/{2**70}", None, 404, "number"),
        ("GET /v1/match", None, 405, None),
        ("GET /v2/match", None, 404, None),
        ("GET /static/../app.py", None, 404, None),
    ],
)
def test_a_bad_request_is_refused_and_names_its_field(service, route, body, status, field):
    assert service.ask(*route.split(), body).fault == (status, field)


def test_a_batch_at_the_limit_is_answered(service):
    reply = service.ask("POST", "/v1/match/batch", {"offers": [{"title": "?"}] * limits.BATCH_OFFERS})
    assert len(reply.json["results"]) == limits.BATCH_OFFERS


@pytest.mark.parametrize(
    ("path", "limit"), [("/v1/match", limits.BODY_BYTES), ("/internal/uploads", limits.UPLOAD_BYTES)]
)
def test_a_large_body_is_refused_before_it_is_sent(service, path, limit):
    reply = service.ask("POST", path, headers={"Content-Length": str(limit + 1)})
    assert reply.fault == (413, "body")
    assert f"{limit // 2**20} MiB" in reply.json["error"]


def test_a_body_of_unstated_length_is_refused_before_it_ends(service):
    with service.connect() as connection:
        connection.request(
            "POST", "/v1/match", None, {"Content-Type": "application/json", "Transfer-Encoding": "chunked"}
        )
        connection.send(b"%x\r\n" % (limits.BODY_BYTES + 1) + b" " * (limits.BODY_BYTES + 1))
        assert Reply.of(connection).fault == (413, "body")


def test_a_body_that_stops_coming_is_given_up(service, monkeypatch):
    monkeypatch.setattr(limits, "SILENT_SECONDS", 1)
    assert service.ask("POST", "/v1/match", b"{", {"Content-Length": "100"}).fault == (408, "body")


def test_only_json_is_taken(service):
    reply = service.ask("POST", "/v1/match", {"offer": OFFER}, {"Content-Type": "text/plain"})
    assert reply.fault == (415, "Content-Type")


@pytest.mark.parametrize("host", ["shop.example", "localhost.shop.example:8000", "127.0.0.1.shop.example", ""])
def test_without_a_token_no_other_name_is_answered(service, host):
    for method, path, body in [*WITH_DATA, ("GET", "/", None)]:
        assert service.ask(method, path, body, {"Host": host}).fault == (403, "Host")


@pytest.mark.parametrize("host", ["localhost:8000", "LOCALHOST", "[::1]:8000", "[::1]"])
def test_every_name_of_loopback_is_answered(service, host):
    assert service.ask("GET", "/v1/products/P01", None, {"Host": host, "Origin": f"http://{host}"}).status == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://shop.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_sites_page_can_neither_read_nor_write(service, headers):
    for method, path, body in [*WITH_DATA, ("OPTIONS", "/v1/match", None)]:
        reply = service.ask(method, path, body, headers)
        assert reply.fault == (403, "Origin")
        assert "Access-Control-Allow-Origin" not in reply.headers


def test_the_page_may_not_be_framed_or_load_from_elsewhere(service):
    policy = service.ask("GET", "/").headers["Content-Security-Policy"].split("; ")
    assert {"default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"} <= set(policy)


@pytest.mark.parametrize("given", [None, "Bearer", f"Bearer {TOKEN}x", f"Basic {TOKEN}", "Bearer café"])
def test_a_token_guards_everything_with_data(locked, given):
    for method, path, body in WITH_DATA:
        reply = locked.ask(method, path, body, {"Authorization": given} if given else {})
        assert (reply.fault, reply.headers["WWW-Authenticate"]) == ((401, "Authorization"), "Bearer")


def test_the_token_opens_it_under_any_name_and_health_needs_none(locked):
    headers = {"Authorization": f"Bearer {TOKEN}", "Host": "shop.example"}
    assert locked.ask("GET", "/v1/products/P01", None, headers).json["id"] == "P01"
    assert [locked.ask("GET", path).status for path in ("/health", "/", "/docs", "/static/page.js")] == [200] * 4

"""A service that runs for months: other processes change its model, and clients stall."""

import json
import shutil
import socket
import threading
import time

import pytest
from prometheus_client.parser import text_string_to_metric_families
from pydantic import ValidationError

from offermatch import Matcher
from offermatch.apps.service import limits
from offermatch.apps.service.schemas import MatchRequest
from offermatch.store.catalog import Catalog
from tests.service_support import PATIENCE, Reply, serving
from tests.support import OFFERS, catalog_of, lamps, run_command

DRILL = "Voltrask combi drill VD 1860"


def test_matches_go_on_while_another_process_s_products_are_indexed(live, model_copy, tmp_path, monkeypatch):
    go_on, put = threading.Event(), Catalog._put
    monkeypatch.setattr(Catalog, "_put", lambda *arguments: go_on.wait(PATIENCE) and put(*arguments))
    (tmp_path / "new.csv").write_text(f"id,title\nL1,{lamps([1])[0]['title']}\n")
    with serving(live) as client:
        run_command("add", model_copy, tmp_path / "new.csv")
        assert client.match(DRILL)["decision"] == "match"
        assert client.match(lamps([1])[0]["title"])["product"] is None
        go_on.set()
        assert any(client.match(lamps([1])[0]["title"])["product"] for _ in range(2_000))


def test_it_follows_a_model_that_is_replaced(live, model_copy, tmp_path):
    Matcher.load(shutil.copytree(model_copy, tmp_path / "next")).add(lamps([1]))
    with serving(live) as client:
        model_copy.rename(tmp_path / "old")
        assert client.match(DRILL)["decision"] == "match"
        assert client.ask("GET", "/health").status == 503
        (tmp_path / "next").rename(model_copy)
        assert client.ask("PUT", "/v1/products/L2", {"title": "lamp"}).status == 200
        assert client.match(lamps([1])[0]["title"])["product"]["id"] == "L1"
        assert client.ask("GET", "/health").status == 200
    assert {"L1", "L2"} <= catalog_of(Matcher.load(model_copy)).keys()


def test_the_metrics_show_drift(live):
    live.feed(OFFERS, seller='Acme "Ltd"')
    with serving(live) as client:
        client.match(DRILL)
        families = text_string_to_metric_families(client.ask("GET", "/metrics").body.decode())
    found = {(one.name, *one.labels.values()): one.value for family in families for one in family.samples}
    assert found["offermatch_products",] == len(live.products())
    assert found["offermatch_model_age_seconds",] > 0
    assert (found["offermatch_probability_bucket", "0.5"], found["offermatch_probability_count",]) == (0, 1)
    assert 0 < found["offermatch_absent_share", 'Acme "Ltd"'] < 1


@pytest.mark.parametrize("sent", [b"", b"GET /health HTTP/1.1\r\nHost: localhost\r\n"])
def test_unfinished_headers_end_the_connection(sent, matcher, monkeypatch):
    with serving(matcher) as client:
        monkeypatch.setattr(limits, "HEADER_SECONDS", 0.1)
        with socket.create_connection(("127.0.0.1", client.port), PATIENCE) as connection:
            connection.sendall(sent)
            assert connection.recv(1) == b""


def test_the_time_for_headers_holds_for_each_request_but_not_for_its_body(matcher, monkeypatch):
    body = json.dumps({"offer": {"title": DRILL}}).encode()
    with serving(matcher) as client, client.connect() as connection:
        headers = {"Content-Type": "application/json", "Content-Length": str(len(body))}
        monkeypatch.setattr(limits, "HEADER_SECONDS", 1)
        connection.request("POST", "/v1/match", None, headers)
        time.sleep(1.2)
        connection.send(body)
        assert Reply.of(connection).status == 200
        connection.send(b"GET /health HTTP/1.1\r\n")
        assert connection.sock.recv(1) == b""


def test_endless_headers_are_refused(matcher):
    with serving(matcher) as client, socket.create_connection(("127.0.0.1", client.port), PATIENCE) as connection:
        start = b"GET /health HTTP/1.1\r\nHost: localhost\r\nFiller: "
        connection.sendall(start.ljust(limits.HEADER_BYTES + 1, b"a"))
        assert connection.recv(100).startswith(b"HTTP/1.1 400")


def test_endless_headers_after_a_body_are_refused(matcher):
    start = b"POST /v1/match HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nExpect: 100-continue\r\n"
    with serving(matcher) as client, socket.create_connection(("127.0.0.1", client.port), PATIENCE) as connection:
        connection.sendall(start + b"Transfer-Encoding: chunked\r\n\r\n")
        assert connection.recv(100).startswith(b"HTTP/1.1 100")
        connection.sendall(b"0\r\nFiller: ".ljust(limits.HEADER_BYTES + 1, b"a"))
        assert connection.recv(100).startswith(b"HTTP/1.1 400")


def test_a_client_that_offers_another_protocol_is_answered(matcher):
    offered = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": "AAEAAEAA"}
    with serving(matcher) as client:
        assert client.ask("POST", "/v1/match", {"offer": {"title": DRILL}}, offered).json == client.match(DRILL)


@pytest.mark.parametrize("wrapped", [dict, lambda many: {"offer": many}, lambda many: {"offer": {"attributes": many}}])
def test_a_body_full_of_faults_is_refused_at_its_first_few(wrapped):
    with pytest.raises(ValidationError) as refusal:
        MatchRequest.model_validate(wrapped({f"f{number}": [] for number in range(100_000)}))
    assert refusal.value.error_count() < 2 * limits.ATTRIBUTES

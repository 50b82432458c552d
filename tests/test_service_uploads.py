"""What lies behind the review page: files, the queue and its order."""

import csv
import io
import time

import pytest

from offermatch.records import Candidate, Match, Offer, Product
from offermatch.service import limits
from offermatch.service.order import as_in_file, uncertainty_sampling
from offermatch.service.review import UPLOADS
from tests.service_support import PATIENCE, serving

FILE = b"id,title\nA,Sonnaro Hush 300 headphones\nB,SONNARO Hush 300 Headphones\nC,Voltrask 18V cordless drill\n"


@pytest.fixture
def service(live):
    with serving(live) as client:
        yield client


def uploaded(service, content=FILE):
    path = f"{UPLOADS}/{service.ask('POST', f'{UPLOADS}?name=feed.csv&precision=1', content).json['id']}"
    end = time.monotonic() + PATIENCE
    while (state := service.ask("GET", path).json)["stage"] not in ("ready", "failed"):
        assert time.monotonic() < end
        time.sleep(0.02)
    return path, state


def results(service, path):
    rows = csv.DictReader(io.StringIO(service.ask("GET", f"{path}/results.csv").body.decode("utf-8-sig")))
    return [(row["decision"], row["product_id"]) for row in rows]


def test_one_decision_settles_offers_with_the_same_text_and_outlives_the_upload(service):
    path, state = uploaded(service)
    assert state["counts"]["review"] == 3
    state = service.ask("POST", f"{path}/actions", {"kind": "confirm", "place": 0, "product_id": "P25"}).json
    assert (state["counts"]["review"], state["card"]["offer"]["id"]) == (1, "C")
    assert results(service, uploaded(service)[0]) == [("match", "P25"), ("match", "P25"), ("review", "")]


def test_the_download_follows_changes_made_elsewhere(service, live):
    live.confirm("Sonnaro Hush 300 headphones", "P25")
    path, _ = uploaded(service)
    live.confirm("Voltrask 18V cordless drill", "P02")
    live.remove("P25")
    assert results(service, path) == [("review", ""), ("review", ""), ("match", "P02")]


def test_an_action_that_cannot_be_done_changes_nothing(service, live):
    path, before = uploaded(service)
    live.remove("P70")
    for action in ({"kind": "confirm", "place": 0, "product_id": "P70"}, {"kind": "absent"}, {"kind": "undo"}):
        assert service.ask("POST", f"{path}/actions", action).status == 409
    assert (service.ask("GET", path).json["counts"], live.decisions()) == (before["counts"], [])


def test_unusable_files_are_explained(service, monkeypatch):
    monkeypatch.setattr(limits, "UPLOAD_OFFERS", 2)
    files = {
        FILE: "more than the limit of 2 offers",
        b"id,title\n": "holds no offers",
        b"id,title\nA,lamp\nA,mug\n": "the id 'A' is already used",
        b"PK\x03\x04 no workbook": "",
        b"": "",
    }
    for content, problem in files.items():
        error = uploaded(service, content)[1]["error"]
        assert error.startswith("feed.csv")
        assert problem in error


def test_the_file_used_longest_ago_is_closed_first(service, monkeypatch):
    monkeypatch.setattr(limits, "UPLOADS_KEPT", 2)
    first, second = uploaded(service)[0], uploaded(service)[0]
    service.ask("GET", first)
    third, _ = uploaded(service)
    assert [service.ask("GET", path).status for path in (first, second, third)] == [200, 404, 200]


def test_the_orders_hold_only_offers_to_review():
    answers = [("review", "a", 0.9), ("match", "b", 0.5), ("review", "c", 0.6), ("review", "c", 0.5), ("none", "d", 0)]
    matches = [
        Match(Offer(title="offer"), decision, (), (Candidate(Product(id=id_, title=id_), probability),))
        for decision, id_, probability in answers
    ]
    assert as_in_file(matches) == [0, 2, 3]
    assert uncertainty_sampling(matches) == [3, 0, 2]

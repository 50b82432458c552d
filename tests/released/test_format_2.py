"""A model that the second release saved opens whole: its catalog, labels, feeds, audit, marks and steps."""

import json
from dataclasses import asdict

from offermatch import Matcher
from offermatch.engine import model_of
from offermatch.training import train
from tests.released.make_format_2 import KEYED
from tests.released.test_format_1 import as_released, assert_answer
from tests.review_support import Reviewer
from tests.service_support import serving
from tests.support import EXAMPLES, RELEASED, matched_id

EXPECTED = json.loads((RELEASED / "format-2.json").read_text())
# A person had rejected the candidate of these, so the next one is now considered.
REJECTED = {
    (one["offer"]["seller"], one["offer"]["id"]) for one in EXPECTED["decisions"] if one["kind"] == "reject"
} & {(one["offer"]["seller"], one["offer"]["id"]) for one in EXPECTED["feed_offers"] if one["decision"] != "match"}


def stored_offers(client):
    return [
        row
        for seller in ("Acme", "Bargainly")
        for row in client.ask("GET", f"/v1/feeds/offers?seller={seller}").json["offers"]
    ]


def as_then(rows, expected):
    """Without the fields that have come since."""
    return [{name: row[name] for name in then} for row, then in zip(rows, expected, strict=True)]


def assert_whole(matcher):
    assert list(map(asdict, matcher.products())) == EXPECTED["products"]
    assert as_then(map(asdict, matcher.decisions()), EXPECTED["decisions"]) == EXPECTED["decisions"]
    assert [list(mark[:3]) for mark in model_of(matcher).catalog.store.marks()] == EXPECTED["marks"]
    with serving(matcher) as client:
        feeds, offers = client.ask("GET", "/v1/feeds").json["feeds"], stored_offers(client)
    feeds, offers = as_then(feeds, EXPECTED["feeds"]), as_then(offers, EXPECTED["feed_offers"])
    assert [{**feed, "decisions": 0} for feed in feeds] == [{**feed, "decisions": 0} for feed in EXPECTED["feeds"]]
    for now, then in zip(offers, EXPECTED["feed_offers"], strict=True):
        if (then["offer"]["seller"], then["offer"]["id"]) in REJECTED:
            assert now["offer"] == then["offer"] and now["candidate_id"] != then["candidate_id"]
        elif "person" in then["reasons"][0] or "confirmed as" in then["reasons"][0]:
            assert (now["offer"], now["decision"], now["reasons"][0]) == (
                then["offer"],
                then["decision"],
                then["reasons"][0],
            )
        else:
            assert now == then


def test_all_that_was_stored_is_there(format_2):
    matcher = Matcher.load(format_2)
    assert_whole(matcher)
    assert {one["kind"] for one in EXPECTED["decisions"]} == {"confirm", "reject", "absent"}
    assert model_of(matcher).catalog.shards == 2 and len(REJECTED) == 1
    assert as_then(matcher.prices(), EXPECTED["prices"]) == EXPECTED["prices"]


def test_its_ranker_gives_the_candidates_that_it_gave(format_2):
    match = as_released(Matcher.load(format_2))
    for expected in EXPECTED["answers"]:
        assert_answer(match(expected["offer"]), expected["decision"], expected["candidates"])


def test_its_audit_still_counts_and_can_be_finished(format_2):
    matcher = Matcher.load(format_2)
    with serving(matcher) as client:
        ann = Reviewer(client, "Ann", "audit")
        state = ann.state()
        assert (state["status"]["answered"], len(state["cards"])) == (EXPECTED["audited"][0], 1)
        result = ann.act("answer", state["cards"][0], "")["status"]["result"]
    assert (result["answers"], result["checked"], result["precision"]) == (6, 4, 0.75)
    assert matcher.feed(EXAMPLES / "feed-week-2.csv").audited == 6


def test_its_marks_are_obeyed_and_its_steps_can_be_undone(format_2):
    matcher = Matcher.load(format_2)
    clusters = {member.record.id: member.cluster_id for member in matcher.dedup()}
    assert all((clusters[one] == clusters[other]) == same for one, other, same in EXPECTED["marks"])
    with serving(matcher) as client:
        assert Reviewer(client, "Ann").state()["skipped"] == 1
        Reviewer(client, "Ann", "pairs").undo()
        again = client.ask("POST", "/v1/decisions", KEYED, {"Idempotency-Key": "k1"}).json
    assert [list(mark[:3]) for mark in model_of(matcher).catalog.store.marks()] == EXPECTED["marks"][1:]
    assert again["number"] == matcher.decisions()[-1].number == EXPECTED["decisions"][-1]["number"]


def test_the_next_feed_is_compared_with_the_stored_one(format_2):
    feed = Matcher.load(format_2).feed(EXAMPLES / "feed-week-2.csv")
    prices = {(one["offer"]["seller"], one["offer"]["id"]): one["offer"]["price"] for one in EXPECTED["feed_offers"]}
    changes = {(one.change, one.offer.price == prices[one.offer.seller, one.offer.id]) for one in feed}
    assert changes == {("same", True), ("changed", False)}


def test_a_copy_is_whole_and_in_the_new_format(format_2, tmp_path):
    old = Matcher.load(format_2)
    old.save(tmp_path / "copy")
    assert json.loads((tmp_path / "copy/manifest.json").read_text())["format_version"] == 3
    assert_whole(copy := Matcher.load(tmp_path / "copy"))
    assert copy.match_many(EXAMPLES / "offers.csv") == old.match_many(EXAMPLES / "offers.csv")


def test_it_can_be_retrained_in_place(format_2):
    train(format_2, progress=False).save(format_2)
    matcher = Matcher.load(format_2)
    assert as_then(map(asdict, matcher.decisions()), EXPECTED["decisions"]) == EXPECTED["decisions"]
    assert matcher.info()["offers_in_feeds"] == len(EXPECTED["feed_offers"])
    assert matched_id(matcher.match("Kaldora washer, the big one")) == "P17"

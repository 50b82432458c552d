"""A model that the first release saved opens whole, and can be matched against, changed and retrained."""

import json
from dataclasses import asdict, replace
from types import SimpleNamespace

import pytest

from offermatch import Matcher, Offer
from offermatch.engine import model_of
from offermatch.model.experience import Experience
from offermatch.training import train
from tests.support import RELEASED, catalog_of, matched_id, run_command

EXPECTED = json.loads((RELEASED / "format-1.json").read_text())
# The same trees get other evidence for these: their words are now explained, or also searched for by sound.
REREAD = {
    "Datavik Vault 2TB external solid state drive": [["P31", 0.9562], ["P30", 0]],
    "Lakovia maslo extra 200g": [["P62", 0.9972], ["P60", 0]],
    "Sonnaro Hush 300 bluetooth headphones": [["P25", 0.4504], ["P24", 0.3022]],
    "Voltrask VD 1860 cordless combi drill, 18V": [["P01", 0.0637], ["P06", 0.001]],
    "Halvern water boiler": [["K1", 0.0048], ["P13", 0.0001]],
    "halvern glass kettle HK4410": [["K1", 0.9826], ["P49", 0]],
}


def assert_whole(matcher):
    assert {id_: asdict(one) for id_, one in catalog_of(matcher).items()} == {
        one["id"]: {**one, "family_id": "", "image": ""} for one in EXPECTED["products"]
    }
    expected = [{**one, "offer": {**one["offer"], "seller": ""}} for one in EXPECTED["decisions"]]  # none had a seller
    assert [stored_fields(one) for one in matcher.decisions()] == expected


def as_released(matcher):
    """Its own ranker alone: without the stage that has come since, and with feeds and audits left out."""
    model = model_of(matcher)
    stage = SimpleNamespace(corrections=lambda _, log_odds: 0 * log_odds)
    pipeline = replace(model.pipeline, experience=lambda: Experience(model.held_out), stage=stage)
    return lambda offer: next(pipeline.each([Offer(**offer)], 0.95, absent=0.2))  # which those releases assumed


def assert_answer(answer, decision, candidates, within=0.002):
    assert (answer.decision, answer.candidates[0].product.id) == (decision, candidates[0][0])
    found = [one.probability for one in answer.candidates[:2]]
    assert found == pytest.approx([probability for _, probability in candidates], abs=within)


def stored_fields(decision):
    return {name: value for name, value in asdict(decision).items() if name in EXPECTED["decisions"][0]}


def test_every_product_and_decision_is_there(format_1):
    assert_whole(Matcher.load(format_1))
    assert {one["kind"] for one in EXPECTED["decisions"]} == {"confirm", "reject", "absent"}


def test_it_answers_as_it_did(format_1):
    matcher = Matcher.load(format_1)
    for expected in EXPECTED["answers"]:
        answer = as_released(matcher)(expected["offer"])
        assert matched_id(matcher.match(Offer(**expected["offer"]))) in (None, expected["candidates"][0][0])
        assert_answer(answer, expected["decision"], REREAD.get(answer.offer.title, expected["candidates"]))
    for first, second, probability in EXPECTED["compared"]:
        assert matcher.compare(first, second) == pytest.approx(probability, abs=0.002)


def test_it_can_be_changed(format_1):
    assert run_command("remove", format_1, "K1") == 0
    matcher = Matcher.load(format_1)
    matcher.add({"id": "K2", "title": "Halvern HK-4420 Steel Kettle 1.5 l"})
    assert matched_id(matcher.match("Halvern water boiler")) == "K2"  # a decision about a removed product
    [overruling] = [one for one in matcher.decisions() if one.offer.id == "s7"]
    matcher.undo(overruling)
    matcher.confirm("the steel one", "K2")
    reopened = Matcher.load(format_1)
    assert [matched_id(reopened.match(title)) for title in ("Fizzwell lemon cans", "the steel one")] == ["P01", "K2"]
    assert "K1" not in catalog_of(reopened)


def test_a_copy_is_whole_and_answers_the_same(format_1, tmp_path):
    old = Matcher.load(format_1)
    old.save(tmp_path / "copy")
    copy = Matcher.load(tmp_path / "copy")
    assert_whole(copy)
    offers = [Offer(**expected["offer"]) for expected in EXPECTED["answers"]]
    assert list(map(copy.match, offers)) == list(map(old.match, offers))
    assert list(copy.dedup()) == list(old.dedup())


def test_it_can_be_retrained_in_place(format_1):
    train(format_1, progress=False).save(format_1)
    matcher = Matcher.load(format_1)
    assert_whole(matcher)
    assert matched_id(matcher.match("Kaldora washer, the big one")) == "P17"
    assert matched_id(matcher.match("halvern glass kettle HK4410")) == "K1"

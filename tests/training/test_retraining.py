"""A new model from an old one's catalog and decisions."""

from dataclasses import replace

import pytest

from offermatch import InputError, Matcher, ModelError, Offer
from offermatch.engine import model_of
from offermatch.store.building import Builder
from offermatch.store.catalog import Catalog
from offermatch.training import retraining, train
from tests.support import CATALOG, candidate_ids, catalog_of, lamps, matched_id, run_command

WASHER = Offer(id="o1", title="Kaldora washing machine WM9140 9kg 1400rpm")


@pytest.fixture
def taught(borrowed_encoder, monkeypatch):
    """The labelled offers that each retraining learned from."""
    seen, fit = [], retraining.fit
    monkeypatch.setattr(retraining, "fit", lambda *arguments: seen.append(arguments[1]) or fit(*arguments))
    return seen


def test_the_command_retrains_on_the_catalog_and_decisions_as_they_stand(live, model_copy, tmp_path, capsys):
    live.add(lamps(range(3)))
    live.remove("P28")
    live.confirm("Orvelle reading light", "L1")
    live.reject(WASHER, "P17")
    assert run_command("train", model_copy, "--out", tmp_path / "new", "--steps", 4) == 0
    assert "made from the catalog, that neither model was trained on" in capsys.readouterr().err
    new = Matcher.load(tmp_path / "new")
    assert (catalog_of(new), new.decisions()) == (catalog_of(live), live.decisions())
    assert model_of(new).training["asked"] == {**model_of(live).training["asked"], "steps": 4, "device": None}
    assert model_of(new).encoder.checksum != model_of(live).encoder.checksum
    assert matched_id(new.match("Orvelle reading light")) == "L1"
    assert "P17" not in candidate_ids(new, replace(WASHER, title="Kaldora WM-9140"))
    new.undo(new.decisions()[-1])
    assert "P17" in candidate_ids(new, WASHER) - candidate_ids(live, WASHER)


@pytest.mark.parametrize("changes_meanwhile", [False, True])
def test_the_products_are_indexed_once_unless_they_change_meanwhile(
    live, borrowed_encoder, monkeypatch, products, changes_meanwhile
):
    live.remove(["P02", "P28"])
    live.add(lamps(range(3)))
    live.confirm("Orvelle reading light", "L1")
    builds, build, fit = [], Builder.build, retraining.fit

    def slow_fit(*arguments):
        live.add(lamps(range(3 + changes_meanwhile)))
        return fit(*arguments)

    monkeypatch.setattr(Builder, "build", lambda *arguments: builds.append(1) or build(*arguments))
    monkeypatch.setattr(retraining, "fit", slow_fit)
    new = train(live, progress=False)
    assert len(builds) == (3 if changes_meanwhile else 1)
    catalog, offers = model_of(new).catalog, [*products, *lamps(range(4)), "Orvelle reading lights"]
    rebuilt = Matcher(replace(model_of(new), catalog=Catalog(catalog.store, catalog.builder)))
    assert new.match_many(offers) == rebuilt.match_many(offers)


def test_old_and_new_are_compared_on_decisions_that_neither_learned(live, products, confirmed, taught, monkeypatch):
    decided = [live.confirm(f"{product.title} bargain", product.id) for product in products[:30]]
    asked, figures = [], retraining.held_out_figures

    def checked_figures(model, offers, absent):
        assert not set(offers) & {*model.catalog.store.confirmed(), *confirmed, *taught[0]}
        asked.append(offers)
        return figures(model, offers, absent)

    monkeypatch.setattr(retraining, "held_out_figures", checked_figures)
    new = train(live, progress=False)
    compared = model_of(new).training["comparison"]
    assert (compared["offers"], compared["made"], asked[0]) == (6, False, asked[1])
    assert compared["old"]["first"] == compared["new"]["first"] == 6
    assert len(taught[0]) == len(confirmed) + 24
    assert new.decisions() == decided

    monkeypatch.setattr(retraining, "held_out_figures", figures)
    assert model_of(train(new, progress=False)).training["comparison"]["made"]
    assert len(taught[1]) == len(confirmed) + 30


def test_further_matches_are_learned_and_kept_unless_a_person_rejected_them(live, taught):
    live.reject(WASHER, "P17")
    further = [{"title": WASHER.title, "product_id": "P17"}, {"title": "Zanterfold borer", "product_id": "P01"}]
    new = train(live, further, progress=False)
    for matches in (taught[0], model_of(new).catalog.store.confirmed()):
        assert {WASHER.title, "Zanterfold borer"} & {match.offer.title for match in matches} == {"Zanterfold borer"}
    assert "P17" not in candidate_ids(new, WASHER)


def test_absent_offers_alone_do_not_teach_that_nothing_matches(taught, tmp_path):
    unlabelled = train(CATALOG, progress=False)
    unlabelled.confirm("Kaldora WM-9160 Washing Machine", None)
    unlabelled.save(tmp_path)
    unlabelled.confirm("Kaldora WM-9180 Washing Machine", None)
    new = train(tmp_path, progress=False)
    assert taught == [[]]
    assert len(new.decisions()) == 2


def test_retraining_in_place_keeps_what_changed_meanwhile_or_is_refused(
    live, model_copy, borrowed_encoder, monkeypatch
):
    fit = retraining.fit
    monkeypatch.setattr(retraining, "fit", lambda *arguments: live.remove("P01") or fit(*arguments))
    new = train(model_copy, progress=False)
    assert "P01" not in candidate_ids(new, "Voltrask VD-1840")
    live.add(lamps([1]))
    new.add(lamps([2]))
    with pytest.raises(ModelError, match="changed since it was retrained"):
        new.save(model_copy)

    monkeypatch.setattr(retraining, "fit", fit)
    decision = live.reject(WASHER, "P17")
    assert run_command("train", model_copy, "--out", model_copy) == 0
    replaced = Matcher.load(model_copy)
    assert "comparison" in model_of(replaced).training
    assert "L1" in catalog_of(replaced) and replaced.decisions() == [decision]
    with pytest.raises(ModelError, match="Load the model again"):
        live.remove("L1")


def test_changes_between_the_retraining_and_its_save_are_kept(live, model_copy, borrowed_encoder):
    new = train(model_copy, [{"title": "the quiet cube", "product_id": "P17"}], progress=False)
    live.add(lamps([1]))
    decision = live.confirm("reading light", "L1")
    new.save(model_copy)
    for matcher in (new, Matcher.load(model_copy)):
        assert matcher.decisions() == [decision] and "L1" in candidate_ids(matcher, lamps([1])[0]["title"])
        assert matcher.info()["confirmed_offers"] == live.info()["confirmed_offers"] + 1


def test_an_empty_catalog_is_not_retrained(live, products):
    live.remove(product.id for product in products)
    with pytest.raises(InputError, match="holds no products"):
        train(live)

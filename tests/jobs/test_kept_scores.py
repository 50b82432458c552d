"""A feed takes over the scores of the last one, and gives what it would give without them."""

import random
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from offermatch import Matcher
from offermatch.model import scoring
from offermatch.store.directory import SCORES
from offermatch.store.scores import ScoreFile
from tests.support import CATALOG, OFFERS, lamps, read_rows

PRODUCTS = read_rows(CATALOG)
SELLERS_OFFERS = [{**row, "seller": f"shop {number % 2}"} for number, row in enumerate(read_rows(OFFERS))]

OFFER, PRODUCT = st.integers(0, len(SELLERS_OFFERS) - 1), st.sampled_from(PRODUCTS)
WORDS = st.sampled_from(["Set", "XL", "refurbished", "2 x", "Quorvane"])
CHANGES = st.one_of(
    st.tuples(st.sampled_from(["reprice offer", "drop offer", "shuffle"]), OFFER),
    st.tuples(st.just("reword offer"), OFFER, WORDS),
    st.tuples(st.sampled_from(["reprice", "shout", "remove"]), PRODUCT),
    st.tuples(st.sampled_from(["reword", "add sibling"]), PRODUCT, WORDS),
    st.tuples(st.sampled_from(["confirm", "reject"]), OFFER, PRODUCT),
    st.tuples(st.sampled_from(["add its title", "absent"]), OFFER),
    st.tuples(st.sampled_from(["count words again", "load again"])),
)


def changed(matcher, path, offers, change):
    """Returns the matcher to go on with."""
    known = {product.id for product in matcher.products()}
    match change:
        case "reprice offer", place:
            offers[place % len(offers)]["price"] = "7.77"
        case "drop offer", place:
            del offers[place % len(offers)]
        case "shuffle", place:
            offers[:] = offers[place:] + offers[:place]
        case "reword offer", place, word:
            offers[place % len(offers)]["title"] += f" {word}"
        case "reprice", product:
            matcher.add({**product, "price": "1234"})
        case "shout", product:
            matcher.add({**product, "title": product["title"].upper()})
        case "remove", product if product["id"] in known:
            matcher.remove(product["id"])
        case "reword", product, word:
            matcher.add({**product, "title": f"{product['title']} {word}"})
        case "add sibling", product, word:
            matcher.add({"id": f"{product['id']} {word}", "title": f"{product['title']} {word}"})
        case "confirm", place, product if product["id"] in known:
            matcher.confirm(
                {**SELLERS_OFFERS[place], "id": "", "title": f"{SELLERS_OFFERS[place]['title']} new"}, product["id"]
            )
        case "reject", place, product if product["id"] in known:
            matcher.reject(SELLERS_OFFERS[place], product["id"])
        case "absent", place:
            matcher.confirm(SELLERS_OFFERS[place], None)
        case "add its title", place:
            matcher.add({"id": f"new {place}", "title": SELLERS_OFFERS[place]["title"]})
        case ("count words again",):
            matcher.add(lamps(range(len(known), len(known) + 101)))
        case ("load again",):
            return Matcher.load(path)
    return matcher


def answers(feed):
    return [(one.offer, one.decision, one.reasons, one.candidates, one.change) for one in feed]


def afresh(matcher, offers):
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(ScoreFile, "find", lambda *_: {})
        return answers(matcher.feed(offers, dry_run=True))


@settings(max_examples=25)
@given(st.lists(st.lists(CHANGES, min_size=1, max_size=3), min_size=1, max_size=3))
def test_a_feed_equals_a_full_run_after_any_changes(model_dir, nights):
    with tempfile.TemporaryDirectory() as folder:
        path, offers = shutil.copytree(model_dir, Path(folder, "model")), [dict(row) for row in SELLERS_OFFERS]
        (matcher := Matcher.load(path)).feed(offers)
        for changes in nights:
            for change in changes:
                matcher = changed(matcher, path, offers, change)
            expected = afresh(matcher, offers)
            assert answers(matcher.feed(offers)) == expected


@pytest.fixture
def work(monkeypatch):
    """The titles that were searched for, and those that were compared with their candidates."""
    done, compare = {"searched": set(), "compared": set()}, scoring.candidate_features

    def counted(candidates, ngrams):
        offers = candidates.queries.offers
        done["searched"] |= {offer.title for offer in offers}
        done["compared"] |= {offers[number].title for number in candidates["offer"]}
        return compare(candidates, ngrams)

    monkeypatch.setattr(scoring, "candidate_features", counted)
    monkeypatch.setattr("offermatch.model.answering.cases_for", lambda *_: {})
    return done


@pytest.fixture
def fed(model_copy):
    Matcher.load(model_copy).feed(SELLERS_OFFERS)
    return Matcher.load(model_copy)


def test_only_a_changed_offer_is_scored_again(fed, work):
    first, *others = SELLERS_OFFERS
    fed.feed([*others, {**first, "price": "12.34"}])
    assert work == {"searched": {first["title"]}, "compared": {first["title"]}}


def test_a_new_price_of_a_product_reaches_only_the_offers_near_it(fed, work):
    fed.add({**PRODUCTS[0], "price": "1234"})
    fed.feed(SELLERS_OFFERS)
    assert 0 < len(work["searched"]) < len(SELLERS_OFFERS) / 2


def test_a_new_product_is_searched_for_once_and_compared_only_where_it_is_found(fed, work):
    fed.add(lamps([1]))
    fed.feed(SELLERS_OFFERS)
    assert len(work["compared"]) < len(work["searched"]) / 2
    work["searched"].clear()
    fed.feed(SELLERS_OFFERS)
    assert not work["searched"]


def test_a_second_edit_that_only_the_encoder_can_see_counts(live):
    for price in ("19.99", "24.50"):
        live.add([{**product, "title": f"{product['title']} ${price}"} for product in PRODUCTS[:20]])
        expected = afresh(live, SELLERS_OFFERS)
        assert answers(live.feed(SELLERS_OFFERS)) == expected


def test_a_seller_who_is_erased_just_before_the_scores_are_written_leaves_none(live, model_copy, monkeypatch):
    write = ScoreFile.replace
    monkeypatch.setattr(ScoreFile, "replace", lambda *arguments: (live.erase_seller("shop 0"), write(*arguments)))
    live.feed(SELLERS_OFFERS)
    assert not (model_copy / SCORES).exists()


def kept(path):
    with closing(sqlite3.connect(path / SCORES)) as sql:
        return sql.execute("SELECT count(*) FROM scores").fetchone()[0]


def test_only_the_stored_feeds_scores_are_kept(fed, model_copy):
    before, own = kept(model_copy), [row for row in SELLERS_OFFERS if row["seller"] == "shop 0"]
    fed.feed([{**row, "price": "5"} for row in own])
    assert kept(model_copy) == before
    fed.rename_seller("shop 1", "another")
    fed.feed(own)
    assert kept(model_copy) == len(own)


def test_daily_changes_do_not_grow_the_file(tmp_path):
    scores, rng, sizes = ScoreFile(tmp_path / SCORES, ""), random.Random(0), []
    keys, fresh = list(range(1_000)), range(1_000)
    for day in range(1, 80):
        scores.replace([[(key, 0, bytes(1_500) * (key in fresh)) for key in keys]], [])
        sizes.append(scores.file.stat().st_size)
        fresh = range(1_000 * day, 1_000 * day + 20)
        for place, key in zip(rng.sample(range(len(keys)), len(fresh)), fresh, strict=True):
            keys[place] = key
    assert max(sizes) < 1.2 * sizes[0]


def test_a_dry_run_keeps_nothing_and_erasing_a_seller_leaves_nothing(live, model_copy):
    live.feed(SELLERS_OFFERS, dry_run=True)
    assert not (model_copy / SCORES).exists()
    live.feed(SELLERS_OFFERS)
    live.erase_seller("shop 0")
    assert not (model_copy / SCORES).exists()


@pytest.mark.parametrize("damage", ["not a database", "cut short", "other bytes", "other schema"])
def test_damaged_scores_cost_only_time(fed, model_copy, damage):
    file, expected, count = model_copy / SCORES, afresh(fed, SELLERS_OFFERS), kept(model_copy)
    if damage == "other bytes":
        with closing(sqlite3.connect(file)) as sql, sql:
            sql.execute("UPDATE scores SET entry = (SELECT entry FROM scores LIMIT 1)")
    elif damage == "other schema":
        file.write_bytes(file.read_bytes().replace(b"CREATE TABLE", b"CREATE \xd4ABLE"))
    else:
        file.write_bytes(file.read_bytes()[:10_000] if damage == "cut short" else b"?" * 5_000)
    assert answers(fed.feed(SELLERS_OFFERS)) == expected
    fed.feed(SELLERS_OFFERS)
    assert kept(model_copy) == count

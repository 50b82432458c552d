"""A catalog in shards answers as it does in one piece, also while it changes."""

import resource
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from offermatch import Matcher, Offer, Product
from offermatch._native import Draft
from offermatch.model.retrieval import ngrams
from offermatch.model.retrieval.candidates import Queries, retrieve
from offermatch.model.retrieval.cells import CellIndex, cell_arrays
from offermatch.model.retrieval.ngrams import IndexArrays, NgramIndexes, open_shard, packed
from offermatch.store import building
from offermatch.training import TrainingConfig, catalogs, train
from offermatch.training.catalogs import TrainingCatalog
from tests.model.test_vectors import unit_vectors
from tests.support import (
    CATALOG,
    MATCHES,
    OFFERS,
    candidate_ids,
    lamps,
    matched_id,
    read_rows,
    run_command,
    small_config,
)

TITLES = [row["title"] for row in read_rows(OFFERS)]
KETTLE = {"id": "K1", "title": "Halvern HK-4410 Glass Kettle 1.7 l", "gtin": "4006381333931"}


def in_shards(records, shards):
    drafts = [Draft(counts_words=True) for _ in range(shards)]
    for number, draft in enumerate(drafts):
        draft.add(records[number::shards])
    return IndexArrays.of_drafts([draft.finish() for draft in drafts])


def found(indexes):
    return retrieve(
        Queries.of([Offer(title=title) for title in (*TITLES, "zqxj lampa orvel")]), indexes
    ).table.tobytes()


@pytest.fixture(scope="module")
def records(products):
    return packed(products)


@pytest.mark.parametrize("shards", [2, 7, 100])
def test_the_statistics_are_those_of_the_whole_catalog(records, shards, monkeypatch):
    whole = IndexArrays.of(records).statistics
    assert whole["word_counts"].reshape(-1, 4).any(0).all()  # siblings are counted too
    monkeypatch.setattr(ngrams, "_TALLIED", 9)
    np.testing.assert_equal(in_shards(records, shards).statistics, whole)


@settings(max_examples=25)
@given(st.integers(2, 9), st.booleans(), st.lists(st.tuples(st.integers(0, 79), st.none() | st.integers(0, 69))))
def test_the_candidates_are_those_of_one_index(records, shards, is_remote, changes):
    arrays = in_shards(records, shards)
    whole, sharded = (NgramIndexes.build(one, [], []) for one in (IndexArrays.of(records), arrays))
    elsewhere = [open_shard(own, number, shards) for number, own in enumerate(arrays.shards)]
    if is_remote:
        sharded.products.search_through(lambda requests: [shard.answer(requests) for shard in elsewhere])
    for row, source in changes:
        elsewhere[row % shards].remove(row)
        for index in (whole.products, sharded.products):
            index.remove(row) if source is None else index.put(row, records[source])
    assert found(sharded) == found(whole)


def test_large_files_are_read_by_the_row_to_the_same_effect(records, tmp_path, monkeypatch):
    built = NgramIndexes.build(in_shards(records, 3), records[:5], range(5))
    built.save(tmp_path)
    monkeypatch.setattr(ngrams, "_READ_BY_ROW", 0)
    loaded = NgramIndexes.load(tmp_path, 3)
    shutil.rmtree(tmp_path)  # as when another process has folded its changes in
    assert list(map(loaded.products.packed, range(len(records)))) == records
    assert found(loaded) == found(built)


def test_more_shards_than_the_limit_on_open_files_allows_for(records, tmp_path):
    built, limits = NgramIndexes.build(in_shards(records, 100), [], []), resource.getrlimit(resource.RLIMIT_NOFILE)
    built.save(tmp_path)
    resource.setrlimit(resource.RLIMIT_NOFILE, (len(list(Path("/dev/fd").iterdir())) + 100, limits[1]))
    try:
        assert found(NgramIndexes.load(tmp_path, 100)) == found(built)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def cell_index(vectors, shards):
    rows = np.arange(len(vectors))
    return CellIndex([cell_arrays(vectors[number::shards], rows[number::shards], shards) for number in range(shards)])


@pytest.mark.parametrize("shards", [1, 4])
def test_cells_find_a_near_copy_by_reading_a_few_of_the_vectors(shards):
    vectors = unit_vectors(20_000, 0)
    queries = vectors[:300] + 0.3 * unit_vectors(300, 1)
    queries /= np.linalg.norm(queries, axis=1, keepdims=True)
    index = cell_index(vectors, shards)
    assert np.mean(np.ravel(index.search(queries, 1, beam=4)) == np.arange(300)) >= 0.98
    np.testing.assert_allclose(index.vectors(np.arange(len(vectors))), vectors, atol=0.005)


@pytest.mark.parametrize("width", [8, 64, 100, 193])
def test_the_signs_find_the_nearest_at_any_width_and_beside_removed_copies(width):
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(2_000, width))
    vectors[1_000:] = vectors[0]
    queries = vectors[:50] + 0.2 * rng.normal(size=(50, width))
    vectors, queries = (own / np.linalg.norm(own, axis=1, keepdims=True) for own in (vectors, queries))
    index = cell_index(vectors, 1)
    for row in range(1_000, 2_000):
        index.remove(row)
    assert np.ravel(index.search(queries, 1)).tolist() == (queries @ vectors[:1_000].T).argmax(1).tolist()


def test_vectors_do_not_drift_when_cells_are_built_again():
    once = cell_index(unit_vectors(500, 0), 2).vectors(np.arange(500))
    np.testing.assert_array_equal(cell_index(once.astype(np.float16), 2).vectors(np.arange(500)), once)


@settings(max_examples=25)
@given(st.integers(0, 30), st.integers(1, 4), st.lists(st.tuples(st.integers(0, 39), st.booleans()), max_size=40))
def test_changed_cells_agree_with_exact_search(size, shards, changes):
    vectors, queries = unit_vectors(70, 0), unit_vectors(3, 1)
    index, live = cell_index(vectors[:size], shards), dict(enumerate(vectors[:size]))
    for step, (row, is_removed) in enumerate(changes, 30):
        live[row] = vectors[step]
        index.put(row, vectors[step])
        if is_removed:
            index.remove(row)
            del live[row]
    for query, rows in zip(queries, index.search(queries, 5), strict=True):
        exact = sorted((vector @ query for vector in live.values()), reverse=True)[:5]
        assert [live[row] @ query for row in rows] == pytest.approx(exact, abs=0.01)
        assert list(index.vectors(np.array(rows, int)) @ query) == pytest.approx(exact, abs=0.01)


def answers(matcher, offers=TITLES):
    return [(one.decision, matched_id(one), one.reasons) for one in matcher.match_many(offers)]


@pytest.fixture
def sharded(sharded_dir, tmp_path):
    return shutil.copytree(sharded_dir, tmp_path / "sharded")


def shards_of(model):
    return sorted(folder.name for folder in model.glob("indexes/*/shard-*"))


def test_a_sharded_model_decides_as_an_unsharded_one(sharded, matcher, confirmed):
    assert shards_of(sharded) == ["shard-1", "shard-2", "shard-3"]
    offers = [*TITLES, *(match.offer.title for match in confirmed)]
    assert answers(Matcher.load(sharded), offers) == answers(matcher, offers)


def test_changes_reach_a_sharded_model_before_and_after_they_are_folded_in(sharded, live, products, caplog):
    both, first = (Matcher.load(sharded), live), next(sharded.glob("indexes/*"))
    offers = [*TITLES, "glass kettle Halvern HK4410 1.7L", *(lamp["title"] for lamp in lamps(range(0, 120, 7)))]
    for change in (
        lambda matcher: matcher.add([KETTLE, {"id": "P17", "title": "Kaldora WM-9150 Washing Machine", "price": 5}]),
        lambda matcher: matcher.remove(["P01", "P25"]),
        lambda matcher: matcher.sync([*products[3:], KETTLE, *lamps(range(120))]),
    ):
        assert next(sharded.glob("indexes/*")) == first
        for matcher in both:
            change(matcher)
        assert answers(both[0], offers) == answers(Matcher.load(sharded), offers) == answers(live, offers)
    assert next(sharded.glob("indexes/*")) != first and len(shards_of(sharded)) == 3
    assert matched_id(both[0].match(offers[len(TITLES)])) == "K1"
    assert "P01" not in candidate_ids(both[0], products[0])
    assert "built again" not in caplog.text


def test_a_damaged_shard_is_built_again(sharded):
    before = answers(Matcher.load(sharded))
    shutil.rmtree(next(sharded.glob("indexes/*/shard-2")))
    assert answers(Matcher.load(sharded)) == before
    assert len(shards_of(sharded)) == 3


def test_feed_and_dedup_work_across_shards(sharded, live, products):
    matcher, copies = Matcher.load(sharded), [{"id": f"copy-{n}", "title": f"{products[0].title}!"} for n in range(3)]
    assert [one.decision for one in matcher.feed(OFFERS)] == [one.decision for one in live.feed(OFFERS)]
    matcher.add(copies)  # three rows in turn, so one is in each shard
    assert {member.record.id for member in matcher.dedup().clusters[0].members} >= {one["id"] for one in copies}


def test_a_large_catalog_is_sharded_by_itself_and_trained_on_a_sample(borrowed_encoder, monkeypatch, tmp_path):
    monkeypatch.setattr(building, "_USUAL_SHARD", 100)
    monkeypatch.setattr(catalogs, "_FEWEST_HELD", 40)
    catalog = [*read_rows(CATALOG), *lamps(range(200))]
    config = small_config(max_encoder_products=10)
    train(iter(catalog), MATCHES, config=config, progress=False).save(tmp_path / "model")
    assert len(shards_of(tmp_path / "model")) == 3
    model = train(tmp_path / "model", progress=False)
    assert [one.candidates[0].product.id for one in model.match_many(lamps(range(200)))] == [
        f"L{n}" for n in range(200)
    ]


def test_the_sample_keeps_named_products_beside_their_siblings(monkeypatch):
    monkeypatch.setattr(catalogs, "_FEWEST_HELD", 80)
    titles = np.random.default_rng(0).permutation([f"lamp {n // 8:03} size {n % 8}" for n in range(800)])
    stored = TrainingCatalog(Product(id=title, title=title) for title in titles.tolist())
    sample = stored.sample(["lamp 007 size 3"], TrainingConfig(max_encoder_products=10))
    assert len(sample) == 80 and all(titles[row] == product.id for row, product in sample.items())
    assert {f"lamp 007 size {n}" for n in range(8)} <= {product.id for product in sample.values()}


def test_a_bad_number_of_shards_is_refused(tmp_path, capsys):
    assert run_command("train", CATALOG, "--shards", 0, "--out", tmp_path / "model") == 2
    assert "shards is 0, but must be above 0" in capsys.readouterr().err

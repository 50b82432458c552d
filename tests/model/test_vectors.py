import numpy as np
import pytest

from offermatch.model.retrieval.vectors import VectorIndex


def unit_vectors(count, seed):
    vectors = np.random.default_rng(seed).normal(size=(count, 32)).astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@pytest.fixture(scope="module")
def index():
    return VectorIndex.build(unit_vectors(2_000, 0))


def test_hnsw_agrees_with_exact_search(index):
    queries = unit_vectors(400, 1)
    exact = np.argsort(-queries @ index.vectors(np.arange(2_000)).T)[:, :10]
    found = np.array(index.search(queries, 10))
    assert np.mean(found[:, 0] == exact[:, 0]) >= 0.995
    assert np.mean(found == exact) >= 0.98


def test_the_matching_beam_grows_with_the_distinct_vectors(index):
    vectors = unit_vectors(51_000, 0)[:, :4]
    copies = VectorIndex.build(vectors[np.arange(len(vectors)) % 2_000])
    assert copies.matching_beam == index.matching_beam
    assert VectorIndex.build(vectors).matching_beam >= 2 * index.matching_beam


def test_copies_of_one_vector_do_not_hide_the_others():
    distinct = unit_vectors(1_000, 0)
    index = VectorIndex.build(np.concatenate([np.repeat(distinct[:1], 500, axis=0), distinct[1:]]))
    assert np.concatenate(index.search(distinct[1:], 1)).tolist() == list(range(500, 1_499))
    assert index.search(distinct[:1], 10)[0] == list(range(10))


def test_every_copy_is_found_in_catalog_order():
    distinct = unit_vectors(3, 0)
    index = VectorIndex.build(distinct[[0, 1, 2, 1, 0, 1]])
    assert index.search(distinct[[1]], 4)[0][:3] == [1, 3, 5]


@pytest.mark.parametrize("size", [0, 1, 3])
def test_an_index_smaller_than_the_request_gives_all_it_has(size):
    (found,) = VectorIndex.build(unit_vectors(size, 0)).search(unit_vectors(1, 1), 10)
    assert sorted(found) == list(range(size))


def test_no_queries(index):
    assert index.search(unit_vectors(0, 0), 10) == []


def test_a_saved_index_answers_the_same(index, tmp_path):
    index.save(tmp_path, "v")
    queries = unit_vectors(200, 1)
    np.testing.assert_array_equal(VectorIndex.load(tmp_path, "v").search(queries, 10), index.search(queries, 10))


@pytest.mark.parametrize("built", [1, 60])
def test_adding_changing_and_removing_agree_with_exact_search_also_across_saves(built, tmp_path):
    rng, distinct, queries = np.random.default_rng(built), unit_vectors(80, 0), unit_vectors(5, 1)
    kinds = rng.integers(80, size=built).tolist()  # of each row: few enough that many rows are copies
    index, live = VectorIndex.build(distinct[kinds]), set(range(built))
    for step in range(600):
        share_added = 0.05 if 200 <= step < 400 else 0.7  # in between it runs empty
        if rng.random() < share_added:
            row = len(kinds) if rng.random() < 0.7 else int(rng.integers(len(kinds)))
            live.add(row)
            kinds[row : row + 1] = [rng.integers(80)]
            index.put(row, distinct[kinds[row]])
        else:
            row = int(rng.choice(sorted(live) or [0]))
            index.remove(row)
            live.discard(row)
        if step % 70 == 69:
            (tmp_path / str(step)).mkdir()
            (index.compacted() if step % 140 == 69 else index).save(tmp_path / str(step), "v")
            index = VectorIndex.load(tmp_path / str(step), "v")
        exact = queries @ distinct[kinds].T
        for cosines, rows in zip(exact, index.search(queries, 6), strict=True):
            assert live >= set(rows) and len(set(rows)) == len(rows)
            assert list(cosines[rows]) == pytest.approx(sorted(cosines[sorted(live)], reverse=True)[:6], abs=1e-3)
    np.testing.assert_allclose(index.vectors(np.array(sorted(live))), distinct[kinds][sorted(live)], atol=1e-3)

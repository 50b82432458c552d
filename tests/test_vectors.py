import numpy as np
import pytest

from offermatch.retrieval.vectors import VectorIndex


def unit_vectors(count, seed):
    vectors = np.random.default_rng(seed).normal(size=(count, 32)).astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@pytest.fixture(scope="module")
def index():
    return VectorIndex.build(unit_vectors(2_000, 0))


def test_hnsw_agrees_with_exact_search(index):
    queries = unit_vectors(400, 1)
    exact = np.argsort(-queries @ index.vectors.T)[:, :10]
    found = np.array(index.search(queries, 10))
    assert np.mean(found[:, 0] == exact[:, 0]) >= 0.995
    assert np.mean(found == exact) >= 0.98


def test_copies_of_one_vector_do_not_hide_the_others():
    distinct = unit_vectors(1_000, 0)
    index = VectorIndex.build(np.concatenate([np.repeat(distinct[:1], 500, axis=0), distinct[1:]]))
    assert np.concatenate(index.search(distinct[1:], 1)).tolist() == list(range(500, 1_499))
    assert index.search(distinct[:1], 10)[0].tolist() == list(range(10))


def test_every_copy_is_found_in_catalog_order():
    distinct = unit_vectors(3, 0)
    index = VectorIndex.build(distinct[[0, 1, 2, 1, 0, 1]])
    assert index.search(distinct[[1]], 4)[0][:3].tolist() == [1, 3, 5]


@pytest.mark.parametrize("size", [0, 1, 3])
def test_an_index_smaller_than_the_request_gives_all_it_has(size):
    (found,) = VectorIndex.build(unit_vectors(size, 0)).search(unit_vectors(1, 1), 10)
    assert sorted(found) == list(range(size))


def test_no_queries(index):
    assert index.search(unit_vectors(0, 0), 10) == []


def test_a_saved_index_answers_the_same(index, tmp_path):
    index.save(tmp_path)
    queries = unit_vectors(200, 1)
    np.testing.assert_array_equal(VectorIndex.load(tmp_path).search(queries, 10), index.search(queries, 10))

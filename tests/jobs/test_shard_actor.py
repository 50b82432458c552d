"""An actor's calls run on several threads. No Ray is needed to show what they do to each other."""

import threading
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pytest

from offermatch.jobs.distributed.shard_actor import ShardActor
from offermatch.model.retrieval import cells
from offermatch.model.retrieval.ngrams import NgramIndexes
from tests.model.test_vectors import unit_vectors

PATIENCE = 30  # seconds


@pytest.fixture
def vectors(products):
    return unit_vectors(len(products), seed=0)


@pytest.fixture
def actor(products, vectors, tmp_path):
    NgramIndexes.of(products, []).save(tmp_path)
    cells.CellIndex([cells.cell_arrays(vectors, np.arange(len(vectors)), 1)]).save(tmp_path, "vectors")
    return ShardActor(tmp_path, 0, 1, ["vectors"])


def test_a_removal_waits_for_a_search_that_is_under_way_and_another_search_does_not(actor, vectors, monkeypatch):
    search, started, may_go_on = cells.nearest_in_cells, threading.Event(), threading.Event()

    def first_is_slow(*arguments):
        if not started.is_set():
            started.set()
            may_go_on.wait(PATIENCE)
        return search(*arguments)

    def nearest(*outdated):
        rows, _ = actor.by_vectors(np.array(outdated, np.int32), "vectors", vectors[3:4], 1, len(vectors))
        return rows.item()

    monkeypatch.setattr(cells, "nearest_in_cells", first_is_slow)
    with ThreadPoolExecutor(2) as pool:
        slow = pool.submit(nearest)
        started.wait(PATIENCE)
        beside = pool.submit(nearest).result(PATIENCE / 2)
        removing = pool.submit(nearest, 3)
        wait([removing], 0.2)
        may_go_on.set()
    assert (slow.result(), beside) == (3, 3)
    assert removing.result() != 3

"""On a real Ray cluster: private, on loopback, and with usage reporting off."""

import os
import pickle
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import pytest

from offermatch import Matcher, Offer, OfferMatchError, Product
from offermatch.apps.cli import main
from offermatch.core.records import RowNumber
from offermatch.io.reading import read_products
from offermatch.jobs.dedup.job import DedupJob
from offermatch.jobs.dedup.marks import Constraints
from offermatch.jobs.dedup.results import cluster_table
from offermatch.jobs.distributed import matching
from offermatch.jobs.distributed.batches import read_batch, write_batch
from offermatch.jobs.distributed.connection import workers_at
from offermatch.model.pipeline import Pipeline
from offermatch.model.ranking.pair_classifier import PairClassifier
from offermatch.runtime.parallel import batched
from offermatch.runtime.workers import LOCAL
from offermatch.store import building
from offermatch.store.model import Model
from tests.support import CATALOG, OFFERS, lamps


@pytest.mark.parametrize(
    "batch",
    [
        [Offer(id=RowNumber("1"), title="=чай", price=1.5, attributes={"a": "b"}), Offer(id="007", title="")],
        [Product(id="1", title="tea")],
        [("key\0", b"\x00\xff"), ("", b"")],
        [3, 1, 2],
        [],
    ],
)
def test_a_file_gives_its_batch_back(batch, tmp_path):
    write_batch(tmp_path / "batch", batch)
    back = read_batch(tmp_path / "batch")
    assert back == batch
    assert [type(getattr(one, "id", one)) for one in back] == [type(getattr(one, "id", one)) for one in batch]


@pytest.mark.parametrize("array", [np.eye(3, dtype=np.float16), np.empty((0, 2), np.int64), np.arange(3.0)])
def test_a_file_keeps_an_arrays_shape_and_type(array, tmp_path):
    write_batch(tmp_path / "batch", array)
    np.testing.assert_array_equal(read_batch(tmp_path / "batch"), array, strict=True)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with workers_at("local", tmp_path_factory.mktemp("shards")) as workers:
        assert os.environ["RAY_USAGE_STATS_ENABLED"] == "0"
        yield workers


@pytest.fixture
def sharded(sharded_dir, tmp_path_factory):
    """With changes that its shards do not have."""
    path = shutil.copytree(sharded_dir, tmp_path_factory.mktemp("changed") / "model")
    matcher = Matcher.load(path)
    matcher.remove(["P01", "P02", "P25"])
    matcher.add([{"id": "P17", "title": "Kaldora WM-9150 Washing Machine"}, *lamps(range(3))])
    return path


@pytest.mark.parametrize("case", ["match model", "match catalog", "match sharded", "feed sharded"])
def test_the_command_on_a_cluster_writes_what_it_writes_alone(case, cluster, model_dir, sharded, tmp_path):
    import ray

    address = ray.get_runtime_context().gcs_address
    assert address.startswith("127.0.0.1:")
    name, source = case.split()
    command = [name, str({"model": model_dir, "catalog": CATALOG, "sharded": sharded}[source]), str(OFFERS), "--out"]
    for _ in range(2):  # a second feed differs from the first
        assert main([*command, str(tmp_path / "alone.csv")]) == 0
    program = [sys.executable, "-c", "import sys, offermatch.apps.cli; sys.exit(offermatch.apps.cli.main())"]
    with_token = {**os.environ, "HOME": str(cluster.folder)}  # where this cluster wrote it
    subprocess.run([*program, *command, tmp_path / "ray.csv", "--ray", address], check=True, env=with_token)
    assert (tmp_path / "ray.csv").read_bytes() == (tmp_path / "alone.csv").read_bytes()
    assert sorted(file.name for file in tmp_path.iterdir()) == ["alone.csv", "ray.csv"]


def on_actors(cluster, path):
    from offermatch.jobs.distributed.searching import spread

    model, actors = Model.load(path), []
    model.catalog.search_elsewhere(lambda indexes: actors.extend(spread(cluster.folder, indexes)))
    return model, actors


def in_actor(actor, function):
    import ray

    return ray.get(actor.__ray_call__.remote(lambda _: function()))


def test_an_actor_holds_only_its_shard_and_a_killed_one_loses_and_doubles_nothing(cluster, sharded, confirmed):
    (model, actors), offers = on_actors(cluster, sharded), [match.offer for match in confirmed] * 15
    mapped = in_actor(actors[1], Path("/proc/self/maps").read_text).splitlines()
    assert {Path(line).parent.name for line in mapped if str(sharded) in line} == {"shard-2"}
    killed = in_actor(actors[1], os.getpid)

    def with_a_death():
        yield from offers[:1_000]
        os.kill(killed, signal.SIGKILL)
        yield from offers[1_000:]

    assert list(model.pipeline.each(with_a_death(), 0.95, 0.2)) == Matcher.load(sharded).match_many(offers, absent=0.2)
    assert in_actor(actors[1], os.getpid) != killed


def test_workers_score_a_sharded_feed_through_the_actors(cluster, sharded, confirmed, monkeypatch):
    offers, model = [match.offer for match in confirmed] * 12, Model.load(sharded)
    expected, pipeline = Matcher.load(sharded).match_many(offers), matching.pipeline_on(cluster, model)
    monkeypatch.setattr("offermatch.model.pipeline.score", None)  # in this process only
    assert list(pipeline.matches(offers, 0.95)) == expected


def test_actors_follow_changes_and_new_indexes(cluster, sharded, products):
    on_ray, alone = Matcher(on_actors(cluster, sharded)[0]), Matcher.load(sharded)
    for change in (lambda: on_ray.remove("P30"), lambda: on_ray.add(lamps(range(110)))):
        change()
        offers = [*products, *lamps(range(9))]
        for encoder_only in (False, True):
            assert on_ray.match_many(offers, encoder_only=encoder_only) == alone.match_many(
                offers, encoder_only=encoder_only
            )


def test_a_shard_that_stays_down_is_an_error(cluster, sharded):
    model, actors = on_actors(cluster, sharded)
    killed = in_actor(actors[2], os.getpid)
    shutil.rmtree(next(sharded.glob("indexes/*/shard-3")))
    os.kill(killed, signal.SIGKILL)
    with pytest.raises(OfferMatchError, match="Shard 3 of 3 failed on the cluster: .*shard-3 is not there"):
        Matcher(model).match("Kaldora washing machine")


def test_shards_are_built_on_the_cluster_as_they_are_alone(cluster, sharded_dir, tmp_path, monkeypatch):
    catalog = Model.load(sharded_dir).catalog
    monkeypatch.setattr(building, "_drafted", None)  # in this process only
    replace(catalog.builder, workers=cluster).build(catalog.store.database).write(built := tmp_path / "built")
    [saved] = sharded_dir.glob("indexes/*")
    files = [file.relative_to(built) for file in built.glob("shard-*/*")]
    assert len({file.parent for file in files}) == 3
    assert all((built / file).read_bytes() == (saved / file).read_bytes() for file in files)


def test_work_that_always_kills_its_process_is_given_up(cluster):
    def deadly(*arguments):
        if arguments[-1] in (1, [1]):
            os.kill(os.getpid(), signal.SIGKILL)
        return [0]

    with pytest.raises(OfferMatchError, match="Shard 2 of 2 failed on the cluster"):
        list(cluster.for_each_shard(deadly, 2))
    with pytest.raises(OfferMatchError, match="batch 1 ended its actor 4 times"):
        list(cluster.map(deadly, None, [[1]]))


def test_a_killed_worker_loses_and_doubles_nothing(cluster, model_dir, confirmed, tmp_path):
    offers = [match.offer for match in confirmed]
    killed, halfway = tmp_path / "killed", offers[60]

    def answers_or_death(settings, batch):
        if halfway in batch and not killed.exists():
            killed.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return matching._run(settings, batch)

    shared = matching._Source(model_dir), partial(Pipeline.singly, precision=0.95)
    answered = map(pickle.loads, chain.from_iterable(cluster.map(answers_or_death, shared, batched(offers, 20))))
    assert [one.match for batch in answered for one in batch] == list(map(Matcher.load(model_dir).match, offers))
    assert killed.exists()


def test_dedup_on_a_cluster_finds_what_it_finds_alone(cluster, products, confirmed):
    records = read_products([record.title for record in (*products, *(match.offer for match in confirmed))])
    jobs = [
        DedupJob(records, PairClassifier.untrained(), None, Constraints([]), {}, workers=one)
        for one in (cluster, LOCAL)
    ]
    on_cluster, alone = (job.result(0.4) for job in jobs)
    assert list(cluster_table(on_cluster)[1]) == list(cluster_table(alone)[1])
    assert len(alone.clusters) < len(records)

"""On a real Ray cluster: private, on loopback, and with usage reporting off."""

import os
import signal
import subprocess
import sys
from itertools import chain

import numpy as np
import pytest

from offermatch import Matcher, Offer, Product
from offermatch.cli import main
from offermatch.dedup.files import cluster_rows
from offermatch.dedup.job import DedupJob
from offermatch.dedup.marks import Constraints
from offermatch.distributed import matching
from offermatch.distributed.batches import read_batch, write_batch
from offermatch.distributed.connection import workers_at
from offermatch.formats.reading import read_products
from offermatch.formats.writing import seller_row
from offermatch.parallel import batched
from offermatch.ranking.pair_classifier import PairClassifier
from offermatch.records import RowNumber
from offermatch.workers import LOCAL
from tests.support import OFFERS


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


def test_the_command_on_a_cluster_writes_what_it_writes_alone(cluster, model_dir, tmp_path):
    import ray

    address = ray.get_runtime_context().gcs_address
    assert address.startswith("127.0.0.1:")
    command = ["match", str(model_dir), str(OFFERS), "--out"]
    assert main([*command, str(tmp_path / "alone.csv")]) == 0
    program = [sys.executable, "-c", "import sys, offermatch.cli; sys.exit(offermatch.cli.main())"]
    with_token = {**os.environ, "HOME": str(cluster.folder)}  # where this cluster wrote it
    subprocess.run([*program, *command, tmp_path / "ray.csv", "--ray", address], check=True, env=with_token)
    assert (tmp_path / "ray.csv").read_bytes() == (tmp_path / "alone.csv").read_bytes()
    assert sorted(file.name for file in tmp_path.iterdir()) == ["alone.csv", "ray.csv"]


def test_a_killed_worker_loses_and_doubles_nothing(cluster, model_dir, confirmed, tmp_path):
    offers = [match.offer for match in confirmed]
    killed, halfway = tmp_path / "killed", offers[60]

    def rows_or_death(settings, batch):
        if halfway in batch and not killed.exists():
            killed.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return matching._rows(settings, batch)

    rows = list(chain.from_iterable(cluster.map(rows_or_death, (model_dir, 0.95, False, None), batched(offers, 20))))
    assert killed.exists()
    assert rows == list(map(seller_row, Matcher.load(model_dir).match_many(offers)))


def test_dedup_on_a_cluster_finds_what_it_finds_alone(cluster, products, confirmed):
    records = read_products([record.title for record in (*products, *(match.offer for match in confirmed))])
    jobs = [
        DedupJob(records, PairClassifier.untrained(), None, Constraints([]), {}, workers=one)
        for one in (cluster, LOCAL)
    ]
    on_cluster, alone = (job.result(0.4) for job in jobs)
    assert list(cluster_rows(on_cluster)) == list(cluster_rows(alone))
    assert len(alone.clusters) < len(records)

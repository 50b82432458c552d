"""A pool of Ray Data actors that each load the model once, and turn Parquet shards into Parquet shards."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import ray

from offermatch.distributed.shards import read_shard, write_shard
from offermatch.errors import InputError, OfferMatchError
from offermatch.workers import R, S, T, Workers


class RayWorkers(Workers):
    """Every node must see `folder`, and the model, at the same path."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def map(self, work: Callable[[S, T], R], shared: S, batches: Iterable[T]) -> Iterator[R]:
        with tempfile.TemporaryDirectory(dir=self.folder, ignore_cleanup_errors=True) as name:
            folder, count = Path(name), 0
            for count, batch in enumerate(batches, 1):
                write_shard(folder / f"in-{count}.parquet", batch)
            if not count:
                return
            size = min(count, max(int(ray.cluster_resources().get("CPU", 1)), 1))
            shards = ray.data.from_items(list(range(1, count + 1)), override_num_blocks=count).map_batches(
                _Actor,
                fn_constructor_kwargs={"work": work, "shared": [ray.put(shared)], "folder": folder},
                compute=ray.data.ActorPoolStrategy(min_size=1, max_size=size, initial_size=size),
                batch_size=1,
                num_cpus=1,
            )
            finished, waited_for = set(), 1
            for row in shards.iter_rows():
                if row["problem"]:
                    raise InputError(f"On the cluster: {row['problem']}")
                finished.add(int(row["item"]))
                while waited_for in finished:
                    yield read_shard(folder / f"out-{waited_for}.parquet")
                    waited_for += 1
            if waited_for <= count:
                raise InputError(f"The cluster finished only {len(finished)} of {count} shards. Run the job again.")


class _Actor:
    """Ray starts a dead actor again, and repeats its shard."""

    def __init__(self, work: Callable[[Any, Any], Any], shared: list[Any], folder: Path) -> None:
        self._work, self._shared, self._folder = work, ray.get(shared[0]), folder

    def __call__(self, shards: dict[str, Any]) -> dict[str, Any]:
        return {"item": shards["item"], "problem": [self._run(number) for number in shards["item"]]}

    def _run(self, number: int) -> str:
        try:
            batch = read_shard(self._folder / f"in-{number}.parquet")
            write_shard(self._folder / f"out-{number}.parquet", self._work(self._shared, batch))
        except OSError as error:
            return f"{error}. Every node must be able to read and write {self._folder.parent.parent}."
        except OfferMatchError as error:
            return str(error)
        return ""

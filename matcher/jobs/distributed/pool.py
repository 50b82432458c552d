"""A pool of Ray Data actors that each load the model once, and turn batches into results, both as Parquet files."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import ray

from offermatch.core.errors import InputError, OfferMatchError
from offermatch.jobs.distributed.batches import read_batch, write_batch
from offermatch.jobs.distributed.failures import REMEDY, RETRIES, of_shard
from offermatch.runtime.workers import R, S, T, Workers


class RayWorkers(Workers):
    """Every node must see `folder`, and the model, at the same path."""

    def __init__(self, folder: Path, most: int | None = None) -> None:
        """There is an actor for each CPU, or at `most` so many."""
        self.folder, self._most = folder, most

    def map(self, work: Callable[[S, T], R], shared: S, batches: Iterable[T]) -> Iterator[R]:
        with tempfile.TemporaryDirectory(dir=self.folder, ignore_cleanup_errors=True) as name:
            folder, count = Path(name), 0
            for count, batch in enumerate(batches, 1):
                write_batch(folder / f"in-{count}.parquet", batch)
            if not count:
                return
            size = min(count, self._most or count, max(int(ray.cluster_resources().get("CPU", 1)), 1))
            results = ray.data.from_items(list(range(1, count + 1)), override_num_blocks=count).map_batches(
                _Actor,
                fn_constructor_kwargs={"work": work, "shared": [ray.put(shared)], "folder": folder},
                compute=ray.data.ActorPoolStrategy(min_size=1, max_size=size, initial_size=size),
                batch_size=1,
                num_cpus=1,
            )
            finished, waited_for = set(), 1
            for row in results.iter_rows():
                if row["problem"]:
                    raise InputError(f"On the cluster: {row['problem']}")
                finished.add(int(row["item"]))
                while waited_for in finished:
                    yield read_batch(folder / f"out-{waited_for}.parquet")
                    waited_for += 1
            if waited_for <= count:
                raise InputError(f"The cluster finished only {len(finished)} of {count} batches. Run the job again.")

    def for_each_shard(self, work: Callable[[int], None], shards: int) -> Iterator[None]:
        # A shard's build uses all of a node's cores, so it reserves as many as the smallest node has.
        cores = min(filter(None, (node["Resources"].get("CPU") for node in ray.nodes() if node["Alive"])), default=1)
        run, shared = ray.remote(num_cpus=cores, max_retries=RETRIES)(_call).remote, ray.put(work)
        for number, result in enumerate([run(shared, number) for number in range(shards)]):
            yield of_shard(result, number, shards)


def _call(work: Callable[[int], None], number: int) -> None:
    work(number)


class _Actor:
    """Ray Data starts a dead actor again and repeats its batch, without end. So the tries are counted here."""

    def __init__(self, work: Callable[[Any, Any], Any], shared: list[Any], folder: Path) -> None:
        self._work, self._shared, self._folder = work, cache(partial(ray.get, shared[0])), folder

    def __call__(self, batches: dict[str, Any]) -> dict[str, Any]:
        return {"item": batches["item"], "problem": [self._run(number) for number in batches["item"]]}

    def _run(self, number: int) -> str:
        try:
            with (self._folder / f"tries-{number}").open("ab") as tries:
                if tries.tell() > RETRIES:
                    return f"batch {number} ended its actor {tries.tell()} times. {REMEDY}"
                tries.write(b".")
            batch = read_batch(self._folder / f"in-{number}.parquet")
            write_batch(self._folder / f"out-{number}.parquet", self._work(self._shared(), batch))
        except OSError as error:
            return f"{error}. Every node must be able to read and write {self._folder.parent.parent}."
        except OfferMatchError as error:
            return str(error)
        return ""

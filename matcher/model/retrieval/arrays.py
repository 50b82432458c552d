"""Named arrays, in memory or mapped from a folder's files."""

import mmap
import resource
from pathlib import Path

import numpy as np

Arrays = dict[str, np.ndarray]

_FILES_A_SHARD = 100  # while old indexes, drafts and new indexes are all mapped
_OTHER_FILES = 1_024


def save_arrays(arrays: Arrays, folder: Path, prefix: str) -> None:
    folder.mkdir(exist_ok=True)
    for name, array in arrays.items():
        np.save(folder / f"{prefix}-{name}.npy", array)
    let_go(arrays)


def mapped_arrays(folder: Path, prefix: str) -> Arrays:
    return {file.stem.partition("-")[2]: np.load(file, mmap_mode="r") for file in folder.glob(f"{prefix}-*.npy")}


def let_go(*all_arrays: Arrays) -> None:
    """After a pass over mapped arrays, whose pages would otherwise stay in the process's memory."""
    for arrays in all_arrays:
        for array in arrays.values():
            if isinstance(array.base, mmap.mmap):
                array.base.madvise(mmap.MADV_DONTNEED)


def shard_folder(folder: Path, number: int) -> Path:
    return folder / f"shard-{number + 1}"


def mapped_shards(folder: Path, prefix: str, shards: int) -> list[Arrays]:
    """Each mapped file stays open, and the usual limit on open files would not do for a few dozen shards."""
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    if shards > 1 and 0 <= allowed < (wanted := _OTHER_FILES + _FILES_A_SHARD * shards):
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted if most < 0 else min(wanted, most), most))
    return [mapped_arrays(shard_folder(folder, number), prefix) for number in range(shards)]

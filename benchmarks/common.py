"""What the benchmarks share: tasks, general rankers that have not seen a task, tables and result files."""

import json
import multiprocessing
import os
import platform
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from offermatch.errors import InputError
from offermatch.formats.writing import check_output, output_file
from offermatch.training import TrainingConfig
from offermatch.training.evaluation import metrics
from offermatch.training.ranker.general import invented_lessons, task_lessons, write_general

T = TypeVar("T")
Row = dict[str, Any]

_FILES = ("catalog.csv", "matches.csv", "offers.csv", "offers-truth.csv")


def find_tasks(data: Path) -> dict[str, Path]:
    folders = sorted(file.parent for file in data.glob("*/catalog.csv"))
    tasks = {folder.name: folder for folder in folders if all((folder / name).is_file() for name in _FILES)}
    if not tasks:
        raise InputError(f"{data} holds no task: a folder with {', '.join(_FILES)}.")
    return tasks


def general_ranker(work: Path, name: str) -> Path:
    return work / "general" / name


def build_general_rankers(tasks: Mapping[str, Path], names: Sequence[str], work: Path) -> None:
    """The shipped ranker has learned from every task, so each task gets one that has learned from the others."""
    real, invented = cache(task_lessons), invented_lessons()
    for name in names:
        print(f"{name}: fitting a general ranker on the other tasks", file=sys.stderr)
        others = [real(folder) for other, folder in tasks.items() if other != name]
        write_general([*others, invented], general_ranker(work, name))


def chosen_tasks(data: Path, tasks: Mapping[str, Path], names: Sequence[str] | None) -> list[str]:
    names = list(dict.fromkeys(names or tasks))
    if unknown := [name for name in names if name not in tasks]:
        raise InputError(f"{data} has no task {', '.join(unknown)}; it has {', '.join(tasks)}.")
    return names


def ensure_general_rankers(tasks: Mapping[str, Path], names: Sequence[str], work: Path) -> None:
    parts = ("ranker.txt", "pairs.txt", "context.txt")
    if missing := [name for name in names if not all((general_ranker(work, name) / part).exists() for part in parts)]:
        apart(build_general_rankers, tasks, missing, work)


def check_results(file: Path | None) -> None:
    """Refuse a bad path before the work is done."""
    if file:
        check_output(str(file), [])
        read_results(file)


def markdown(rows: Mapping[str, Row], columns: Mapping[str, str]) -> str:
    def cell(key: str, value: float | None) -> str:
        return "" if value is None else f"{value:,.0f}" if key.endswith(("_seconds", "_mib")) else f"{value:.1f}"

    means = {key: metrics.mean(row[key] for row in rows.values() if row[key] is not None) for key in columns}
    lines = [f"| Task | {' | '.join(columns.values())} |", "|---|" + "--:|" * len(columns)]
    for name, row in [*rows.items(), ("**Mean**", means)]:
        lines.append(f"| {name} | {' | '.join(cell(key, row[key]) for key in columns)} |")
    return "\n".join(lines)


def read_results(file: Path) -> dict[str, Row]:
    try:
        results = json.loads(file.read_bytes()) if file.exists() else {}
    except ValueError:
        results = None
    if not isinstance(results, dict):
        raise InputError(f"{file} is not a file of results. Choose another path.")
    return results


def merge_result(file: Path, run: str, row: Row) -> None:
    results = {**read_results(file), run: row}
    with output_file(str(file)) as stream:
        stream.write(json.dumps(dict(sorted(results.items())), indent=1) + "\n")


def provenance() -> Row:
    try:
        command = ["git", "describe", "--always", "--dirty"]
        commit = subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, text=True).stdout.strip()
    except OSError:
        commit = ""
    hardware = {
        "processor": system_fact("/proc/cpuinfo", "model name") or platform.machine(),
        "cores": len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count(),
        "memory_gib": round(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30, 1),
        "omp_num_threads": os.environ.get("OMP_NUM_THREADS"),
    }
    return {"commit": commit or None, "seed": TrainingConfig().seed, "hardware": hardware}


def apart(function: Callable[..., T], *arguments: Any) -> T:
    """Call it in a new process, whose memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def system_fact(file: str, name: str) -> str | None:
    lines = Path(file).read_text().splitlines() if Path(file).exists() else []
    return next((line.partition(":")[2].strip() for line in lines if line.startswith(name)), None)


def percent(share: float | None) -> float | None:
    return None if share is None else round(100 * share, 1)

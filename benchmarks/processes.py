"""Measuring memory needs a process of its own."""

import multiprocessing
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

from benchmarks.results import Row, system_fact

T = TypeVar("T")

_COMMAND = """
import sys
from offermatch.apps.cli import main
status = main()
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
sys.exit(status)
"""


def apart(function: Callable[..., T], *arguments: Any) -> T:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def command_cost(name: str, *arguments: object) -> Row:
    """The time and the peak memory, mapped files included, of an `offermatch` command. Linux only."""
    start = time.perf_counter()
    command = [sys.executable, "-c", _COMMAND, name, *map(str, arguments)]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    return {f"{name}_seconds": round(time.perf_counter() - start), f"{name}_mib": int(output[-50:].split()[-1]) // 1024}


def peak_memory_mib() -> int:
    """On Linux, ru_maxrss would count the parent's peak too."""
    if peak := system_fact("/proc/self/status", "VmHWM"):
        return int(peak.split()[0]) // 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // (2**20 if sys.platform == "darwin" else 1024)

"""Results as JSON, one file a suite, each run with its commit, seed and hardware."""

import json
import os
import platform
import subprocess
from pathlib import Path
from typing import Any

from offermatch.core.errors import InputError
from offermatch.io.output import output_file
from offermatch.training import TrainingConfig

Row = dict[str, Any]


class ResultFile:
    def __init__(self, folder: Path, suite: str) -> None:
        self.folder, self._file = folder, folder / f"{suite}.json"

    def read(self) -> dict[str, Row]:
        try:
            return dict(json.loads(self._file.read_bytes())) if self._file.exists() else {}
        except (ValueError, TypeError) as error:
            raise InputError(f"{self._file} is not a file of results. Remove it, or choose another folder.") from error

    def rows(self, **wanted: Any) -> list[Row]:
        return [row for row in self.read().values() if all(row.get(key) == value for key, value in wanted.items())]

    def beside(self, suite: str) -> "ResultFile":
        return ResultFile(self.folder, suite)

    def add(self, run: str, row: Row) -> None:
        """A line a run, so that a repeated run changes one line."""
        results = {**self.read(), run: row}
        self.folder.mkdir(parents=True, exist_ok=True)
        with output_file(str(self._file)) as stream:
            lines = (f"{json.dumps(name)}: {json.dumps(results[name])}" for name in sorted(results))
            stream.write("{\n" + ",\n".join(lines) + "\n}\n")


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
    }
    return {"commit": commit or None, "seed": TrainingConfig().seed, "hardware": hardware}


def system_fact(file: str, name: str) -> str | None:
    lines = Path(file).read_text().splitlines() if Path(file).exists() else []
    return next((line.partition(":")[2].strip() for line in lines if line.startswith(name)), None)


def percent(share: float | None, digits: int = 1) -> float | None:
    return None if share is None else round(100 * float(share), digits)

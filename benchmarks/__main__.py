"""Run benchmark suites, and print their tables. Runs that are already in the results are skipped."""

import argparse
import sys
import time
from fnmatch import fnmatch
from importlib import import_module
from pathlib import Path

from benchmarks.context import Setup
from benchmarks.results import ResultFile, provenance
from benchmarks.tables import publish
from offermatch.core.errors import InputError, OfferMatchError

SUITES = (
    *("accuracy", "labels", "additions", "feeds", "absent", "judge", "review", "queue", "languages"),
    *("dedup", "proposals", "peers", "pairs", "tuning", "encoders", "paper"),
    *("speed", "first_result", "scale", "shards", "workers", "large_feed", "history", "sync", "service"),
)


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("suites", metavar="SUITE", nargs="*", help=f"{', '.join(SUITES)} (default: all)")
    add("--data", metavar="FOLDER", type=Path, help="a folder for each task; leave out to only print the results")
    add("--pairs", metavar="FOLDER", type=Path, help="labelled pairs, for that suite (default: pairs, beside --data)")
    add("--tasks", metavar="NAME", nargs="+", help="only these tasks")
    add("--only", metavar="PATTERN", nargs="+", default=["*"], help="only the runs whose names match")
    add("--again", action="store_true", help="repeat runs that have results")
    add("--quick", action="store_true", help="a few steps on the example data, to see that everything runs")
    add("--work", metavar="FOLDER", type=Path, help="for models (default: build/benchmarks, or build/quick)")
    add("--results", metavar="FOLDER", type=Path, help="for JSON and plots (default: results, in the work folder)")
    add("--page", metavar="FILE.md", type=Path, help="replace the marked tables of this page")
    return parser


def run_suite(name: str, setup: Setup, results: ResultFile, options: argparse.Namespace) -> None:
    about = provenance()
    is_idle = True
    for run, measure in import_module(f"benchmarks.suites.{name}").runs(setup):
        if not any(fnmatch(run, pattern) for pattern in options.only):
            continue
        is_idle = False
        if options.again or run not in results.read():
            print(f"{name} {run}", file=sys.stderr)
            start = time.perf_counter()
            results.add(run, {**about, **measure(), "run_seconds": round(time.perf_counter() - start)})
    if is_idle:
        tasks = ", ".join(task.name for task in setup.tasks)
        print(f"{name}: no run fits these options and tasks ({tasks}).", file=sys.stderr)


def main(arguments: list[str] | None = None) -> int:
    options = parser().parse_args(arguments)
    work = options.work or Path("build/quick" if options.quick else "build/benchmarks")
    folder = options.results or work / "results"
    try:
        if unknown := [name for name in options.suites if name not in SUITES]:
            raise InputError(f"There is no suite {unknown[0]}. Choose from {', '.join(SUITES)}.")
        setup = None
        if options.data or options.quick:
            setup = Setup.of(options.data, options.pairs, options.tasks, work, options.quick)
        elif not any(folder.glob("*.json")):
            raise InputError(f"{folder} holds no results. Give --data FOLDER to measure some, or try --quick.")
        for name in options.suites or SUITES:
            results = ResultFile(folder, name)
            if setup:
                run_suite(name, setup, results, options)
            tables = import_module(f"benchmarks.suites.{name}").report(results) if results.read() else {}
            print(*(f"{title}\n\n{table}\n\n" for title, table in tables.items()), sep="", end="", flush=True)
            if options.page:
                publish(tables, options.page)
    except OfferMatchError as error:
        print(f"benchmarks: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())

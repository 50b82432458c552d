"""Progress with the time left, on standard error."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

from tqdm import tqdm

T = TypeVar("T")


def progress_bar(name: str, total: int | None, unit: str, show: bool, initial: int = 0) -> Any:
    # A log file gets a line now and then, not ten a second.
    interval = 0.2 if sys.stderr.isatty() else 30
    return tqdm(
        desc=name, total=total, unit=unit, initial=initial, disable=not show, mininterval=interval, maxinterval=60
    )


def step(name: str, show: bool, compute: Callable[[], T]) -> T:
    """Name a stage that has no count to show."""
    with tqdm(desc=name, total=1, disable=not show, bar_format="{desc}: {percentage:3.0f}% [{elapsed}]") as bar:
        result = compute()
        bar.update()
    return result

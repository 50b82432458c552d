"""Progress with the time left, on standard error."""

import sys
from typing import Any

from tqdm import tqdm


def progress_bar(name: str, total: int | None, unit: str, show: bool, initial: int = 0) -> Any:
    # A log file gets a line now and then, not ten a second.
    interval = 0.2 if sys.stderr.isatty() else 30
    return tqdm(
        desc=name, total=total, unit=unit, initial=initial, disable=not show, mininterval=interval, maxinterval=60
    )

"""Progress with the time left, on standard error where that is a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

T = TypeVar("T")
_WORTH_A_BAR = 1_000
is_wanted = True  # --quiet switches it off


def _bar(name: str, total: int | None, show: bool, **style: Any) -> Any:
    from tqdm import tqdm  # late, since matching one offer needs none

    is_drawn = show and is_wanted and bool(sys.stderr and sys.stderr.isatty())
    return tqdm(desc=name, total=total, disable=not is_drawn, **style)


def progress_bar(name: str, total: int | None, unit: str, show: bool, initial: int = 0) -> Any:
    return _bar(name, total, show, unit=unit, initial=initial, mininterval=0.2)


@contextmanager
def counting(
    name: str, unit: str, show: bool = True, least: int = _WORTH_A_BAR
) -> Iterator[Callable[[int, int], None]]:
    """Yields a function that is told how many are done, and of how many. A small job gets no bar."""
    bars: list[Any] = []

    def update(done: int, total: int) -> None:
        if not bars:
            bars.append(stack.enter_context(progress_bar(name, total, unit, show and total > least)))
        bars[0].update(done - bars[0].n)
        if done == total:
            stack.close()  # so that a later stage's lines do not run into it

    with ExitStack() as stack:
        yield update


def step(name: str, show: bool, compute: Callable[[], T]) -> T:
    """Name a stage that has no count to show."""
    with _bar(name, 1, show, bar_format="{desc}: {percentage:3.0f}% [{elapsed}]") as bar:
        result = compute()
        bar.update()
    return result

"""The price report's charts, drawn by Matplotlib as inline SVG. The browser sets the text, so any script shows."""

import io
import math
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date, timedelta
from typing import Any

from offermatch.apps.pages.layout import Html
from offermatch.jobs.prices.market import Point, Quote
from offermatch.jobs.prices.table import UNNAMED
from offermatch.runtime.optional import require
from offermatch.store.history import day_of

_INK, _DEARER, _CHEAPER = "#7a8190", "#d1603d", "#2f8f6b"  # each reads on a light page and on a dark one
_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "offermatch", "text.parse_math": False, "font.size": 9}
_STYLE |= dict.fromkeys(("text.color", "axes.edgecolor", "xtick.color", "ytick.color"), _INK)
_STYLE |= {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "font.family": "sans-serif",
    "axes.formatter.useoffset": False,
}
_LONGEST_NAME = 28


def index_bars(bars: Sequence[tuple[str, float]]) -> Html:
    with _axes(9.5, 0.6 + 0.3 * len(bars)) as axes:
        places, values = range(len(bars)), [value - 100 for _, value in bars]
        drawn = axes.barh(places, values, 0.6, left=100, color=[_DEARER if one > 0 else _CHEAPER for one in values])
        axes.bar_label(drawn, [f"{value:.1f}" for _, value in bars], padding=4)
        axes.set_yticks(places, [_short(name) for name, _ in bars])
        reach = 1.25 * max(*map(abs, values), 2)
        axes.set(xlim=(100 - reach, 100 + reach), ylim=(len(bars) - 0.4, -0.6))
        axes.axvline(100, color=_INK, linewidth=0.8)
        return _svg(axes, "The price index against each seller")


def price_lines(past: Sequence[tuple[Quote, list[Point]]], ours: float | None, last: Mapping[str, int]) -> Html:
    """`last` has the stamp of each seller's latest feed. A line breaks where the offer could not be bought."""
    with _axes(4.8, 2.6) as axes:
        from matplotlib import dates

        lines, days = {}, list[date]()
        for quote, points in past:
            x = [date.fromisoformat(day) for day in (*(one.day for one in points), day_of(last[quote.seller]))]
            y = [one.price.amount or math.nan for one in (*points, points[-1])]
            colour = f"C{list(last).index(quote.seller) % 10}"
            [lines[_short(quote.seller or UNNAMED)]] = axes.step(
                x, y, where="post", marker="o", markersize=3, color=colour
            )
            days += x
        if ours:
            lines["Our price today"] = axes.axhline(ours, color=_INK, linestyle="--", linewidth=1)
        spare = timedelta(max((max(days) - min(days)).days // 25, 1))
        axes.set_xlim(min(days) - spare, max(days) + spare)
        axes.xaxis.set_major_locator(dates.DayLocator(interval=(max(days) - min(days)).days // 5 + 1))
        axes.xaxis.set_major_formatter(dates.DateFormatter("%d %b"))
        axes.margins(y=0.15)
        axes.figure.legend(lines.values(), lines, loc="outside lower center", ncols=3, frameon=False)
        return _svg(axes, "Each seller's price over time")


@contextmanager
def _axes(width: float, height: float) -> Iterator[Any]:
    require("The report", "matplotlib")
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        yield Figure((width, height), layout="constrained").add_subplot()


def _svg(axes: Any, label: str) -> Html:
    axes.figure.savefig(drawn := io.StringIO(), format="svg", transparent=True)
    body = re.sub(
        r"(?s)^.*?<svg[^>]*?(viewBox=\"[^\"]*\")[^>]*>\s*(<metadata>.*?</metadata>)?", r"\1>", drawn.getvalue()
    )
    return Html(f'<svg role="img" aria-label="{label}" class="plot" {re.sub(r"(?s)<style.*?</style>", "", body)}')


def _short(name: str) -> str:
    shown = "".join(filter(str.isprintable, name))
    return shown if len(shown) <= _LONGEST_NAME else f"{shown[: _LONGEST_NAME - 9]}…{shown[-8:]}"

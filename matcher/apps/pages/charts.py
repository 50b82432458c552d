"""Line and bar charts as inline SVG, coloured by the page's style."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from offermatch.apps.pages.layout import Html, tag

Point = tuple[float, float]

_HEIGHT = 270
_LEFT, _RIGHT, _TOP, _BOTTOM = 58, 20, 12, 44
_MOST_POINTS = 600
_MOST_DOTS = 25


@dataclass(frozen=True)
class Axis:
    label: str
    ticks: tuple[float, ...]
    percent: bool = False

    @classmethod
    def over(cls, label: str, low: float, high: float, percent: bool = False) -> Self:
        """Round ticks that enclose `low` and `high`."""
        span = high - low or 1
        power = 10 ** math.floor(math.log10(span / 5))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor * 5 >= span * 0.999)
        first = math.floor(low / step + 1e-9)
        last = max(math.ceil(high / step - 1e-9), first + 1)
        return cls(label, tuple(step * n for n in range(first, last + 1)), percent)

    def share(self, value: float) -> float:
        return (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])

    def text(self, value: float) -> str:
        return f"{100 * value:.3g}%" if self.percent else f"{value:,.10g}"


def line_chart(
    points: Sequence[Point],
    x: Axis,
    y: Axis,
    *,
    guide: Sequence[Point] = (),
    marker: Point | None = None,
    width: int = 520,
) -> Html:
    """`guide` is a dashed line to compare with, and `marker` a point to stand out."""
    plot = _Plot(x, y, width)
    thinned = [*points[: -1 : len(points) // _MOST_POINTS + 1], *points[-1:]]
    marks = [plot.line(guide, "guide"), plot.line(thinned, "curve")]
    if len(points) <= _MOST_DOTS:
        marks += [plot.dot(point, 3, "dot") for point in points]
    if marker:
        marks.append(plot.dot(marker, 6, "marker"))
    return plot.svg(marks)


def bar_chart(bars: Sequence[tuple[float, float, float]], x: Axis, y: Axis, *, width: int = 520) -> Html:
    """Each bar is its start and end along `x`, and its height."""
    plot = _Plot(x, y, width)
    return plot.svg([plot.bar(*bar) for bar in bars])


@dataclass(frozen=True)
class _Plot:
    x: Axis
    y: Axis
    width: int

    def place(self, x: float, y: float) -> Point:
        return (
            round(_LEFT + self.x.share(x) * (self.width - _LEFT - _RIGHT), 1),
            round(_HEIGHT - _BOTTOM - self.y.share(y) * (_HEIGHT - _TOP - _BOTTOM), 1),
        )

    def line(self, points: Sequence[Point], kind: str) -> Html:
        return tag("polyline", points=" ".join("{},{}".format(*self.place(*point)) for point in points), class_=kind)

    def dot(self, point: Point, radius: int, kind: str) -> Html:
        x, y = self.place(*point)
        hint = tag("title", f"{self.x.label}: {self.x.text(point[0])}; {self.y.label}: {self.y.text(point[1])}")
        return tag("circle", hint, cx=x, cy=y, r=radius, class_=kind)

    def bar(self, start: float, end: float, value: float) -> Html:
        (left, top), (right, bottom) = self.place(start, value), self.place(end, self.y.ticks[0])
        width, height = round(max(right - left - 2, 1), 1), round(bottom - top, 1)
        return tag(
            "rect", tag("title", self.y.text(value)), x=left + 1, y=top, width=width, height=height, class_="bar"
        )

    def svg(self, marks: Sequence[Html]) -> Html:
        x, y = self.x, self.y
        frame = []
        for tick in y.ticks:
            level = self.place(0, tick)[1]
            frame.append(self.line([(x.ticks[0], tick), (x.ticks[-1], tick)], "grid"))
            frame.append(tag("text", y.text(tick), x=_LEFT - 7, y=level + 4, text_anchor="end"))
        for tick in x.ticks:
            frame.append(tag("text", x.text(tick), x=self.place(tick, 0)[0], y=_HEIGHT - 26, text_anchor="middle"))
        frame.append(tag("text", x.label, x=(_LEFT + self.width - _RIGHT) / 2, y=_HEIGHT - 5, text_anchor="middle"))
        turned = f"translate(11 {(_TOP + _HEIGHT - _BOTTOM) / 2}) rotate(-90)"
        frame.append(tag("text", y.label, transform=turned, text_anchor="middle"))
        about = f"{y.label} against {x.label}"
        return tag("svg", *frame, *marks, viewBox=f"0 0 {self.width} {_HEIGHT}", role="img", aria_label=about)

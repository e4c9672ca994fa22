"""Draw a chart as SVG. The style sheet paints it, so it follows the theme and needs no inline style.

Matplotlib is not used here, because loading it takes longer than judging a small file.
"""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from markupsafe import Markup

WIDTH = 360
LEFT, RIGHT, TOP, BOTTOM = 47, 14, 16, 36  # the margins around the data


class Axis(NamedTuple):
    title: str
    low: float
    high: float
    write: Callable[[float], str]
    most_steps: int = 5  # between its ticks
    whole: bool = False  # only whole numbers get a tick
    grid: bool = False

    def share(self, value: float) -> float:
        """How far along the axis a value is. One beyond an end is drawn at that end."""
        return min(max((value - self.low) / (self.high - self.low), 0), 1)

    def ticks(self) -> list[float]:
        least = max((self.high - self.low) / self.most_steps, 1 if self.whole else 0)
        unit = 10 ** math.floor(math.log10(least))
        step = next(unit * times for times in (1, 2, 5, 10) if unit * times >= least * (1 - 1e-9))
        first, last = math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)
        return [round(at * step, 12) for at in range(first, last + 1)]


class Plot:
    """Marks are placed in the units of the axes, and a later one covers an earlier one. `style` is a CSS class."""

    def __init__(self, about: str, height: int, across: Axis, up: Axis) -> None:
        self.about, self.height, self.across, self.up = about, height, across, up
        self.marks: list[Markup] = []
        for x in across.ticks():
            self.text(x, up.low, across.write(x), dy=15)
            if across.grid:
                self.line([(x, up.low), (x, up.high)], "grid")
        for y in up.ticks():
            self.text(across.low, y, up.write(y), "end", dx=-5, dy=3)
            if up.grid:
                self.line([(across.low, y), (across.high, y)], "grid")
        self.line([(across.low, up.low), (across.high, up.low)], "grid")
        self.text((across.low + across.high) / 2, up.low, across.title, dy=30)
        middle = self._place(across.low, (up.low + up.high) / 2)[1]
        self.marks.append(_tag("text", up.title, x=-middle, y=11, transform="rotate(-90)", text_anchor="middle"))

    def text(self, x: float, y: float, text: str, anchor: str = "middle", style: str = "", **shift: float) -> None:
        x, y = self._place(x, y)
        self.marks.append(_tag("text", text, x=x, y=y, text_anchor=anchor, class_=style, **shift))

    def line(self, points: Iterable[tuple[float, float]], style: str) -> None:
        """A style with a fill makes it an area."""
        self.marks.append(_tag("polyline", points=_pairs(self._place(*point) for point in points), class_=style))

    def bar(self, x: float, width: float, y: float, tooltip: str, style: str = "") -> None:
        (left, top), (right, foot) = self._place(x - width / 2, y), self._place(x + width / 2, 0)
        box = {"x": left, "y": top, "width": right - left, "height": foot - top}
        self.marks.append(_tag("rect", _tag("title", tooltip), class_=style, **box))

    def dot(self, x: float, y: float, tooltip: str, link: str | None = None, flagged: bool = False) -> None:
        (x, y), title = self._place(x, y), _tag("title", tooltip)
        if flagged:
            mark = _tag("polygon", title, points=_pairs([(x, y - 4.5), (x + 4.5, y + 4.5), (x - 4.5, y + 4.5)]))
        else:
            mark = _tag("circle", title, cx=x, cy=y, r=3.75)
        # The table beside the chart has the same links for the keyboard.
        self.marks.append(_tag("a", mark, href=link, tabindex="-1") if link else mark)

    def svg(self) -> Markup:
        box = f"0 0 {WIDTH} {self.height}"
        return _tag("svg", Markup().join(self.marks), viewBox=box, class_="chart", role="img", aria_label=self.about)

    def _place(self, x: float, y: float) -> tuple[float, float]:
        return (
            LEFT + self.across.share(x) * (WIDTH - LEFT - RIGHT),
            TOP + (1 - self.up.share(y)) * (self.height - TOP - BOTTOM),
        )


def _tag(name: str, content: str = "", **attributes: Any) -> Markup:
    """Content and values are escaped. An underscore in an attribute's name is a hyphen, or nothing at the end."""
    written = (
        Markup(' {}="{}"').format(
            key.rstrip("_").replace("_", "-"), value if isinstance(value, str) else f"{value:.1f}"
        )
        for key, value in attributes.items()
        if value != ""
    )
    return Markup("<{0}{1}>{2}</{0}>").format(name, Markup().join(written), content)


def _pairs(points: Iterable[tuple[float, float]]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)

"""A figure of fixed layout, drawn once, as SVG whose text stays text."""

from __future__ import annotations

import io
import math
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.ticker import FixedFormatter, FixedLocator, MaxNLocator

from .palette import INK
from .wording import shortened

# Sizes are in inches. These two are a journal's page and column.
PAGE_WIDTH, COLUMN_WIDTH = 7.0, 3.4
LETTER_WIDTH = 0.058
LEGEND_ROW = 0.17
NAME_LETTERS = 34
STYLE: dict[Any, Any] = {
    # Whatever the user or another plugin has set must not restyle the figures.
    **{key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"},
    "svg.fonttype": "none",
    "svg.hashsalt": "habitatmc",
    "text.parse_math": False,
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "font.size": 8,
    "text.color": INK,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    # A fixed height spares a search for the place of each title.
    "axes.titley": 1.0,
    "lines.linewidth": 1.3,
    "legend.fontsize": 7.5,
    "legend.frameon": False,
    **{
        f"{axis}tick.{key}": value
        for axis in "xy"
        for key, value in (
            ("labelsize", 7),
            ("major.size", 2.5),
            ("major.width", 0.6),
            ("major.pad", 2),
        )
    },
}
_STYLE_LOCK = threading.RLock()

Limits = tuple[float, float]


@contextmanager
def styled() -> Iterator[None]:
    """Decorates each function that draws. matplotlib's settings are global, hence the lock."""
    with _STYLE_LOCK, matplotlib.rc_context(STYLE), warnings.catch_warnings():
        # The viewer's fonts draw the text, so a letter that matplotlib's lack is no loss.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        yield


@dataclass(frozen=True)
class Panel:
    """Where a plot lies in its picture: `box` is left, top, width and height, in inches."""

    box: tuple[float, float, float, float]
    x_limits: Limits
    y_limits: Limits


@dataclass(frozen=True)
class Picture:
    name: str
    description: str
    svg: bytes
    width: float
    height: float
    panels: tuple[Panel, ...]


class Sheet:
    """Places are in inches from the top left corner."""

    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self.figure = Figure((width, height))
        self._plots: list[tuple[Axes, tuple[float, float, float, float]]] = []

    def plot(self, left: float, top: float, width: float, height: float) -> Axes:
        x, y = self.fractions(left, top + height)
        axes = self.figure.add_axes((x, y, width / self.width, height / self.height))
        axes.set_autoscale_on(False)
        # Left to itself, matplotlib measures every tick label to place the axis labels.
        axes.xaxis.set_label_coords(0.5, -0.22 / height)
        axes.yaxis.set_label_coords(-0.36 / width, 0.5)
        self._plots.append((axes, (left, top, width, height)))
        return axes

    def fractions(self, left: float, top: float) -> tuple[float, float]:
        return left / self.width, 1 - top / self.height

    def write(self, left: float, top: float, text: str, **style: Any) -> None:
        self.figure.text(*self.fractions(left, top), text, **style)

    def legend(self, keys: Sequence[tuple[Artist, str]], top: float, columns: int) -> None:
        self.figure.legend(
            *zip(*keys, strict=True),
            loc="upper center",
            bbox_to_anchor=self.fractions(self.width / 2, top),
            ncols=columns,
            borderaxespad=0,
            handlelength=1.5,
            handletextpad=0.5,
            columnspacing=1.3,
        )

    def finish(self, name: str, description: str) -> Picture:
        svg = io.BytesIO()
        FigureCanvasSVG(self.figure).print_svg(
            svg, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
        )
        panels = tuple(Panel(box, axes.get_xlim(), axes.get_ylim()) for axes, box in self._plots)
        return Picture(name, description, svg.getvalue(), self.width, self.height, panels)


def small_multiples(count: int, foot: float = 0.0, left: float = 0.55) -> tuple[Sheet, list[Axes]]:
    """Plots in rows, over `foot` inches that are left for a legend."""
    columns = 2 if count == 4 else min(count, 3)
    width, height = (PAGE_WIDTH / 3, 1.8) if columns == 3 else (COLUMN_WIDTH, 2.2)
    sheet = Sheet(width * columns, height * math.ceil(count / columns) + foot)
    corners = (divmod(place, columns) for place in range(count))
    return sheet, [
        sheet.plot(column * width + left, row * height + 0.12, width - left - 0.15, height - 0.56)
        for row, column in corners
    ]


def widened(low: float, high: float, margin: float = 0.0) -> Limits:
    """Limits that hold both values and, even where they are equal, differ."""
    size = max(abs(low), abs(high))
    if high - low <= 1e-7 * size:
        return low - (0.05 * size or 0.5), high + (0.05 * size or 0.5)
    return low - margin * (high - low), high + margin * (high - low)


def tick_text(value: float) -> str:
    text = f"{value + 0:,.10g}" if abs(value) >= 1e-3 or value == 0 else f"{value:.4e}"
    if "e" in text:
        digits, power = text.split("e")
        text = f"{float(digits):g}e{int(power)}"
    return text.replace("-", "−")


def round_values(limits: Limits, most: int, whole: bool = False) -> np.ndarray:
    low, high = limits
    slack = 1e-9 * (high - low)
    values = MaxNLocator(most, steps=[1, 2, 5, 10], integer=whole).tick_values(low, high)
    values = np.where(np.abs(values) < slack, 0, values)
    return values[(values >= low - slack) & (values <= high + slack)]


def set_axis(
    axis: Axis,
    limits: Limits,
    title: str = "",
    most: int = 4,
    whole: bool = False,
    text: Callable[[float], str] = tick_text,
) -> None:
    """A numeric axis with at most `most` steps, and fewer where the numbers are long."""
    values = round_values(limits, most, whole)
    if axis.axis_name == "x" and max(len(text(value)) for value in values) > 6:  # type: ignore[attr-defined]
        values = round_values(limits, 3, whole)
    set_named_axis(axis, limits, values, [text(value) for value in values], title)


def set_named_axis(
    axis: Axis, limits: Limits, places: Any, names: Sequence[str], title: str = ""
) -> None:
    axes = axis.axes
    axis.set_major_locator(FixedLocator(places))
    axis.set_major_formatter(FixedFormatter(names))
    axis.set_label_text(shortened(title, NAME_LETTERS + 10))
    if axis is axes.xaxis:
        axes.set_xlim(limits)
        return
    axes.set_ylim(limits)
    width = axes.get_position().width * axes.figure.bbox.width / axes.figure.dpi
    axis.set_label_coords(-(0.11 + text_width(names)) / width, 0.5)


def text_width(texts: Sequence[str]) -> float:
    return LETTER_WIDTH * max(map(len, texts), default=0)


@styled()
def load_fonts() -> None:
    sheet = Sheet(1, 1)
    set_axis(sheet.plot(0, 0, 1, 1).xaxis, (0, 1), "x", 1)
    sheet.finish("", "")

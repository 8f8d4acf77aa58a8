"""A figure of fixed layout, drawn once, as SVG whose text stays text."""

from __future__ import annotations

import io
import math
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from ...common.palette import INK
from .plot import Panel, Plot

# Sizes are in inches. These two are a journal's page and column.
PAGE_WIDTH, COLUMN_WIDTH = 7.0, 3.4
LEGEND_ROW = 0.17
STYLE: dict[Any, Any] = {
    # Whatever the user or another plugin has set must not restyle the figures.
    **{
        key: matplotlib.rcParamsDefault[key]
        for key in matplotlib.rcParamsDefault
        if key != "backend"
    },
    "svg.fonttype": "none",
    "svg.hashsalt": "habitatmc",
    "text.parse_math": False,
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "font.size": 8,
    "text.color": INK,
    "lines.linewidth": 1.3,
    "legend.fontsize": 7.5,
    "legend.frameon": False,
}
_STYLE_LOCK = threading.RLock()


@contextmanager
def styled() -> Iterator[None]:
    """Decorates each function that draws. matplotlib's settings are global, hence the lock."""
    with _STYLE_LOCK, matplotlib.rc_context(), warnings.catch_warnings():
        settings = matplotlib.rcParams
        settings.update({key: value for key, value in STYLE.items() if settings[key] != value})
        # The viewer's fonts draw the text, so a letter that matplotlib's lack is no loss.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        yield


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
        self._figure = Figure((width, height))
        self._plots: list[Plot] = []

    def plot(self, left: float, top: float, width: float, height: float) -> Plot:
        self._plots.append(Plot(self._figure, (left, top, width, height)))
        return self._plots[-1]

    def legend(self, keys: Sequence[tuple[Artist, str]], top: float, columns: int) -> None:
        self._figure.legend(
            *zip(*keys, strict=True),
            loc="upper center",
            bbox_to_anchor=(0.5, 1 - top / self.height),
            ncols=columns,
            borderaxespad=0,
            handlelength=1.5,
            handletextpad=0.5,
            columnspacing=1.3,
        )

    def finish(self, name: str, description: str) -> Picture:
        svg = io.BytesIO()
        FigureCanvasSVG(self._figure).print_svg(
            svg, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
        )
        panels = tuple(plot.panel for plot in self._plots)
        return Picture(name, description, svg.getvalue(), self.width, self.height, panels)


def small_multiples(count: int, foot: float = 0.0, left: float = 0.55) -> tuple[Sheet, list[Plot]]:
    """Plots in rows, over `foot` inches that are left for a legend."""
    columns = 2 if count == 4 else min(count, 3)
    width, height = (PAGE_WIDTH / 3, 1.8) if columns == 3 else (COLUMN_WIDTH, 2.2)
    sheet = Sheet(width * columns, height * math.ceil(count / columns) + foot)
    corners = (divmod(place, columns) for place in range(count))
    return sheet, [
        sheet.plot(column * width + left, row * height + 0.12, width - left - 0.15, height - 0.56)
        for row, column in corners
    ]

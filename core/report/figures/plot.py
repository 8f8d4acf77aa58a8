"""One plot in a figure.

It puts matplotlib's artists straight on the figure. An `Axes` builds hundreds of objects that a
fixed layout never uses, and takes three times as long.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Bbox, BboxTransform, TransformedBbox
from numpy.typing import ArrayLike

from ...common.palette import INK
from ..wording import shortened
from .ticks import Limits, Ticks, text_width

TICK_LENGTH = 0.035
TICK_SIZE = 7
# Half the height of a digit, which centres a label on its tick.
HALF_DIGIT = 0.034
LETTERS_PER_INCH = 17

Box = tuple[float, float, float, float]
Extent = tuple[float, float, float, float]


@dataclass(frozen=True)
class Panel:
    """Where a plot lies in its picture: `box` is left, top, width and height, in inches."""

    box: Box
    x_limits: Limits
    y_limits: Limits


class Plot:
    """What is drawn first lies lowest. The axes, which set the limits, may come at any time."""

    def __init__(self, figure: Figure, box: Box) -> None:
        left, top, self.width, self.height = self._box = box
        self._figure = figure
        bottom = figure.get_figheight() - top - self.height
        # From inches right of and above the plot's bottom left corner.
        self._inches = Affine2D().translate(left, bottom) + figure.dpi_scale_trans
        self._frame = TransformedBbox(Bbox.from_bounds(0, 0, self.width, self.height), self._inches)
        self._limits = Bbox.unit()
        self._data = BboxTransform(self._limits, self._frame)

    @property
    def panel(self) -> Panel:
        left, bottom, right, top = map(float, self._limits.extents)
        return Panel(self._box, (left, right), (bottom, top))

    def line(self, x: ArrayLike, y: ArrayLike, **style: Any) -> Line2D:
        line = Line2D(np.asarray(x), np.asarray(y), **style)
        self._add(line)
        return line

    def strokes(self, x: tuple[Any, Any], y: tuple[Any, Any], **style: Any) -> None:
        """Separate lines, each from the first of `x` and `y` to the second."""
        self.line(*_strokes(x, y), solid_capstyle="butt", **style)

    def band(self, x: np.ndarray, lower: np.ndarray, upper: np.ndarray, **style: Any) -> None:
        outline = np.column_stack([np.append(x, x[::-1]), np.append(lower, upper[::-1])])
        self._add(PathPatch(Path(outline), linewidth=0, **style))

    def bars(self, x: tuple[Any, Any], y: tuple[Any, Any], **style: Any) -> None:
        """Rectangles between two `x` and two `y`, as one shape so that no seams show."""
        left, right, low, high = np.broadcast_arrays(*x, *y)
        corners = np.stack([[left, right, right, left], [low, low, high, high]]).T
        self._add(PathPatch(Path.make_compound_path_from_polys(corners), linewidth=0, **style))

    def image(self, colours: np.ndarray, extent: Extent) -> None:
        """RGBA bytes, top row first, between left, right, bottom and top."""
        self._add(_Pixels(colours, extent))

    def text(self, x: float, y: float, text: str, **style: Any) -> None:
        self._figure.text(x, y, text, transform=self._data, **style)

    def title(self, text: str) -> None:
        self._label(self.width / 2, self.height + 0.09, shortened(text, 40), size=9, weight="bold")

    def x_axis(self, ticks: Ticks, title: str = "", upright: bool = False) -> None:
        self._limits.intervalx = ticks.limits  # type: ignore[assignment]
        ticks = ticks if upright else ticks.fitted(self.width)
        places = _along(ticks, self.width)
        self._rule(*_strokes((places, places), (0, -TICK_LENGTH)))
        for x, label in zip(places, ticks.labels, strict=True):
            if upright:
                self._label(x + HALF_DIGIT, -0.06, label, size=TICK_SIZE, ha="right", rotation=90)
            else:
                self._label(x, -0.14, label, size=TICK_SIZE)
        self._label(self.width / 2, -0.3, _fitting(title, self.width))

    def y_axis(self, ticks: Ticks, title: str = "") -> None:
        self._limits.intervaly = ticks.limits  # type: ignore[assignment]
        places = _along(ticks, self.height)
        self._rule(*_strokes((0, -TICK_LENGTH), (places, places)))
        for y, label in zip(places, ticks.labels, strict=True):
            self._label(-0.06, y - HALF_DIGIT, label, size=TICK_SIZE, ha="right")
        x = -0.13 - text_width(ticks.labels)
        self._label(x, self.height / 2, _fitting(title, self.height), rotation=90)

    def axes(self, x: Ticks, x_title: str, y: Ticks, y_title: str = "") -> None:
        self._rule([0, 0, self.width], [self.height, 0, 0])
        self.x_axis(x, x_title)
        self.y_axis(y, y_title)

    def outline(self) -> None:
        self._rule([0, 0, self.width, self.width, 0], [0, self.height, self.height, 0, 0])

    def _add(self, artist: Artist) -> None:
        artist.set_transform(self._data)
        artist.set_clip_box(self._frame)
        artist.set_zorder(1)
        self._figure.add_artist(artist)

    def _rule(self, x: ArrayLike, y: ArrayLike) -> None:
        self._figure.add_artist(Line2D(x, y, color=INK, lw=0.6, transform=self._inches))

    def _label(self, x: float, y: float, text: str, ha: str = "center", **style: Any) -> None:
        if text:
            self._figure.text(
                x, y, text, ha=ha, rotation_mode="anchor", transform=self._inches, **style
            )


class _Pixels(Artist):
    """An image embedded as it is, with no resampling."""

    def __init__(self, colours: np.ndarray, extent: Extent) -> None:
        super().__init__()
        self._colours = np.ascontiguousarray(colours)
        self._corners = np.reshape(extent, (2, 2)).T

    def draw(self, renderer: Any) -> None:
        (left, bottom), (right, top) = self.get_transform().transform(self._corners)
        context = renderer.new_gc()
        context.set_clip_rectangle(self.get_clip_box())
        renderer.draw_image(
            context, left, top, self._colours, Affine2D().scale(right - left, bottom - top)
        )
        context.restore()


def _strokes(x: tuple[Any, Any], y: tuple[Any, Any]) -> tuple[np.ndarray, np.ndarray]:
    x0, x1, y0, y1, gap = np.broadcast_arrays(*x, *y, np.nan)
    return np.column_stack([x0, x1, gap]).ravel(), np.column_stack([y0, y1, gap]).ravel()


def _along(ticks: Ticks, inches: float) -> np.ndarray:
    first, last = ticks.limits
    return inches * (np.asarray(ticks.places) - first) / (last - first)


def _fitting(title: str, inches: float) -> str:
    return shortened(title, round(LETTERS_PER_INCH * (inches + 0.25)))

"""Maps, and the prediction in the plane of two covariates."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from ...common.palette import DOT_STYLE, RECORDS
from ...data.geometry.grid import Grid
from ...simulation.results import Plane
from .colouring import Colouring
from .plot import Extent
from .sheet import COLUMN_WIDTH, Picture, Sheet, styled
from .ticks import Ticks, text_width, tick_text, widened

MOST_PIXELS = 700
MANY_POINTS, MOST_POINTS = 200, 1000
TALLEST_MAP = 3.6


def extent_of(grid: Grid, step: int, shape: tuple[int, ...]) -> Extent:
    """Left, right, bottom and top of an image of every `step`th cell, each centred on its cell."""
    rows, columns = shape
    start = (1 - step) / 2
    x, y = grid.coordinates_of(
        start + step * np.array([0, columns]), start + step * np.array([rows, 0])
    )
    return x[0], x[1], y[0], y[1]


@styled()
def map_picture(
    name: str,
    title: str,
    grid: Grid,
    step: int,
    image: np.ndarray,
    colouring: Colouring,
    points: tuple[np.ndarray, np.ndarray] | None = None,
) -> Picture:
    """`image` holds every `step`th row and column of `grid`."""
    thinning = math.ceil(max(image.shape) / MOST_PIXELS)
    image, step = image[::thinning, ::thinning], step * thinning
    west, south, east, north = grid.bounds
    in_degrees = grid.is_geographic and max(abs(south), abs(north)) <= 91
    squeeze = max(math.cos(math.radians((south + north) / 2)), 0.1) if in_degrees else 1
    shape = (north - south) / ((east - west) * squeeze)
    x_text, y_text = (_degrees("W", "E"), _degrees("S", "N")) if in_degrees else (tick_text,) * 2
    margin = text_width(Ticks.round((south, north), 7, text=y_text).labels) + 0.14
    room = COLUMN_WIDTH - margin - 0.25
    width = max(min(room, TALLEST_MAP / shape), 0.1)
    height = min(max(width * shape, 0.2), TALLEST_MAP)
    left, key_top = margin + (room - width) / 2, 0.26 + height + 0.28

    sheet = Sheet(COLUMN_WIDTH, key_top + colouring.key_height(COLUMN_WIDTH))
    plot = sheet.plot(left, 0.26, width, height)
    plot.image(colouring.colours(image), extent_of(grid, step, image.shape))
    if points is not None:
        x, y = _thinned(np.array([grid.wrapped(points[0]), points[1]]), MOST_POINTS)
        plot.line(x, y, ms=2.2 if len(x) < MANY_POINTS else 1.4, **DOT_STYLE)
    plot.x_axis(Ticks.round((west, east), math.ceil(1.7 * width), text=x_text))
    plot.y_axis(Ticks.round((south, north), math.ceil(1.7 * height), text=y_text))
    plot.outline()
    plot.title(title)
    colouring.draw_key(sheet, key_top, margin + room / 2)
    return sheet.finish(name, f"Map: {title}")


@styled()
def plane_picture(plane: Plane, colouring: Colouring) -> Picture:
    sheet = Sheet(4.2, 3.55 + colouring.key_height(4.2))
    plot = sheet.plot(0.7, 0.1, 3.3, 2.9)
    x_limits, y_limits = (widened(values[0], values[-1]) for values in (plane.x, plane.y))
    # The first and last pixels are centred on the ends of the ranges.
    extent = (
        *widened(*x_limits, 0.5 / (len(plane.x) - 1)),
        *widened(*y_limits, 0.5 / (len(plane.y) - 1)),
    )
    plot.image(colouring.colours(plane.mean[::-1]), extent)
    plot.line(
        *_thinned(plane.background, 500), marker="s", ls="none", ms=1.2, mew=0, color="#bbbbbb"
    )
    x, y = _thinned(plane.occurrences, MOST_POINTS)
    plot.line(x, y, ms=3 if len(x) < MANY_POINTS else 1.8, **DOT_STYLE | {"mfc": RECORDS})
    plot.axes(Ticks.round(x_limits, 5), plane.names[0], Ticks.round(y_limits, 5), plane.names[1])
    colouring.draw_key(sheet, 3.55, 2.35)
    return sheet.finish("plane", f"The prediction against {' and '.join(plane.names)}")


def _thinned(points: np.ndarray, most: int) -> np.ndarray:
    return points[:, :: max(math.ceil(points.shape[1] / most), 1)]


def _degrees(negative: str, positive: str) -> Callable[[float, float], str]:
    def text(value: float, step: float) -> str:
        value = (value + 180) % 360 - 180
        side = "" if value in (0, -180) else positive if value > 0 else negative
        return f"{tick_text(abs(value), step)}°{side}"

    return text

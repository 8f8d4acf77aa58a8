"""Reads any raster on the target grid. A cell's value never depends on the window asked for.

WarpedVRT is not used. Its values change with the window on reprojected and rotated layers, it is
several times slower when told to be exact, and it leaves gaps in layers that run from 0° to 360°.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from rasterio.windows import Window

from ...common.errors import require
from ...common.workers import checkpoint
from ..geometry.coordinates import crs_name, full_turn, same_crs, transformed
from ..geometry.grid import Grid
from ..limits import MAX_CELLS_UNDER_A_CELL, MAX_GRID_CELLS
from ..no_data import Extremes
from .files import Band, RasterFile

SAME_GRID_CELLS = 0.01
LATTICE_STEP = 16
LATTICE_ERROR_CELLS = 0.02
# Where in each square the lattice is checked. In the middle, two curvatures can cancel.
LATTICE_PROBES = ((0.5, 0.0), (0.0, 0.5))
MAX_SOURCE_VALUES = 2**22
# Positions are rounded to this fraction of a cell, so that arithmetic on them is exact.
POSITION_STEPS = 4096.0


@dataclass(frozen=True)
class AlignedRaster:
    file: RasterFile
    grid: Grid

    def __post_init__(self) -> None:
        file, grid = self.file, self.grid
        if file.width * file.height > MAX_CELLS_UNDER_A_CELL and self.offset is None:
            under = self._footprint[0] * self._footprint[1]
            total = min(under * grid.width * grid.height, file.width * file.height)
            require(
                under <= MAX_CELLS_UNDER_A_CELL and total <= MAX_GRID_CELLS,
                f"The raster '{file.name}' has {total:,.0f} cells on the target grid, {under:,.0f} "
                f"to each of its cells. The limits are {MAX_GRID_CELLS:,} and "
                f"{MAX_CELLS_UNDER_A_CELL:,}; resample it to coarser cells first.",
            )

    def describe(self, is_categorical: bool) -> str:
        """Say in words how the file's cells are brought onto the grid."""
        if self.offset is not None:
            return "Same grid"
        from .resampling import AGGREGATING

        if max(self._footprint) >= AGGREGATING:
            rule = "commonest class" if is_categorical else "mean of the cells covered"
        else:
            rule = "nearest cell" if is_categorical else "bilinear"
        if not same_crs(self.file.crs, self.grid.crs):
            return f"Reprojected from {crs_name(self.file.crs)} ({rule})"
        t = self.file.transform
        size = f"{np.hypot(t.a, t.d):.6g} by {np.hypot(t.b, t.e):.6g}"
        return f"Resampled from cells of {size} ({rule})"

    @cached_property
    def offset(self) -> tuple[int, int] | None:
        """The file's row and column of the grid's first cell, if their cells coincide."""
        # Tried, not deduced: formats spell one CRS in ways that do not compare equal.
        columns, rows = np.meshgrid(
            *(
                np.array([0, 1, size // 2, size - 1]) + 0.5
                for size in (self.grid.width, self.grid.height)
            )
        )
        u, v = self._exact_positions(columns, rows)
        shifts = np.array([v - rows, u - columns]).reshape(2, -1)
        whole = np.round(shifts[:, :1])
        if not np.abs(shifts - whole).max() <= SAME_GRID_CELLS:
            return None
        return int(whole[0, 0]), int(whole[1, 0])

    def read(
        self, bands: Sequence[Band], window: Window, out: np.ndarray, extremes: Sequence[Extremes]
    ) -> None:
        """Fill `out`, [band, row, column]. Cells without data are not finite."""
        if self.offset is None:
            self._resample(bands, *self._positions(window), out, extremes)
            return
        top, left = window.row_off + self.offset[0], window.col_off + self.offset[1]
        covered = self._clipped(top, top + window.height, left, left + window.width)
        if covered is not None and (covered.height, covered.width) == out.shape[1:]:
            self.file.read(bands, covered, out, extremes)
            return
        out[:] = np.nan
        if covered is not None:
            row, column = covered.row_off - top, covered.col_off - left
            part = self._source(bands, covered, extremes)
            out[:, row : row + covered.height, column : column + covered.width] = part

    def pick(self, bands: Sequence[Band], window: Window, places: np.ndarray) -> np.ndarray:
        """Give [band, place], for some `places` among the window's cells."""
        box = np.empty((len(bands), window.height, window.width), np.float32)
        self.read(bands, window, box, ())
        return box.reshape(len(bands), -1).take(places, axis=1)

    def _source(
        self, bands: Sequence[Band], window: Window, extremes: Sequence[Extremes]
    ) -> np.ndarray:
        values = np.empty((len(bands), window.height, window.width), np.float32)
        self.file.read(bands, window, values, extremes)
        return values

    def _clipped(self, top: float, bottom: float, left: float, right: float) -> Window | None:
        top, bottom = max(top, 0), min(bottom, self.file.height)
        left, right = max(left, 0), min(right, self.file.width)
        if not (top < bottom and left < right):
            return None
        row, column = int(top), int(left)
        return Window(column, row, int(np.ceil(right)) - column, int(np.ceil(bottom)) - row)

    def _resample(
        self,
        bands: Sequence[Band],
        u: np.ndarray,
        v: np.ndarray,
        out: np.ndarray,
        extremes: Sequence[Extremes],
    ) -> None:
        from .resampling import resample

        checkpoint()
        width, height = self._footprint
        covered = self._clipped(*_span(v, height / 2), *_span(u, width / 2))
        if covered is None:
            out[:] = np.nan
        elif covered.width * covered.height * len(bands) > MAX_SOURCE_VALUES and u.size > 1:
            by_rows = u.shape[1] == 1 or (
                u.shape[0] > 1 and (self.file.is_striped or u.shape[0] > u.shape[1])
            )
            halves = (np.array_split(a, 2, axis=-2 if by_rows else -1) for a in (u, v, out))
            for half_u, half_v, half_out in zip(*halves, strict=True):
                self._resample(bands, half_u, half_v, half_out, extremes)
        else:
            columns, rows = (u - covered.col_off).ravel(), (v - covered.row_off).ravel()
            result = np.empty(u.size, np.float32)
            source = self._source(bands, covered, extremes)
            for band, values, target in zip(bands, source, out, strict=True):
                resample(values, columns, rows, width, height, band.is_categorical, result)
                target[:] = result.reshape(u.shape)

    def _exact_positions(self, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The file's columns and rows, as fractions, at these of the grid."""
        file = self.file
        x, y = transformed(self.grid.crs, file.crs, *self.grid.coordinates_of(columns, rows))
        if turn := full_turn(file.crs):
            corners = file.outline()[0]
            x = x - turn * np.floor((x - corners.mean()) / turn + 0.5)
        t = file.transform
        x, y = x - t.c, y - t.f
        return np.array([t.e * x - t.b * y, t.a * y - t.d * x]) / t.determinant

    def _positions(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        columns = np.arange(window.col_off, window.col_off + window.width)
        rows = np.arange(window.row_off, window.row_off + window.height)
        t = self.file.transform
        if same_crs(self.file.crs, self.grid.crs) and t.b == t.d == 0:
            u = self._exact_positions(columns + 0.5, np.zeros(len(columns)))[0]
            v = self._exact_positions(np.zeros(len(rows)), rows + 0.5)[1]
            u, v = np.broadcast_arrays(_rounded(u), _rounded(v)[:, None])
        else:
            u, v = _rounded(self._interpolated_positions(columns, rows))
        return u, v

    def _interpolated_positions(self, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """From a lattice fixed to the grid, or exact in the squares where that is not enough."""
        (j, across), (i, down) = (np.divmod(a, LATTICE_STEP) for a in (columns, rows))
        node_columns, node_rows = np.meshgrid(
            *(np.arange(a[0], a[-1] + 2) * LATTICE_STEP + 0.5 for a in (j, i))
        )
        j, i = j - j[0], i - i[0]
        nodes = self._exact_positions(node_columns, node_rows)
        by_column = nodes[:, :, j] + np.diff(nodes, axis=2)[:, :, j] * (across / LATTICE_STEP)
        result = np.diff(by_column, axis=1).take(i, axis=1)
        result *= (down / LATTICE_STEP)[:, None]
        result += by_column.take(i, axis=1)

        rough = np.zeros((len(node_rows) - 1, node_rows.shape[1] - 1), bool)
        for right, below in LATTICE_PROBES:
            exact = self._exact_positions(
                node_columns[:-1, :-1] + right * LATTICE_STEP,
                node_rows[:-1, :-1] + below * LATTICE_STEP,
            )
            sides = nodes[:, :, :-1] + np.diff(nodes, axis=2) * right
            error = np.abs(sides[:, :-1] + np.diff(sides, axis=1) * below - exact).max(axis=0)
            rough |= ~(error <= LATTICE_ERROR_CELLS)
        if rough.any():
            row, column = np.nonzero(rough[i][:, j])
            result[:, row, column] = self._exact_positions(columns[column] + 0.5, rows[row] + 0.5)
        return result

    @cached_property
    def _footprint(self) -> tuple[float, float]:
        """How many of the file's columns and rows a typical cell spans, and at least one."""
        shares = np.linspace(0.1, 0.9, 5)
        columns, rows = np.meshgrid(shares * self.grid.width, shares * self.grid.height)
        here = self._exact_positions(columns, rows)
        spans = np.hypot(
            self._exact_positions(columns + 1, rows) - here,
            self._exact_positions(columns, rows + 1) - here,
        ).reshape(2, -1)
        spans = spans[:, np.isfinite(spans).all(axis=0)]
        if not spans.size:
            return 1.0, 1.0
        width, height = np.maximum(np.round(np.median(spans, axis=1) * 256) / 256, 1)
        return float(width), float(height)


def _rounded(positions: np.ndarray) -> np.ndarray:
    positions *= POSITION_STEPS
    np.rint(positions, out=positions)
    positions *= 1 / POSITION_STEPS
    return positions


def _span(positions: np.ndarray, margin: float) -> tuple[float, float]:
    low, high = (float(pick.reduce(positions, axis=None)) for pick in (np.fmin, np.fmax))
    return low - margin, high + margin

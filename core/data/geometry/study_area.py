"""The study area: from polygons to the cells whose centres they hold."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from rasterio.windows import Window

from ...common.errors import InputError, require
from ...common.progress import Progress
from ...settings.sources import AreaSource
from .coordinates import WGS84, as_wkt, crs_name, full_turn, same_crs, transformed, within_degrees
from .grid import Grid

# An edge that is straight in one CRS is curved in another.
PIECES_ACROSS = 500


@dataclass(frozen=True)
class Polygons:
    """Closed rings, each [vertex, 2]."""

    rings: list[np.ndarray]
    is_hole: list[bool]
    crs: str


@dataclass(frozen=True)
class AreaMask:
    """Runs of cells, in cell order: from each of `starts` up to the matching one of `ends`."""

    starts: np.ndarray
    ends: np.ndarray

    def contains(self, cells: np.ndarray) -> np.ndarray:
        run = np.searchsorted(self.starts, cells, side="right") - 1
        return (run >= 0) & (cells < self.ends[run])


def read_polygons(source: AreaSource) -> Polygons:
    crs = source.crs
    try:
        if source.geometries is None:
            document = json.loads(Path(source.path).read_bytes())
            crs = crs or (document.get("crs") or {}).get("properties", {}).get("name", "")
        else:
            document = {"geometries": source.geometries}
        numbered = [
            (np.array([vertex[:2] for vertex in (*ring, ring[0])], dtype=float), position > 0)
            for polygon in _polygons_in(document)
            for position, ring in enumerate(polygon)
            if len(ring) >= 3
        ]
    except OSError as error:
        raise InputError(f"STUDY_AREA cannot be read: {error}.") from error
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise InputError(f"STUDY_AREA is not valid GeoJSON: {source.path}.") from error
    require(numbered, "STUDY_AREA holds no polygons; check its selection and filter.")
    return Polygons([ring for ring, _ in numbered], [hole for _, hole in numbered], as_wkt(crs))


def _polygons_in(item: dict[str, Any] | None) -> Iterator[Any]:
    if not item:
        return
    if item.get("type") == "Polygon":
        yield item["coordinates"]
    elif item.get("type") == "MultiPolygon":
        yield from item["coordinates"]
    for part in (*item.get("features", ()), *item.get("geometries", ()), item.get("geometry")):
        yield from _polygons_in(part)


def crop_to_area(
    grid: Grid, polygons: Polygons, progress: Progress, keep_extent: bool = False
) -> tuple[Grid, AreaMask]:
    """The part of the grid that the polygons reach, and the cells of that part inside them."""
    crs = polygons.crs
    if not crs and grid.crs:
        in_degrees = all(within_degrees(*ring.T).all() for ring in polygons.rings)
        crs = WGS84 if in_degrees and not grid.is_geographic else grid.crs
        progress.note(f"STUDY_AREA has no CRS, and is taken to be in {crs_name(crs)}.")
    rows, first, last = _runs(grid, *_edges(grid, polygons, crs))
    require(
        len(rows),
        "STUDY_AREA holds no cell of the covariates: it lies outside them, is smaller than "
        "a cell, or has the wrong CRS.",
    )
    if not keep_extent:
        top, left = int(rows.min()), int(first.min())
        grid = grid.cropped(Window(left, top, int(last.max()) - left, int(rows.max()) + 1 - top))
        rows, first, last = rows - top, first - left, last - left
    return grid, AreaMask(rows * grid.width + first, rows * grid.width + last)


def _edges(grid: Grid, polygons: Polygons, crs: str) -> tuple[np.ndarray, np.ndarray]:
    """Both ends of every edge, in columns and rows. Outer rings run one way and holes the other."""
    rings = polygons.rings
    turn = full_turn(grid.crs)
    if not same_crs(crs, grid.crs):
        longest = np.ptp(np.concatenate(rings), axis=0).max() / PIECES_ACROSS
        rings = [_densified(ring, longest) for ring in rings]
        vertices = np.column_stack(transformed(crs, grid.crs, *np.concatenate(rings).T))
        rings = np.split(vertices, np.cumsum([len(ring) for ring in rings])[:-1])
        rings = [ring[np.isfinite(ring[:, 0])] for ring in rings]
        if turn:
            rings = [_unwrapped(ring, turn) for ring in rings]
    t = grid.transform
    starts, ends = [np.empty((0, 2))], [np.empty((0, 2))]
    for ring, is_hole in zip(rings, polygons.is_hole, strict=True):
        start = (ring - (t.c, t.f)) / (t.a, t.e)
        end = np.roll(start, -1, axis=0)
        area = np.sum((start[:, 0] - end[:, 0]) * (start[:, 1] + end[:, 1]))
        if (area > 0) == is_hole:
            start, end = end, start
        for shift in {0.0, -turn / t.a, turn / t.a}:
            starts.append(start + np.array([shift, 0]))
            ends.append(end + np.array([shift, 0]))
    return np.concatenate(starts), np.concatenate(ends)


def _unwrapped(ring: np.ndarray, turn: float) -> np.ndarray:
    """Without jumps at the antimeridian. A ring around a pole is closed through that pole."""
    x, y = np.unwrap(ring[:, 0], period=turn), ring[:, 1]
    if len(x) and abs(x[-1] - x[0]) > turn / 2:
        pole = np.sign(y.mean()) * turn / 4
        x, y = np.append(x, [x[-1], x[0]]), np.append(y, [pole, pole])
    return np.column_stack([x, y])


def _densified(ring: np.ndarray, longest: float) -> np.ndarray:
    pieces = 1 + (np.hypot(*np.diff(ring, axis=0).T) / (longest or 1)).astype(np.int64)
    reached = np.append(0, np.cumsum(pieces))
    steps = np.arange(reached[-1] + 1)
    return np.column_stack([np.interp(steps, reached, axis) for axis in ring.T])


def _runs(grid: Grid, start: np.ndarray, end: np.ndarray) -> tuple[np.ndarray, ...]:
    """Row, first column and column past the last, of each stretch with a winding number."""
    from_row, to_row = (
        np.clip(np.ceil(point[:, 1] - 0.5), 0, grid.height).astype(np.int64)
        for point in (start, end)
    )
    counts = np.abs(to_row - from_row)
    edge = np.repeat(np.arange(len(counts)), counts)
    rows = np.arange(len(edge)) + (np.minimum(from_row, to_row) - np.cumsum(counts) + counts)[edge]
    (x0, y0), (x1, y1) = start[edge].T, end[edge].T
    crossings = x0 + (rows + 0.5 - y0) * (x1 - x0) / (y1 - y0)
    columns = np.clip(np.ceil(crossings - 0.5), 0, grid.width).astype(np.int64)
    order = np.lexsort((columns, rows))
    rows, columns = rows[order], columns[order]
    winding = np.cumsum(np.sign(to_row - from_row)[edge][order])
    inside = np.flatnonzero((winding[:-1] != 0) & (columns[1:] > columns[:-1]))
    return rows[inside], columns[inside], columns[inside + 1]

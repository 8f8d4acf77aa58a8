"""The study area: from polygons to the cells whose centres they hold."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress, islice
from pathlib import Path
from typing import Any

import numpy as np
from rasterio.features import geometry_mask
from rasterio.transform import Affine
from rasterio.windows import Window

from ...common.errors import InputError, require
from ...common.progress import Progress
from ...settings.sources import AreaSource
from ..tables.containers import is_vector_file
from ..tables.polygon_tables import as_feature, packed, unpacked
from ..tables.vector_files import read_geometries
from .coordinates import WGS84, as_wkt, crs_name, full_turn, same_crs, transformed, within_degrees
from .grid import Grid

# An edge that is straight in one CRS is curved in another.
PIECES_ACROSS = 500
CELLS_AT_A_TIME = 2**22


@dataclass(frozen=True)
class Polygons:
    """Each of the `shapes` is an outer ring and then its holes, each [vertex, 2].

    `owners` gives each shape's place among the GeoJSON `features`. Messages blame `label`.
    """

    shapes: list[list[np.ndarray]]
    crs: str
    label: str
    features: list[dict[str, Any]]
    owners: list[int]


@dataclass(frozen=True)
class AreaMask:
    """Runs of cells, in cell order: from each of `starts` up to the matching one of `ends`."""

    starts: np.ndarray
    ends: np.ndarray

    def contains(self, cells: np.ndarray) -> np.ndarray:
        run = np.searchsorted(self.starts, cells, side="right") - 1
        return (run >= 0) & (cells < self.ends[run])


def read_polygons(source: AreaSource, label: str = "STUDY_AREA") -> Polygons:
    """Read the polygons of the setting `label`, leaving out any points and lines."""
    crs = source.crs
    document: Any
    try:
        if source.geometries is not None:
            document = {"geometries": list(source.geometries)}
        elif is_vector_file(source.path) and not source.path.lower().endswith("json"):
            geometries, own_crs = read_geometries(source.path, source.layer)
            document, crs = {"geometries": geometries}, crs or own_crs
        else:
            document = json.loads(Path(source.path).read_bytes(), object_hook=packed)
            crs = crs or (document.get("crs") or {}).get("properties", {}).get("name", "")
        items = document.get("features", document.get("geometries", [document]))
        features = [as_feature(item or {}) for item in items]
        owners, shapes = [], []
        for owner, feature in enumerate(features):
            for rings in (rings for rings in _polygons_in(feature) if rings and len(rings[0]) >= 3):
                closed = ([xy[:2] for xy in (*ring, ring[0])] for ring in rings if ring)
                shapes.append([np.array(ring, float) for ring in closed])
                owners.append(owner)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{label} cannot be read: {error}.") from error
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise InputError(f"{label} is not valid GeoJSON: {source.path}.") from error
    require(shapes, f"{label} holds no polygons; check its selection and filter.")
    require(
        np.isfinite(np.concatenate([ring for shape in shapes for ring in shape])).all(),
        f"{label} has a corner whose coordinates are not numbers.",
    )
    return Polygons(shapes, as_wkt(crs), label, features, owners)


def _polygons_in(item: dict[str, Any] | None) -> Iterator[Any]:
    if not item:
        return
    if item.get("type") == "Polygon":
        yield item["coordinates"]
    elif item.get("type") == "MultiPolygon":
        yield from item["coordinates"]
    for part in (*item.get("features", ()), *item.get("geometries", ()), item.get("geometry")):
        yield from _polygons_in(unpacked(part))


def crop_to_area(
    grid: Grid, polygons: Polygons, progress: Progress, keep_extent: bool = False
) -> tuple[Grid, AreaMask]:
    """The part of the grid that the polygons reach, and the cells of that part inside them."""
    shapes = in_cells(grid, polygons.shapes, crs_of(polygons, grid, progress))
    rows, first, last = _runs(grid, [c for shape in shapes for c in on_grid(grid, shape)], progress)
    require(
        len(rows),
        f"{polygons.label} holds no cell of the covariates: it lies outside them, is smaller than "
        "a cell, or has the wrong CRS.",
    )
    if not keep_extent:
        top, left = int(rows.min()), int(first.min())
        grid = grid.cropped(Window(left, top, int(last.max()) - left, int(rows.max()) + 1 - top))
        rows, first, last = rows - top, first - left, last - left
    return grid, AreaMask(rows * grid.width + first, rows * grid.width + last)


def crs_of(polygons: Polygons, grid: Grid, progress: Progress) -> str:
    """The polygons' own CRS, or else the likeliest."""
    if polygons.crs or not grid.crs:
        return polygons.crs
    in_degrees = within_degrees(*np.concatenate([ring for ring, *_ in polygons.shapes]).T).all()
    crs = WGS84 if in_degrees and not grid.is_geographic else grid.crs
    progress.note(f"{polygons.label} has no CRS, and is taken to be in {crs_name(crs)}.")
    return crs


def in_cells(grid: Grid, shapes: list[list[np.ndarray]], crs: str) -> list[list[np.ndarray]]:
    """The shapes in the grid's columns and rows. One that has no place in its CRS has no rings."""
    rings = [ring for shape in shapes for ring in shape]
    t, turn = grid.transform, full_turn(grid.crs)
    if not same_crs(crs, grid.crs):
        longest = np.ptp(np.concatenate(rings), axis=0).max() / PIECES_ACROSS
        rings = [_densified(ring, longest) for ring in rings]
        vertices = np.column_stack(transformed(crs, grid.crs, *np.concatenate(rings).T))
        rings = np.split(vertices, np.cumsum([len(ring) for ring in rings])[:-1])
        rings = [ring[np.isfinite(ring[:, 0])] for ring in rings]
        if turn:
            rings = [_unwrapped(ring, turn) for ring in rings]
    placed = ((ring - (t.c, t.f)) / (t.a, t.e) for ring in rings)
    return [[ring for ring in islice(placed, len(shape)) if len(ring) > 3] for shape in shapes]


def on_grid(grid: Grid, shape: list[np.ndarray]) -> list[list[np.ndarray]]:
    """The copies of a shape from `in_cells`, a turn of the globe apart, that reach the grid."""
    if not shape:
        return []
    (left, top), (right, bottom) = shape[0].min(axis=0), shape[0].max(axis=0)
    turn = full_turn(grid.crs) / grid.transform.a
    return [
        [ring + np.array([shift, 0]) for ring in shape]
        for shift in {0.0, -turn, turn}
        if right + shift > 0 and left + shift < grid.width and bottom > 0 and top < grid.height
    ]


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


def _runs(grid: Grid, shapes: list[list[np.ndarray]], progress: Progress) -> np.ndarray:
    """The row, first column and column past the last of each run of cells inside the shapes."""
    runs = [np.empty((3, 0), np.int64)]
    if not shapes:
        return runs[0]
    low, high = (
        np.array([pick(shape[0], axis=0) for shape in shapes]) for pick in (np.min, np.max)
    )
    left, top = np.maximum(low.min(axis=0), 0).astype(int).tolist()
    right, bottom = np.minimum(high.max(axis=0) + 1, (grid.width, grid.height)).astype(int).tolist()
    grid.cropped(Window(left, top, right - left, bottom - top)).require_within_limit()
    # As in Grid.cells_at, a centre on an edge belongs to the shape right of it or below it.
    # GDAL does so once the columns are mirrored and no vertex is level with a centre.
    for ring in (ring for shape in shapes for ring in shape):
        ring[ring[:, 1] % 1 == 0.5] -= (1e-7, 1e-10)
    polygons = [{"type": "Polygon", "coordinates": [r.tolist() for r in s]} for s in shapes]
    step = max(1, CELLS_AT_A_TIME // (right - left))
    for row in range(top, bottom, step):
        progress.check()
        if near := list(compress(polygons, (low[:, 1] < row + step) & (high[:, 1] > row))):
            size, mirror = (min(step, bottom - row), right - left), Affine(-1, 0, right, 0, 1, row)
            inside = geometry_mask(near, size, mirror, invert=True)[:, ::-1]
            changes = np.flatnonzero(np.diff(inside, prepend=False, append=False))
            rows, columns = np.divmod(changes, size[1] + 1)
            runs.append(np.array([rows[::2] + row, columns[::2] + left, columns[1::2] + left]))
    return np.concatenate(runs, axis=1)

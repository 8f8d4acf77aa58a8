"""Occurrences and background points on the target grid."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace

import numpy as np

from .geometry.grid import Grid


@dataclass(frozen=True)
class Points:
    """Places on the target grid, with the covariates there.

    `x` and `y` are in the grid's CRS, `cells` is row * width + column (int64), and `values` is
    float32 [covariate, point] with no NaN. `weights` has mean 1. `response` is 1 for a presence
    and 0 for background or an absence, else the count, value or class code. `radius` is the
    position error in metres, NaN where unknown.
    """

    x: np.ndarray
    y: np.ndarray
    cells: np.ndarray
    values: np.ndarray
    weights: np.ndarray
    response: np.ndarray
    radius: np.ndarray

    def __len__(self) -> int:
        return len(self.cells)


def cell_points(
    grid: Grid, cells: np.ndarray, values: np.ndarray, weights: np.ndarray | None = None
) -> Points:
    """Background points at the cells' centres, weighted by area unless `weights` is given."""
    weights = grid.cell_areas(cells) if weights is None else weights
    return Points(
        *grid.centres(cells),
        cells,
        np.ascontiguousarray(values),
        weights / weights.mean() if len(cells) else weights,
        np.zeros(len(cells)),
        np.full(len(cells), np.nan),
    )


def some_points(points: Points, chosen: np.ndarray) -> Points:
    """Select points by index or by mask, and rescale their weights to a mean of 1."""
    parts = {part.name: getattr(points, part.name)[..., chosen] for part in fields(Points)}
    parts["values"] = np.ascontiguousarray(parts["values"])
    if len(parts["weights"]):
        parts["weights"] = parts["weights"] / parts["weights"].mean()
    return Points(**parts)


def joined_points(groups: list[Points], shares: list[float]) -> Points:
    """Join groups of points in cell order, giving each group its share of the total weight."""
    groups = [
        replace(group, weights=group.weights * share / group.weights.sum())
        for group, share in zip(groups, shares, strict=True)
    ]
    parts = ([getattr(group, part.name) for group in groups] for part in fields(Points))
    joined = Points(*(np.concatenate(part, axis=-1) for part in parts))
    return some_points(joined, np.argsort(joined.cells))

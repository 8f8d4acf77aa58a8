"""One pass over the rasters, which finds their ranges and draws a sample of their cells."""

from __future__ import annotations

from dataclasses import dataclass
from typing import cast

import numpy as np
from rasterio.windows import Window

from ...common.progress import Progress
from ...common.workers import Workers
from ...settings.data import MAX_CLASSES
from ..no_data import Extremes
from .cell_samples import Draw, Reservoir, cell_keys
from .stack import Stack

SURVEY_TILE_SIZE = 512
MANY_COVARIATES = 64


@dataclass
class Totals:
    """Over some cells, by covariate. `squares` are summed about `mean`.

    `with_data` counts cells with data in each covariate, and last in any of them.
    """

    count: int
    area: float
    minimum: np.ndarray
    maximum: np.ndarray
    mean: np.ndarray
    squares: np.ndarray
    with_data: np.ndarray
    classes: dict[int, np.ndarray]
    extremes: list[Extremes]

    def merged(self, other: Totals) -> Totals:
        share = other.count / max(self.count + other.count, 1)
        gap = other.mean - self.mean
        self.squares += other.squares + gap**2 * self.count * share
        self.mean += gap * share
        self.count += other.count
        self.area += other.area
        self.minimum = np.minimum(self.minimum, other.minimum)
        self.maximum = np.maximum(self.maximum, other.maximum)
        self.with_data += other.with_data
        for position, codes in other.classes.items():
            self.classes[position] = np.union1d(self.classes[position], codes)[: MAX_CLASSES + 1]
        for mine, theirs in zip(self.extremes, other.extremes, strict=True):
            mine.merge(theirs)
        return self


def survey_windows(stack: Stack) -> list[Window]:
    many = len(stack.covariates) > MANY_COVARIATES
    return stack.windows(SURVEY_TILE_SIZE // 2 if many else SURVEY_TILE_SIZE)


def read_survey(
    stack: Stack, seed: int, size: int, step: int, workers: Workers, progress: Progress
) -> tuple[Totals, Draw, Draw]:
    """Give the totals, a sample of `size` cells, and the cells of every `step`th row and column."""
    sample, overview = Reservoir(size), Reservoir(stack.grid.width * stack.grid.height)
    shared, windows, total = (stack, seed, size, step), survey_windows(stack), None
    for totals, drawn, seen in workers.map(
        _survey_tile, shared, windows, progress, "Reading the covariates"
    ):
        sample.add(drawn)
        overview.add(seen)
        total = total.merged(totals) if total else totals
    return cast(Totals, total), sample.in_cell_order(), overview.in_cell_order()


def _survey_tile(shared: tuple[Stack, int, int, int], window: Window) -> tuple[Totals, Draw, Draw]:
    stack, seed, size, step = shared
    extremes = [Extremes() for _ in stack.covariates]
    tile, with_data = stack.read_and_count(window, extremes)
    mean, squares = np.zeros((2, len(extremes)))
    if len(tile.cells):
        for position, values in enumerate(tile.values):
            deviations = values.astype(float)
            mean[position] = deviations.mean()
            deviations -= mean[position]
            squares[position] = np.einsum("i,i", deviations, deviations)
    totals = Totals(
        len(tile.cells),
        float(stack.grid.cell_areas(tile.cells).sum()),
        tile.values.min(axis=1, initial=np.inf),
        tile.values.max(axis=1, initial=-np.inf),
        mean,
        squares,
        with_data,
        {int(i): _distinct(tile.values[i]) for i in np.flatnonzero(stack.categorical)},
        extremes,
    )
    draw = Draw(cell_keys(tile.cells, seed), tile.cells, tile.values)
    on_lattice = np.zeros_like(tile.valid)
    on_lattice[-window.row_off % step :: step, -window.col_off % step :: step] = True
    return totals, draw.lowest(size), draw.take(np.flatnonzero(on_lattice[tile.valid]))


def _distinct(codes: np.ndarray) -> np.ndarray:
    """Classes come in patches, so only the places where they change are sorted."""
    return np.union1d(codes[:1], codes[1:][codes[1:] != codes[:-1]])[: MAX_CLASSES + 1]

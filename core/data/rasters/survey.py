"""One pass over the rasters, which finds their ranges and draws a sample of their cells."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from rasterio.windows import Window

from ...common.progress import Progress
from ...common.workers import Workers
from ...settings.data import MAX_CLASSES
from ..no_data import Extremes
from .cell_samples import Draw, Reservoir, cell_keys
from .stack import Stack, Tile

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

    def merge(self, other: Totals) -> None:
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


@dataclass(frozen=True)
class Survey:
    stack: Stack
    seed: int
    sample_size: int
    overview_step: int


def survey_windows(stack: Stack) -> list[Window]:
    many = len(stack.covariates) > MANY_COVARIATES
    return stack.windows(SURVEY_TILE_SIZE // 2 if many else SURVEY_TILE_SIZE)


def read_survey(survey: Survey, workers: Workers, progress: Progress) -> tuple[Totals, Draw, Draw]:
    grid = survey.stack.grid
    sample, overview = Reservoir(survey.sample_size), Reservoir(grid.width * grid.height)
    windows = survey_windows(survey.stack)
    merged: list[Totals] = []
    for totals, drawn, seen in workers.map(
        _survey_tile, survey, windows, progress, "Reading the covariates"
    ):
        sample.add(drawn)
        overview.add(seen)
        if merged:
            merged[0].merge(totals)
        else:
            merged.append(totals)
    return merged[0], sample.in_cell_order(), overview.in_cell_order()


def _survey_tile(survey: Survey, window: Window) -> tuple[Totals, Draw, Draw]:
    stack = survey.stack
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
    draw = Draw(cell_keys(tile.cells, survey.seed), tile.cells, tile.values)
    return totals, draw.lowest(survey.sample_size), draw.take(_overview_places(survey, tile))


def _distinct(codes: np.ndarray) -> np.ndarray:
    """Classes come in patches, so only the places where they change are sorted."""
    return np.union1d(codes[:1], codes[1:][codes[1:] != codes[:-1]])[: MAX_CLASSES + 1]


def _overview_places(survey: Survey, tile: Tile) -> np.ndarray:
    step, window = survey.overview_step, tile.window
    top, left = -window.row_off % step, -window.col_off % step
    rows, columns = np.nonzero(tile.valid[top::step, left::step])
    rows, columns = rows * step + top + window.row_off, columns * step + left + window.col_off
    return np.searchsorted(tile.cells, rows * survey.stack.grid.width + columns)

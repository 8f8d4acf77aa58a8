"""One pass over the rasters: their ranges, their losses, and a sample of the study area."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np
from rasterio.windows import Window

from ..common.errors import InputError, require
from ..common.progress import Progress
from ..common.wording import counted, listed
from ..common.workers import Workers
from ..settings.data import MAX_CLASSES, DataSettings
from .geometry.grid import Grid
from .rasters.cell_samples import Draw, Reservoir, cell_keys, cell_points
from .rasters.covariates import covariate_names
from .rasters.no_data import Extremes, marker_range
from .rasters.stack import Stack, Tile
from .rasters.target_grid import open_stack
from .study import CovariateSummary, Landscape

__all__ = ["covariate_names", "survey_landscape", "survey_windows"]

SURVEY_TILE_SIZE = 512
MANY_COVARIATES = 64
LARGEST_CLASS_CODE = 2**24 - 1
WORRYING_LOSS = 0.1
FEW_CODES = 20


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


def survey_landscape(
    settings: DataSettings,
    workers: Workers,
    progress: Progress,
    overview_size: int = 128,
    keep: Collection[str] | None = None,
    rename: Mapping[str, str] | None = None,
    grid: Grid | None = None,
) -> Landscape:
    """Open the covariates and read them once; again only if one turns out to need repair.

    `rename` goes from a layer's name to a model's. With `keep`, the stack has exactly those
    covariates, in that order. `grid` replaces the choice of target grid.
    """
    settings.check_data()
    stack = open_stack(settings, progress, keep, rename, grid)
    step = -(-max(stack.grid.width, stack.grid.height) // overview_size)
    while True:
        with stack:
            survey = Survey(stack, settings.seed, settings.background_size, step)
            totals, sample, overview = _read_all(survey, workers, progress)
        repaired = _without_markers(stack, totals, progress)
        if repaired is stack:
            _require_cells(stack, totals)
            if keep is None:
                repaired = _without_constants(stack, totals, progress)
        if repaired is stack:
            break
        stack, progress = repaired, progress.part(1, 1)
    _require_classes(stack, totals)
    summaries = _summaries(stack, totals)
    _report_losses(summaries, totals, progress)
    if keep is None:
        _warn_of_undeclared_classes(stack, sample, progress)
    return Landscape(
        replace(stack, share_with_data=totals.count / (stack.grid.width * stack.grid.height)),
        summaries,
        totals.count,
        totals.area,
        cell_points(stack.grid, sample.cells, sample.values),
        cell_points(stack.grid, overview.cells, overview.values),
        step,
    )


def survey_windows(stack: Stack) -> list[Window]:
    many = len(stack.covariates) > MANY_COVARIATES
    return stack.windows(SURVEY_TILE_SIZE // 2 if many else SURVEY_TILE_SIZE)


def _read_all(survey: Survey, workers: Workers, progress: Progress) -> tuple[Totals, Draw, Draw]:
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


def _without_markers(stack: Stack, totals: Totals, progress: Progress) -> Stack:
    covariates = []
    for covariate, extremes in zip(stack.covariates, totals.extremes, strict=True):
        band = covariate.band
        markers = extremes.markers(covariate.is_categorical)
        if ranges := tuple(r for r in map(marker_range, markers) if r not in band.masked):
            progress.warn(
                f"'{covariate.name}' holds {listed(f'{marker:.6g}' for marker in markers)}, "
                "far from its other values and not tagged as no-data; those cells are masked."
            )
            covariate = replace(covariate, band=replace(band, masked=band.masked + ranges))
        covariates.append(covariate)
    unchanged = tuple(covariates) == stack.covariates
    return stack if unchanged else replace(stack, covariates=tuple(covariates))


def _without_constants(stack: Stack, totals: Totals, progress: Progress) -> Stack:
    varies = totals.minimum < totals.maximum
    if varies.all():
        return stack
    require(
        varies.any(),
        f"No covariate varies over the {counted(totals.count, 'cell')} of the study area: "
        f"{listed(stack.names)}.",
    )
    for position in np.flatnonzero(~varies):
        progress.warn(
            f"'{stack.names[position]}' is constant ({totals.minimum[position]:.6g}) over the "
            "study area, and is dropped."
        )
    return replace(stack, covariates=tuple(stack.covariates[i] for i in np.flatnonzero(varies)))


def _require_cells(stack: Stack, totals: Totals) -> None:
    if totals.count:
        return
    where = "the target grid" if stack.area is None else "STUDY_AREA"
    counts = dict(zip(stack.names, totals.with_data[:-1], strict=True))
    if empty := [name for name, count in counts.items() if not count]:
        raise InputError(
            f"These covariates have no data in {where}, or do not overlap it: {listed(empty)}."
        )
    cells = listed(f"{name} {count:,}" for name, count in counts.items())
    raise InputError(f"No cell has data in every covariate. Cells with data in each: {cells}.")


def _require_classes(stack: Stack, totals: Totals) -> None:
    for position, codes in totals.classes.items():
        problem = f"'{stack.names[position]}' is in CATEGORICAL, but"
        fractions = codes[codes != np.round(codes)]
        require(
            not len(fractions),
            f"{problem} holds fractions such as {listed(fractions[:1])}; class codes are whole.",
        )
        require(
            len(codes) <= MAX_CLASSES, f"{problem} has over {MAX_CLASSES:,} classes, the limit."
        )
        require(
            np.abs(codes).max() <= LARGEST_CLASS_CODE,
            f"{problem} has codes beyond {LARGEST_CLASS_CODE:,}, the limit; renumber its classes.",
        )


def _warn_of_undeclared_classes(stack: Stack, sample: Draw, progress: Progress) -> None:
    for covariate, values in zip(stack.covariates, sample.values, strict=True):
        if covariate.is_categorical or (values != np.round(values)).any():
            continue
        count = len(np.unique(values))
        if 2 < count <= min(FEW_CODES, len(values) / FEW_CODES):
            progress.warn(
                f"'{covariate.name}' holds only {count} whole numbers, and counts as a quantity. "
                "If they are class codes, name it in CATEGORICAL."
            )


def _summaries(stack: Stack, totals: Totals) -> tuple[CovariateSummary, ...]:
    # Rounded, so that the order of summing, which follows the files' layout, does not show.
    mean, sd = np.array([totals.mean, np.sqrt(totals.squares / totals.count)], np.float32)
    return tuple(
        CovariateSummary(
            covariate.name,
            covariate.source,
            covariate.is_categorical,
            float(totals.minimum[i]),
            float(totals.maximum[i]),
            float(mean[i]),
            float(sd[i]),
            int(totals.with_data[-1] - totals.with_data[i]),
            alignment,
            tuple(int(code) for code in totals.classes.get(i, ())),
        )
        for i, (covariate, alignment) in enumerate(
            zip(stack.covariates, stack.alignments, strict=True)
        )
    )


def _report_losses(
    summaries: tuple[CovariateSummary, ...], totals: Totals, progress: Progress
) -> None:
    if lost := int(totals.with_data[-1]) - totals.count:
        worst = sorted((s for s in summaries if s.cells_lost), key=lambda s: -s.cells_lost)
        share = lost / totals.with_data[-1]
        tell = progress.warn if share > WORRYING_LOSS else progress.note
        tell(
            f"Left out for lacking data in some covariate: {counted(lost, 'cell')} ({share:.1%}). "
            f"Cells missing from each: {listed(f'{s.name} {s.cells_lost:,}' for s in worst)}."
        )
    area = f"{totals.area:,.0f}" if totals.area > 100 else f"{totals.area:.3g}"
    progress.say(f"Study area: {counted(totals.count, 'cell')}, {area} km².")

"""The data of one analysis, read and cleaned: all that later stages know of the inputs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..common.progress import Note
from ..common.tables import Table

if TYPE_CHECKING:
    from .rasters.stack import Stack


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


@dataclass(frozen=True)
class CovariateSummary:
    """One covariate over the study area. `cells_lost` have data in some other covariate.

    `classes` holds every code that a categorical covariate has there.
    """

    name: str
    source: str
    is_categorical: bool
    minimum: float
    maximum: float
    mean: float
    sd: float
    cells_lost: int
    alignment: str
    classes: tuple[int, ...] = ()


@dataclass(frozen=True)
class Landscape:
    """What one pass over the rasters finds.

    `sample` is a random sample of the study area (all of it, when small), in cell order and
    weighted by true cell area. `overview` holds the valid ones among the cells whose row and
    column are both multiples of `overview_step`.
    """

    stack: Stack
    covariates: tuple[CovariateSummary, ...]
    cell_count: int
    area_km2: float
    sample: Points
    overview: Points
    overview_step: int


@dataclass(frozen=True)
class Ledger:
    """Where every record went: `read` is `used` plus all of `dropped`.

    `dropped` counts by reason. `dropped_records` has the columns record, x, y and reason, with
    x and y in `crs`.
    """

    read: int
    used: int
    dropped: dict[str, int]
    dropped_records: Table
    crs: str


@dataclass(frozen=True)
class Study:
    """`background` is empty unless the response is presence only.

    Its weights hold cell area and sampling effort. `class_labels` names the codes of a response
    that holds classes. `background_rule` says in a sentence how the background was chosen.
    `notes` are those that concern this species alone, for a batch to repeat in its report.
    """

    landscape: Landscape
    species: str
    response_type: str
    class_labels: dict[int, str]
    occurrences: Points
    background: Points
    background_rule: str
    validation: Points | None
    ledger: Ledger
    notes: tuple[Note, ...] = ()

"""What the analyses find: all that a report shows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..common.progress import Note
from ..common.tables import Table
from ..data.geometry.grid import Grid
from ..data.landscape import Landscape
from ..data.study import Study
from ..models.model import Model
from ..models.saved import SavedModel
from ..settings.response_kinds import RESPONSE_KINDS, ResponseKind
from ..settings.run import RunSettings
from ..settings.validation_schemes import SCHEMES, Scheme
from .error_sources import ErrorSource, error_sources


@dataclass(frozen=True, eq=False)
class MapPreviews:
    """Every `step`th row and column of each map, by output name; NaN outside the study area.

    `lowest` and `highest` are over the whole of each map. `legends` names the codes of the maps
    that hold classes. A map of several bands is [band, row, column].
    """

    grid: Grid
    step: int
    images: dict[str, np.ndarray]
    lowest: dict[str, float]
    highest: dict[str, float]
    legends: dict[str, dict[int, str]]


@dataclass(frozen=True, eq=False)
class IterationMaps:
    """Every `step`th row and column of each iteration's map, as uint8 [iteration, row, column].

    0 is no data, and 1 to 255 run evenly from `lowest` to `highest`.
    """

    step: int
    images: np.ndarray
    lowest: float
    highest: float


@dataclass(frozen=True, eq=False)
class ResponseCurve:
    """The prediction along one covariate, the others held at the occurrences' median or mode.

    `x` is in the covariate's units, or class codes in rising order; `curves` is [iteration, x].
    The histograms are shares that sum to 1, between `edges`, or by class when that is None.
    """

    name: str
    is_categorical: bool
    x: np.ndarray
    curves: np.ndarray
    all_data: np.ndarray
    edges: np.ndarray | None
    occurrences: np.ndarray
    background: np.ndarray


@dataclass(frozen=True, eq=False)
class Plane:
    """The mean prediction [y, x] over the two leading continuous covariates, and points in it."""

    names: tuple[str, str]
    x: np.ndarray
    y: np.ndarray
    mean: np.ndarray
    occurrences: np.ndarray
    background: np.ndarray


@dataclass(frozen=True)
class HabitatArea:
    """Square kilometres at or above the threshold: the mean and 95% interval of the iterations.

    `sure_km2` is habitat in at least 95% of them, and `possible_km2` in 5% or more but not sure.
    """

    rule: str
    threshold: float
    mean_km2: float
    lower_km2: float
    upper_km2: float
    sure_km2: float
    possible_km2: float


@dataclass(frozen=True)
class Precision:
    """How far more iterations could still move the results; NaN with one iteration.

    Each error is `precision.MULTIPLE` standard errors. `map_error` is that of the mean map at the
    worst of a sample of cells. Unless the output runs from 0 to 1, it is a share of the map's top.
    """

    score_name: str
    score_error: float
    map_error: float
    stopped_early: bool


@dataclass(frozen=True, eq=False)
class Jackknife:
    """Scores are means over the same `iterations` resamples; `score` names the ranking column.

    `tried` has a row for each subset, best first: covariates, count, the train and test forms
    of the main score, its `_sd`, log_likelihood, aic, aicc, delta_aic. `is_complete` says whether
    those are all there are. `covariates` has a row for each: covariate, alone, without, all,
    loss_without (all in the ranking score), aic_alone, aic_without.
    """

    score: str
    iterations: int
    tried: Table
    is_complete: bool
    covariates: Table

    @property
    def subsets(self) -> Table | None:
        return self.tried if self.is_complete else None


@dataclass(frozen=True, eq=False)
class Sensitivity:
    """`levels` has a row for each multiple of the noise asked for, from 0 up: multiple, score,
    score_lower, score_upper, map_change, map_correlation. `ranking` has a row for each covariate
    disturbed alone, most sensitive first: covariate, map_change, score_loss. `map_change` is the
    mean absolute change of the prediction; `score` names the score.
    """

    score: str
    levels: Table
    ranking: Table


@dataclass(frozen=True, eq=False)
class RunInputs:
    """`job` is the algorithm's id. `covariate_noise` describes each covariate's noise in words,
    and the other two noises are described alike; each is empty text where there is none.
    """

    job: str
    settings: RunSettings
    study: Study
    method_description: str
    covariate_noise: dict[str, str]
    occurrence_noise: str
    parameter_noise: str
    correlations: np.ndarray
    versions: dict[str, str]
    notes: list[Note]

    @property
    def scheme(self) -> Scheme:
        return SCHEMES[self.settings.validation]

    @property
    def response(self) -> ResponseKind:
        return RESPONSE_KINDS[self.study.response_type]

    @property
    def sources(self) -> list[ErrorSource]:
        noisy = [name for name, noise in self.covariate_noise.items() if noise]
        stack = self.study.landscape.stack
        return error_sources(self.settings, stack, bool(self.occurrence_noise), noisy)

    @property
    def presence_count(self) -> int:
        """The number of presences, or of all the sites where the response knows no absence."""
        values = self.study.occurrences.response
        return int((values > 0).sum()) if self.response.has_presences else len(values)

    @property
    def training_share(self) -> float:
        """The share of the records that one iteration trains on."""
        return self.scheme.training_share(self.settings, self.presence_count)


@dataclass(frozen=True, eq=False)
class RunResult:
    """The findings of `montecarlo`, `fit` or `sensitivity`.

    `scores` has a row for each iteration. Each of `score_names` is there with `_train` and
    `_test`; `is_held_out` says whether the second has values. The first name is the main score.
    `roc` is sensitivity [iteration, 101] at even steps of the false positive rate, on the test
    points if there are any; None unless the response is presence.
    `pooled` has a row of scores for the model and for each member: model, n_presences,
    n_others, and `score_names`. `members` compares an ensemble's members and itself on the same
    splits: model, weight, then the mean and `_sd` of each score. `importance` is by permutation:
    covariate, importance_percent, leading first.
    """

    inputs: RunInputs
    model: Model
    iterations: tuple[Model, ...]
    scores: Table
    score_names: tuple[str, ...]
    is_held_out: bool
    roc: np.ndarray | None
    pooled: Table | None
    members: Table | None
    importance: Table
    responses: tuple[ResponseCurve, ...]
    plane: Plane | None
    maps: MapPreviews
    iteration_maps: IterationMaps
    habitat: HabitatArea | None
    precision: Precision
    jackknife: Jackknife | None
    sensitivity: Sensitivity | None

    @property
    def study(self) -> Study:
        return self.inputs.study


@dataclass(frozen=True, eq=False)
class JackknifeResult:
    inputs: RunInputs
    jackknife: Jackknife

    @property
    def study(self) -> Study:
        return self.inputs.study


@dataclass(frozen=True, eq=False)
class AttributionResult:
    """`shares` has a row for each source, then one for their interactions: source, kind, share,
    total_share (with its interactions), leading_percent (of the area). `kind` is one of sampling,
    position, covariate, parameters, method, interactions. A source that is off has share 0. The
    bands of the map SHARES are in the order of the rows. `fits` counts the models fitted.
    """

    inputs: RunInputs
    shares: Table
    mean_sd: float
    fits: int
    maps: MapPreviews
    scale: str

    @property
    def study(self) -> Study:
        return self.inputs.study


@dataclass(frozen=True, eq=False)
class ProjectionResult:
    """`ranges` has a row for each covariate: covariate, layer, fitted_min, fitted_max,
    projected_min, projected_max, novel_percent (of the area, beyond the fitted range or in an
    unknown class). `novel_percent` is the area with a negative MESS. `change` is None without a
    baseline, else has rows for gain, loss and stable: change, mean_km2, lower_km2, upper_km2.
    """

    settings: RunSettings
    saved: SavedModel
    landscape: Landscape
    method_description: str
    ranges: Table
    novel_percent: float
    habitat: HabitatArea | None
    change: Table | None
    maps: MapPreviews
    versions: dict[str, str]
    notes: list[Note]

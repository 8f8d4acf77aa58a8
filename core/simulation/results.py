"""What the analyses find: all that a report shows."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..common.progress import Note
from ..common.tables import Table
from ..data.geometry.grid import Grid
from ..data.landscape import Landscape
from ..data.study import Study
from ..evaluation.scoring import Scored
from ..models.history import Event
from ..models.model import Model
from ..models.saved import SavedModel
from ..settings.response_kinds import RESPONSE_KINDS, ResponseKind
from ..settings.run import RunSettings
from ..settings.validation_schemes import SCHEMES, Scheme
from .convergence import LEAST_ITERATIONS, MAP_LIMIT, Convergence, Precision, iterations_needed
from .error_sources import ErrorSource, error_sources
from .spread import Spread, finite_mean

STRONG_CORRELATION = 0.7
# With fewer held-out records in an iteration, only pooled scores are steady.
FEW_TESTED = 5
NOTABLE_NOVELTY = 5.0  # percent of the area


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

    @property
    def has_spread(self) -> bool:
        """Whether the iterations differ anywhere."""
        return self.highest["UNCERTAINTY"] > 0

    def mean_of(self, name: str) -> float:
        """A map's mean over the previewed cells, or its highest value if the preview has none."""
        cells = self.images[name][np.isfinite(self.images[name])]
        return float(cells.mean()) if len(cells) else self.highest[name]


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
    With BACKGROUND_DISTANCE, the mean is divided into the parts inside and outside that distance.
    """

    rule: str
    threshold: float
    mean_km2: float
    lower_km2: float
    upper_km2: float
    sure_km2: float
    possible_km2: float
    inside_km2: float | None = None
    outside_km2: float | None = None


@dataclass(frozen=True, eq=False)
class Novelty:
    """How far a map reaches beyond the conditions that its model was fitted to.

    `percent` is the area with a negative MESS, and `habitat_km2` the mean habitat in it, if there
    is a threshold. `ranges` has a row for each covariate: covariate, layer, fitted_min, fitted_max,
    projected_min, projected_max, novel_percent (beyond the fitted range or in an unknown class).
    A model that holds only its ranges has no MESS to show.
    """

    percent: float
    habitat_km2: float | None
    ranges: Table
    has_mess: bool = True


@dataclass(frozen=True, eq=False)
class Jackknife:
    """The scores of subsets of the covariates.

    Scores are means over the same `iterations` resamples; `score` names the ranking column. The
    likelihood and AIC are those of a fit to all the data.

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

    def smallest_good_subset(self, inputs: RunInputs) -> int:
        """The row of the smallest subset that scores within one standard error of the best."""
        tried, scores = self.tried, self.tried.numbers(self.score)
        # Of a score on all the records. Iterations reuse them, so their number does not shrink it.
        tested = 1 if inputs.study.validation is not None else 1 - inputs.training_share
        error = tried.numbers(f"{self.score}_sd")[0] * math.sqrt(tested)
        return int(np.where(scores >= scores[0] - error, tried.numbers("count"), np.inf).argmin())


@dataclass(frozen=True, eq=False)
class Sensitivity:
    """What parameter noise does to the score and the map.

    `levels` has a row for each multiple of the noise asked for, from 0 up: multiple, score,
    score_lower, score_upper, map_change, map_correlation. `ranking` has a row for each covariate
    disturbed alone, most sensitive first: covariate, map_change, score_loss. `map_change` is the
    mean absolute change of the prediction; `score` names the score.
    """

    score: str
    levels: Table
    ranking: Table


@dataclass(frozen=True, eq=False)
class RunInputs:
    """What went into a run.

    `job` is the algorithm's id. `covariate_noise` describes each covariate's noise in words,
    and the other two noises are described alike; each is empty text where there is none.
    `fitted_to` is the type of response that the model learned from, which for a saved model that
    is only tested may not be the study's. `splitting` is the splitter's note, such as a block size.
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
    history: tuple[Event, ...]
    fitted_to: str
    splitting: str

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
        has_target_group = self.study.target_group is not None and self.settings.fit_model
        moves_records = bool(self.occurrence_noise)
        return error_sources(self.settings, stack, moves_records, noisy, has_target_group)

    @property
    def resamples_squares(self) -> bool:
        """Whether iterations draw parts of the map, which points without coordinates prevent."""
        groups = self.study.occurrences, self.study.background, self.study.target_group
        return self.scheme.is_spatial and all(np.isfinite(g.x).all() for g in groups if g)

    @property
    def presence_count(self) -> int:
        """The number of presences, or of all the sites where the response knows no absence."""
        values = self.study.occurrences.response
        return int((values > 0).sum()) if self.response.has_presences else len(values)

    @property
    def training_share(self) -> float:
        """The share of the records that one iteration trains on."""
        return self.scheme.training_share(self.settings, self.presence_count)

    def continuous_correlations(self) -> tuple[list[str], np.ndarray]:
        """The names of the continuous covariates, and their matrix of correlations."""
        stack = self.study.landscape.stack
        kept = np.flatnonzero(np.logical_not(stack.categorical))
        return [stack.names[place] for place in kept], self.correlations[np.ix_(kept, kept)]

    def strong_pairs(self) -> list[tuple[str, str, float]]:
        """The pairs of covariates with |r| of `STRONG_CORRELATION` or more, strongest first."""
        names, matrix = self.continuous_correlations()
        places = np.argwhere(np.triu(np.abs(matrix).round(2), 1) >= STRONG_CORRELATION)
        pairs = [(names[i], names[j], float(matrix[i, j])) for i, j in places]
        return sorted(pairs, key=lambda pair: -abs(pair[2]))


@dataclass(frozen=True, eq=False)
class _Result:
    inputs: RunInputs

    @property
    def study(self) -> Study:
        return self.inputs.study


@dataclass(frozen=True, eq=False)
class RunResult(_Result):
    """The findings of `montecarlo`, `fit` or `sensitivity`.

    `scores` has a row for each iteration. Each of `score_names` is there with `_train` and
    `_test`; `is_held_out` says whether the second has values. The first name is the main score.
    `roc` is sensitivity [iteration, 101] at even steps of the false positive rate, on the test
    points if there are any; None unless the response is presence.
    `pooled` has a row of scores for the model and for each member: model, n_presences,
    n_others, and `score_names`. `members` compares an ensemble's members and itself on the same
    splits: model, weight, then the mean and `_sd` of each score. `importance` is by permutation:
    covariate, importance_percent, leading first. `likelihood` has the log_likelihood, parameters,
    aic and aicc of the fit to all the data. `calibration` sets pooled probabilities against what
    was found: sites, predicted, observed. `most_iterations` is all that the scheme can give.
    """

    model: Model
    iterations: tuple[Model, ...]
    scores: Table
    is_held_out: bool
    roc: np.ndarray | None
    pooled: Table | None
    calibration: Table | None
    likelihood: dict[str, float]
    members: Table | None
    importance: Table
    responses: tuple[ResponseCurve, ...]
    plane: Plane | None
    maps: MapPreviews
    iteration_maps: IterationMaps
    habitat: HabitatArea | None
    novelty: Novelty | None
    precision: Precision
    most_iterations: float
    jackknife: Jackknife | None
    sensitivity: Sensitivity | None

    @property
    def score_names(self) -> tuple[str, ...]:
        return self.inputs.response.scores

    def headline(self, score: str) -> str:
        """The column that speaks for a score: the held-out one if there is any."""
        return f"{score}_{'test' if self.is_held_out else 'train'}"

    def spread(self, column: str) -> Spread | None:
        """How a column of `scores` differs between iterations; None if none has a value."""
        return Spread.of(self.scores.numbers(column))

    @property
    def reads_pooled(self) -> bool:
        """Whether iterations test so few records that the pooled scores speak for the run."""
        tests_few = (
            self.inputs.scheme.tests_few or self.scores.numbers("n_test").mean() < FEW_TESTED
        )
        return bool(self.is_held_out and self.study.validation is None and tests_few)

    @property
    def commonest_share(self) -> float:
        """The accuracy of always naming the commonest class."""
        _, counts = np.unique(self.study.occurrences.response, return_counts=True)
        return float(counts.max() / counts.sum())

    def pooled_score(self, score: str) -> float:
        """A score of the pooled predictions; NaN if there is none."""
        has_it = self.pooled is not None and score in self.pooled.columns
        return float(self.pooled.numbers(score)[0]) if self.pooled and has_it else math.nan

    def leading_score(self, score: str) -> float:
        """The pooled score if `reads_pooled`, and otherwise the mean of the `headline` column."""
        if self.reads_pooled:
            return self.pooled_score(score)
        return finite_mean(self.scores.numbers(self.headline(score)))

    def running_means(self, columns: Iterable[str]) -> list[Convergence]:
        """How the mean of each of these columns settles, if it varies."""
        found = (Convergence.of(self.scores, column) for column in columns)
        return [each for each in found if each and each.sd > 0]

    @cached_property
    def convergences(self) -> list[Convergence]:
        """The running means of the main scores."""
        return self.running_means(map(self.headline, self.inputs.response.main_scores))

    @property
    def is_exhaustive(self) -> bool:
        """Whether the scheme ran out of splits, so that no more iterations can be had."""
        return len(self.scores) >= self.most_iterations

    @property
    def is_unsettled(self) -> bool:
        """Whether more iterations are both needed and possible."""
        is_moving = not all(each.is_settled for each in self.convergences)
        return not self.is_exhaustive and (is_moving or self.precision.map_error > MAP_LIMIT)

    @property
    def iterations_needed(self) -> float:
        """Enough to settle every score and the mean map, and to meet any TOLERANCE."""
        count, precision, tolerance = (
            len(self.scores),
            self.precision,
            self.inputs.settings.tolerance,
        )
        aims = [(precision.map_error, MAP_LIMIT)]
        if tolerance:
            aims += [(precision.map_error, tolerance), (precision.score_error, tolerance)]
        needs = [iterations_needed(error, count, limit) for error, limit in aims if error > 0]
        return max(LEAST_ITERATIONS, count, *needs, *(each.needed for each in self.convergences))


@dataclass(frozen=True, eq=False)
class JackknifeResult(_Result):
    """The findings of `jackknife`."""

    jackknife: Jackknife


@dataclass(frozen=True, eq=False)
class AttributionResult(_Result):
    """The findings of `attribution`.

    `shares` has a row for each source, then one for their interactions: source, kind, share,
    total_share (with its interactions), leading_percent (of the area). `kind` is that of an
    `ErrorSource`, or interactions. A source that is off has share 0. The
    bands of the map SHARES are in the order of the rows. `fits` counts the models fitted.
    """

    shares: Table
    mean_sd: float
    fits: int
    maps: MapPreviews
    scale: str

    def fall_in_sd(self, row: int) -> float:
        """The share by which the map's SD would fall without the source in that row."""
        return 1 - math.sqrt(max(1 - self.shares.numbers("total_share")[row], 0))


@dataclass(frozen=True, eq=False)
class ProjectionResult:
    """The findings of `project`.

    `change` is None without a baseline, else has rows for gain, loss, stable and net: change,
    mean_km2, lower_km2, upper_km2, mapped_km2, which is the area in the map CHANGE, and percent
    (of the baseline's habitat) with its limits.
    """

    settings: RunSettings
    saved: SavedModel
    landscape: Landscape
    novelty: Novelty
    habitat: HabitatArea | None
    change: Table | None
    maps: MapPreviews
    versions: dict[str, str]
    notes: list[Note]


@dataclass(frozen=True, eq=False)
class PredictionResult:
    """The findings of `predict`.

    `fields` has a row for each point: mean, uncertainty, lower, upper and mess. `observed` holds
    the `response_field` of the rows that could be `scored`, read as `response_type`.
    """

    settings: RunSettings
    saved: SavedModel
    fields: Table
    novelty: Novelty
    response_field: str
    response_type: str
    observed: np.ndarray
    scored: Scored
    versions: dict[str, str]
    notes: list[Note]

    @property
    def empty(self) -> int:
        """The number of rows without a prediction."""
        return int(np.isnan(self.fields.columns["mean"]).sum())

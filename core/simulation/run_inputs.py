"""What went into a run, as its report tells it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..data.collinearity.correlation import correlation_matrix
from ..data.study import Study
from ..models.history import Event
from ..models.registry import method_named
from ..settings.response_kinds import RESPONSE_KINDS, ResponseKind
from ..settings.run import RunSettings
from ..settings.validation_schemes import SCHEMES, Scheme
from .error_sources import ErrorSource
from .experiment import Experiment
from .noise.parameters import describe_parameter_noise

STRONG_CORRELATION = 0.7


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
    history: tuple[Event, ...]
    fitted_to: str
    splitting: str
    sources: list[ErrorSource]

    @classmethod
    def of(cls, job: str, experiment: Experiment) -> RunInputs:
        settings, available, kept = experiment.settings, experiment.available, experiment.kept
        noise = {d.name: d.description for d in experiment.errors.disturbances}
        correlations = correlation_matrix(available.values, available.weights)
        # Class codes have no order, so a correlation with them means nothing.
        is_class = np.array(experiment.stack.categorical)
        correlations[is_class], correlations[:, is_class] = np.nan, np.nan
        return cls(
            job,
            settings,
            experiment.study,
            kept.description if kept else method_named(settings.method).description(settings),
            {name: noise.get(name, "") for name in experiment.domain.names},
            experiment.positions.describe(),
            describe_parameter_noise(settings),
            correlations,
            experiment.history,
            experiment.fitted_to,
            experiment.splitter.note,
            experiment.sources,
        )

    @property
    def scheme(self) -> Scheme:
        return SCHEMES[self.settings.validation]

    @property
    def response(self) -> ResponseKind:
        return RESPONSE_KINDS[self.study.response_type]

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

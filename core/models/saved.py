"""What a model file holds."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..settings.fitting import FitOptions
from .domain import Domain
from .model import Model
from .training import Training


@dataclass(frozen=True, eq=False)
class SavedModel:
    """The fit to all the data, and every iteration's.

    `thresholds` holds, for each rule, one value an iteration. `values` [covariate, point],
    `response` and `weights` are the records and background without their coordinates: enough to
    draw histograms, refit, and recognise novel conditions. `ranges` [covariate, lowest or
    highest] are those of the whole study area, which can reach far beyond the points.
    """

    model: Model
    iterations: tuple[Model, ...]
    thresholds: dict[str, np.ndarray]
    options: FitOptions
    species: str
    response_type: str
    class_labels: dict[int, str]
    values: np.ndarray
    response: np.ndarray
    weights: np.ndarray
    ranges: np.ndarray
    threshold_rule: str = "Max TSS"
    threshold_value: float = 0.5

    @property
    def domain(self) -> Domain:
        return self.model.domain

    def training(self) -> Training:
        units = self.domain.encode(self.values)
        return Training.of(
            self.domain, units, self.response, self.weights, self.response_type, self.model
        )

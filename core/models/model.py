"""A fitted model: a predictor, the domain that it reads and the scale that it reports on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ..common.errors import require
from .domain import Domain
from .predictor import ParameterNoise, Predictor
from .scales import Scale, ScaleBank
from .training import Training


@dataclass(frozen=True, eq=False)
class Model:
    method: str
    domain: Domain
    predictor: Predictor
    scale: Scale

    @classmethod
    def of_density(cls, method: str, predictor: Predictor, scale: str, training: Training) -> Model:
        """A model whose link is a log density, scaled over the training background."""
        background = training.background
        links = predictor.link(training.domain, background.units)
        return cls(
            method, training.domain, predictor, Scale.of_density(scale, links, background.weights)
        )

    def predict(self, rows: ArrayLike) -> np.ndarray:
        """The prediction for each row of covariate values; NaN where a value is missing."""
        values = np.asarray(rows, dtype=float)
        require(
            values.ndim == 2 and values.shape[1] == len(self.domain),
            f"The model needs a row of {len(self.domain)} covariates for each point, "
            f"but the array has shape {values.shape}.",
        )
        complete = np.isfinite(values).all(axis=1)
        predictions = np.full(len(values), np.nan)
        predictions[complete] = self.evaluate(self.domain.encode(values[complete].T))
        return predictions

    def link(self, units: np.ndarray) -> np.ndarray:
        return self.predictor.link(self.domain, units)

    def evaluate(self, units: np.ndarray) -> np.ndarray:
        """Float32 predictions at `units` [covariate, point], exactly as the map has them."""
        return self.scale.apply(self.link(units))

    def with_predictor(self, predictor: Predictor, training: Training) -> Model:
        """This model with changed parameters, and its scale set anew if that depends on them."""
        if self.scale.kind.is_of_density:
            return Model.of_density(self.method, predictor, self.scale.name, training)
        return replace(self, predictor=predictor)

    def perturbed(self, noise: ParameterNoise, training: Training) -> Model:
        return self.with_predictor(self.predictor.perturbed(noise, training), training)


class ModelBank:
    """The `Bank` of many iterations' models, with their scales applied."""

    def __init__(self, models: Sequence[Model]) -> None:
        first = models[0]
        self._links = first.predictor.bank(first.domain, [model.predictor for model in models])
        self._scales = ScaleBank([model.scale for model in models])

    def evaluate(self, units: np.ndarray) -> np.ndarray:
        return self._scales.apply(self._links.evaluate(units))

    def evaluate_group(self, group: int, units: np.ndarray) -> np.ndarray:
        return self._scales.apply(self._links.evaluate_group(group, units), group)

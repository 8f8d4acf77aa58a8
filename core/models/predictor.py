"""What a fitted method must offer to get validation, noise, maps, files and reports."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from ..common.errors import InputError
from ..common.workers import checkpoint
from ..compiled.lanes import LANES, aligned_empty, padded
from .domain import Domain
from .training import Training

# Gives that many draws of parameter noise for the parameters that belong to those covariates.
ParameterNoise = Callable[[int, Sequence[int]], np.ndarray]


class Bank(Protocol):
    """The predictors of many iterations, evaluated together. Results are float32 and C-ordered.

    Iterations come in groups of `LANES`; the last group is filled up with the first iteration.
    """

    def evaluate(self, units: np.ndarray) -> np.ndarray:
        """[cell, iteration], when all iterations see the same `units` [covariate, cell]."""

    def evaluate_group(self, group: int, units: np.ndarray) -> np.ndarray:
        """[cell, lane], when each iteration sees its own `units` [covariate, cell, lane]."""


class Predictor(ABC):
    """What a method has learned: a frozen dataclass that is declared `stored`.

    Only `link` is required. `bank` makes maps faster, and `perturbed` allows parameter noise.
    """

    @abstractmethod
    def link(self, domain: Domain, units: np.ndarray) -> np.ndarray:
        """The float32 prediction before any scale, at `units` [covariate, point]."""

    @property
    def parameter_count(self) -> float | None:
        """The k of AIC, where that has a meaning."""
        return None

    def check(self, domain: Domain) -> None:  # noqa: B027 - most have nothing to check
        """Raise ValueError if a loaded predictor does not hold together or suit its domain."""

    @classmethod
    def bank(cls, domain: Domain, predictors: Sequence[Predictor]) -> Bank:
        """What evaluates these predictors, one for each iteration, together."""
        return OneByOne(domain, predictors)

    def perturbed(self, noise: ParameterNoise, training: Training) -> Predictor:
        """A copy with noise added to its parameters."""
        raise InputError("This method has no parameters that noise could be added to.")


def filled(items: Sequence) -> list:
    """`items`, with the first repeated until the last group of lanes is full."""
    return [*items, *[items[0]] * (padded(len(items)) - len(items))]


class OneByOne:
    """A bank for predictors that gain nothing from being evaluated together."""

    def __init__(self, domain: Domain, predictors: Sequence[Predictor]) -> None:
        self._domain = domain
        self._predictors = predictors

    def evaluate(self, units: np.ndarray) -> np.ndarray:
        count = len(self._predictors)
        links = aligned_empty(units.shape[1], padded(count))
        for index, predictor in enumerate(self._predictors):
            checkpoint()
            links[:, index] = predictor.link(self._domain, units)
        links[:, count:] = links[:, :1]
        return links

    def evaluate_group(self, group: int, units: np.ndarray) -> np.ndarray:
        links = aligned_empty(units.shape[1], LANES)
        predictors = filled(self._predictors)[group * LANES : (group + 1) * LANES]
        for lane, predictor in enumerate(predictors):
            checkpoint()
            links[:, lane] = predictor.link(self._domain, np.ascontiguousarray(units[:, :, lane]))
        return links

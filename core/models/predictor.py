"""What a fitted method must offer to get validation, noise, maps, files and reports."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

import numpy as np

from ..common.errors import InputError
from ..common.workers import paced
from ..compiled.lanes import LANES, aligned_empty, padded
from .domain import Domain
from .training import Training

# Gives that many draws of parameter noise for the parameters that belong to those covariates.
ParameterNoise = Callable[[int, Sequence[int]], np.ndarray]
# So many cells of all iterations can be transposed within the cache.
CELLS_A_COPY = 1000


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

    @property
    def prefers_many_cells(self) -> bool:
        """Whether its bank gains more from a large block of cells than from the cache."""
        return False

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
        return self._columns(self._predictors, [units] * count)

    def evaluate_group(self, group: int, units: np.ndarray) -> np.ndarray:
        predictors = filled(self._predictors)[group * LANES : (group + 1) * LANES]
        by_lane = np.empty((LANES, *units.shape[:2]), np.float32)
        for first in range(0, units.shape[1], CELLS_A_COPY):
            part = slice(first, first + CELLS_A_COPY)
            by_lane[:, :, part] = units[:, part].transpose(2, 0, 1)
        return self._columns(predictors, by_lane)

    def _columns(self, predictors: Sequence[Predictor], units: Iterable[np.ndarray]) -> np.ndarray:
        columns = []
        for predictor, own in zip(paced(predictors), units, strict=True):
            columns.append(predictor.link(self._domain, own))
        links = aligned_empty(len(columns[0]), padded(len(columns)))
        for first in range(0, len(links), CELLS_A_COPY):
            part = slice(first, first + CELLS_A_COPY)
            links[part] = np.array([column[part] for column in filled(columns)]).T
        return links

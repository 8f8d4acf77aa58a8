"""How values differ between iterations."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

QUANTILES = {"LOWER": 0.025, "UPPER": 0.975}


@dataclass(frozen=True, eq=False)
class Spread:
    """The mean and range of the iterations. 95% of them lie between `lower` and `upper`."""

    mean: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    minimum: np.ndarray
    maximum: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> Spread | None:
        """Over the first axis, without the iterations that lack a value; None if all do."""
        values = values[np.isfinite(values).reshape(len(values), -1).all(axis=1)]
        if not len(values):
            return None
        low, lower, upper, high = np.quantile(values, (0, *QUANTILES.values(), 1), axis=0)
        return cls(values.mean(axis=0, dtype=float), lower, upper, low, high)

    @property
    def varies(self) -> bool:
        return bool((self.maximum > self.minimum).any())


def interval(values: np.ndarray) -> tuple[float, float, float]:
    """The mean of the iterations, and the ends of their middle 95%."""
    lower, upper = np.quantile(values, list(QUANTILES.values()))
    return float(values.mean()), float(lower), float(upper)


def finite_mean(values: Sequence[float] | np.ndarray) -> float:
    finite = np.asarray(values, float)[np.isfinite(values)]
    return float(finite.mean()) if len(finite) else math.nan


def finite_sd(values: Sequence[float] | np.ndarray) -> float:
    finite = np.asarray(values, float)[np.isfinite(values)]
    return float(finite.std(ddof=1)) if len(finite) > 1 else math.nan

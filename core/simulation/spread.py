"""How values differ between iterations."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .maps.summaries import QUANTILES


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

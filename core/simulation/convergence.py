"""The Monte Carlo error: how far more iterations could still move the results."""

import math

import numpy as np

from .results import Precision

# Standard errors. The error must hold at the worst of many cells, so the usual 2 is too few.
MULTIPLE = 3.0
# An SD from fewer iterations is itself too uncertain to stop on.
LEAST_ITERATIONS = 30


class Moments:
    """A running mean and variance (Welford 1962)."""

    def __init__(self) -> None:
        self.count = 0
        self.mean = self._squares = np.zeros(())

    def add(self, values: np.ndarray | float) -> None:
        self.count += 1
        step = values - self.mean
        self.mean = self.mean + step / self.count
        self._squares = self._squares + step * (values - self.mean)

    def error(self) -> float:
        if self.count < 2:
            return math.nan
        return MULTIPLE * math.sqrt(float(self._squares.max()) / (self.count - 1) / self.count)


class PrecisionTracker:
    """Follows the main score, and the map at a sample of cells, as iterations arrive in order."""

    def __init__(self, score_name: str, has_classes: bool, is_zero_to_one: bool) -> None:
        self._score_name = score_name
        self._has_classes = has_classes
        self._is_zero_to_one = is_zero_to_one
        self._score, self._map = Moments(), Moments()
        self._first = np.zeros(0)

    def add(self, score: float, at_probe: np.ndarray) -> None:
        if math.isfinite(score):
            self._score.add(score)
        if not self._map.count:
            self._first = at_probe
        self._map.add((at_probe == self._first if self._has_classes else at_probe).astype(float))

    def precision(self, stopped_early: bool = False) -> Precision:
        top = 1.0 if self._is_zero_to_one else float(np.abs(self._map.mean).max()) or 1.0
        return Precision(
            self._score_name, self._score.error(), self._map.error() / top, stopped_early
        )

    def is_within(self, tolerance: float) -> bool:
        if self._map.count < LEAST_ITERATIONS:
            return False
        precision = self.precision()
        return precision.map_error <= tolerance and not precision.score_error > tolerance

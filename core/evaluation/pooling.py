"""Pooled evaluation (Collart et al. 2021): each point's mean prediction while it was held out."""

import numpy as np

from ..common.tables import Table
from ..settings.response_kinds import RESPONSE_KINDS
from .scoring import Scored, score, threshold_scores

CALIBRATION_GROUPS = 5


class Pool:
    """Collects the held-out predictions at each point, over the iterations."""

    def __init__(self, response_type: str, observed: np.ndarray, weights: np.ndarray) -> None:
        self._response_type = response_type
        self._observed = observed
        self._weights = weights
        self._codes = np.unique(observed) if RESPONSE_KINDS[response_type].has_classes else None
        self._sums = np.zeros((len(observed), 1 if self._codes is None else len(self._codes)))
        self.times_held_out = np.zeros(len(observed), np.int64)

    def add(self, held_out: np.ndarray, predicted: np.ndarray) -> None:
        """Add one iteration's predictions at the points `held_out`, which are distinct indices."""
        self.times_held_out[held_out] += 1
        votes = predicted[:, None]
        self._sums[held_out] += votes if self._codes is None else votes == self._codes

    def predictions(self) -> np.ndarray:
        """The mean, or the commonest class; NaN for a point that was never held out."""
        if self._codes is None:
            pooled = self._sums[:, 0] / np.maximum(self.times_held_out, 1)
        else:
            pooled = self._codes[self._sums.argmax(axis=1)]
        return np.where(self.times_held_out > 0, pooled, np.nan)

    def scored(self) -> Scored:
        """The scores of the pooled predictions, over the points that were ever held out."""
        return score(self._response_type, *self._pooled())

    def scored_as_habitat(self) -> dict[str, float]:
        """The `threshold_scores`, if what was added is whether each point was called habitat."""
        return threshold_scores(*self._pooled())

    def calibration(self) -> Table:
        """The mean prediction and the share of presences, in equal groups of rising prediction."""
        predicted, observed, _ = self._pooled()
        groups = np.array_split(np.argsort(predicted, kind="stable"), CALIBRATION_GROUPS)
        return Table.of_rows(
            [
                {
                    "sites": len(at),
                    "predicted": predicted[at].mean(),
                    "observed": observed[at].mean(),
                }
                for at in groups
                if len(at)
            ]
        )

    def _pooled(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        at = self.times_held_out > 0
        return self.predictions()[at], self._observed[at], self._weights[at]

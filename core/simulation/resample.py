"""The points of one iteration."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..models.training import Training


@dataclass(frozen=True, eq=False)
class Resample:
    """Every point in one iteration.

    Attributes:
        units: The covariates [covariate, point], with this iteration's noise.
        weights: Each point's weight in training, and 0 outside the training set.
        test: The indices of the points to score on.
        training: The training records, with the usual background or the absences.
        targeted: The same records with the target group as their background, if there is one.
    """

    units: np.ndarray
    weights: np.ndarray
    test: np.ndarray
    training: Training
    targeted: Training | None = None

    def using(self, columns: Sequence[int]) -> Resample:
        """The same points, to be fitted with fewer covariates."""
        targeted = self.targeted and self.targeted.using(columns)
        return replace(self, training=self.training.using(columns), targeted=targeted)

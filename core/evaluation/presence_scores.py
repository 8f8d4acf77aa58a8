"""Scores of predictions at presences against background or absences."""

from __future__ import annotations

import numpy as np

from ..models.ranking import auc_of_tally, tally
from ..models.saved import LEARNED_RULES

ROC_RATES = np.linspace(0, 1, 101)
# The Boyce index slides a window a tenth of the range wide in a hundred steps.
BOYCE_BINS, BOYCE_WIDTH, BOYCE_STEP = 1000, 100, 9


class Ranking:
    """The weight of presences and of others at or above each score that a presence has.

    No other threshold can be better, so the maxima over `levels` are exact.
    """

    def __init__(
        self,
        presence: np.ndarray,
        presence_weights: np.ndarray,
        others: np.ndarray,
        other_weights: np.ndarray,
    ) -> None:
        self.levels, present, below, self.tied = tally(
            presence, presence_weights, others, other_weights
        )
        self.auc = auc_of_tally(present, below, self.tied)
        self.hits = present[::-1].cumsum()[::-1]
        self.false_alarms = (self.tied + below[1:])[::-1].cumsum()[::-1]
        self.others = float(self.false_alarms[0] + below[0])

    @property
    def skill(self) -> np.ndarray:
        """The true skill statistic, sensitivity + specificity - 1, at each level."""
        return self.hits / self.hits[0] - self.false_alarms / self.others

    def max_tss(self) -> float:
        return max(float(self.skill.max()), 0.0)

    def max_kappa(self) -> float:
        """Cohen's kappa at its best threshold."""
        misses, rejections = self.hits[0] - self.hits, self.others - self.false_alarms
        agreement = self.hits * rejections - misses * self.false_alarms
        chance = (self.hits + self.false_alarms) * self.others + self.hits[0] * (
            misses + rejections
        )
        return max(float((2 * agreement / chance).max()), 0.0)

    def thresholds(self) -> dict[str, float]:
        """The lowest score that counts as habitat, by each rule that learns one."""
        keeps_nine_tenths = self.hits >= 0.9 * self.hits[0] - 1e-9
        levels = self.levels[self.skill.argmax()], self.levels[keeps_nine_tenths][-1]
        return dict(zip(LEARNED_RULES, map(float, levels), strict=True))

    def roc(self) -> np.ndarray:
        """Sensitivity at `ROC_RATES`. Ties give sloping steps."""
        rates = np.column_stack([self.false_alarms, self.false_alarms - self.tied]).ravel()
        found = np.column_stack([self.hits, np.append(self.hits[1:], 0)]).ravel()
        return np.interp(ROC_RATES, rates[::-1] / self.others, found[::-1] / self.hits[0], left=0)


def boyce(
    presence: np.ndarray,
    presence_weights: np.ndarray,
    available: np.ndarray,
    available_weights: np.ndarray,
) -> float:
    """The continuous Boyce index (Hirzel et al. 2006).

    It is the rank correlation of suitability with the ratio of records to available area, in
    moving windows. A run of windows with one ratio counts once, as in the R package ecospat.
    """
    low = float(min(presence.min(), available.min()))
    span = float(max(presence.max(), available.max())) - low
    if not span > 0:
        return float("nan")

    def in_windows(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        bins = ((values.astype(float) - low) * (BOYCE_BINS / span)).astype(np.intp)
        counts = np.bincount(np.minimum(bins, BOYCE_BINS - 1) + 1, weights, BOYCE_BINS + 1).cumsum()
        return (counts[BOYCE_WIDTH:] - counts[:-BOYCE_WIDTH])[::BOYCE_STEP] / counts[-1]

    found = in_windows(presence, presence_weights)
    expected = in_windows(available, available_weights)
    ratios = (found[expected > 0] / expected[expected > 0]).round(9)
    ratios = ratios[np.append(np.diff(ratios) != 0, True)]
    return correlation(np.arange(len(ratios)), ranks(ratios))


def ranks(values: np.ndarray) -> np.ndarray:
    """Ranks from 1, with ties averaged."""
    _, level, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - (counts - 1) / 2)[level]


def correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Pearson's correlation; NaN if either series is constant."""
    first, second = first - first.mean(dtype=float), second - second.mean(dtype=float)
    spread = np.sqrt((first**2).sum() * (second**2).sum())
    return float((first * second).sum() / spread) if spread > 0 else float("nan")

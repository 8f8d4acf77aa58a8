"""Which scores suit each kind of response, and the likelihood that goes with it."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from ..models.ranking import auc
from ..settings.data import CONTINUOUS, COUNTS, PRESENCE_ABSENCE
from ..settings.response_kinds import RESPONSE_KINDS, THRESHOLD_SCORES
from .presence_scores import Ranking, boyce

NAN = float("nan")
TINY = 1e-7


@dataclass(frozen=True, eq=False)
class Scored:
    """Scores by name; one that these points cannot give is absent."""

    values: dict[str, float] = field(default_factory=dict)
    ranking: Ranking | None = None


class Observations:
    """What was observed at some points. The methods judge predictions at those same points.

    Args:
        observed: The response at each point. Background and absences are 0.
        points: Which of the points count; all of them unless given.

    Example:
        >>> survey = Observations(PRESENCE_ABSENCE, np.array([1, 0, 0]), np.ones(3))
        >>> survey.main_score(np.array([0.6, 0.1, 0.7]))
        0.5
    """

    def __init__(
        self,
        response_type: str,
        observed: np.ndarray,
        weights: np.ndarray,
        points: np.ndarray | None = None,
    ) -> None:
        self._type, self.kind = response_type, RESPONSE_KINDS[response_type]
        self.points = np.arange(len(observed)) if points is None else points
        self.observed, self.weights = observed[self.points], weights[self.points]
        self._found = self.observed > 0
        self._has_both = self.kind.has_presences and 0 < self._found.sum() < len(self)
        self._available = ~self._found if self.kind.has_background else slice(None)

    def __len__(self) -> int:
        return len(self.points)

    def at(self, points: np.ndarray) -> Observations:
        """Those of some of the points, by index."""
        return Observations(self._type, self.observed, self.weights, points)

    def main_score(self, predicted: np.ndarray) -> float:
        """This kind of response's main score, without the cost of the rest. Higher is better."""
        if self.kind.has_presences:
            return auc(*self._part(predicted, self._found), *self._part(predicted, ~self._found))
        return self.score(predicted).values.get(self.kind.scores[0], NAN)

    def score(self, predicted: np.ndarray) -> Scored:
        """Score the predictions by every measure that needs nothing else."""
        if not len(self):
            return Scored()
        if self.kind.has_classes:
            return Scored(self._class_scores(predicted))
        if not self.kind.has_presences:
            return Scored(self._quantity_scores(predicted.astype(float)))
        if not (ranking := self.ranking(predicted)):
            return Scored()
        presence = self._part(predicted, self._found)
        values = {
            "auc": ranking.auc,
            "somers_d": 2 * ranking.auc - 1,
            "tss": ranking.max_tss(),
            "kappa": ranking.max_kappa(),
            "boyce": boyce(*presence, *self._part(predicted, self._available)),
        }
        return Scored(values, ranking)

    def ranking(self, predicted: np.ndarray) -> Ranking | None:
        """How the presences rank among the other points; None without both."""
        if not self._has_both:
            return None
        return Ranking(*self._part(predicted, self._found), *self._part(predicted, ~self._found))

    def threshold_scores(self, is_habitat: np.ndarray) -> dict[str, float]:
        """TSS, omission and specificity of a habitat map; none without presences and others.

        `is_habitat` may also be the share of several maps that call each point habitat.
        """
        if not self._has_both:
            return {}
        hits, alarms = (self._mean(is_habitat, at) for at in (self._found, ~self._found))
        return dict(zip(THRESHOLD_SCORES, (hits - alarms, 1 - hits, 1 - alarms), strict=True))

    def gain(self, log_density: np.ndarray) -> float:
        """The mean log density at the presences, above that of a flat map."""
        flat = log_mean_exp(*self._part(log_density, self._available))
        return self._mean(log_density, self._found) - flat

    def log_mean_density(self, log_density: np.ndarray, has_bias: bool) -> float:
        """The log of the mean density over the background, or over all of a survey's sites.

        Records follow effort as well as habitat, so under BIAS the background counts by its weight.
        """
        available, effort = self._part(log_density, self._available)
        return log_mean_exp(available, effort if has_bias and self.kind.has_background else None)

    def density_likelihood(self, log_density: np.ndarray, log_total: float) -> float:
        """The log-likelihood of the records, from the log density and the log of its total."""
        at_records, counts = self._part(log_density, self._found)
        return float((counts * (at_records.astype(float) - log_total)).sum())

    def response_likelihood(self, predicted: np.ndarray) -> float:
        """The Bernoulli, Poisson or Gaussian log-likelihood."""
        predicted, observed, weights = predicted.astype(float), self.observed, self.weights
        if self._type == PRESENCE_ABSENCE:
            chance = np.where(self._found, predicted, 1 - predicted)
            return float((weights * np.log(chance.clip(TINY, 1))).sum())
        if self._type == COUNTS:
            mean = np.maximum(predicted, TINY)
            counts, index = np.unique(observed, return_inverse=True)
            factorials = np.array([math.lgamma(count + 1) for count in counts])[index]
            return float((weights * (observed * np.log(mean) - mean - factorials)).sum())
        if self._type == CONTINUOUS and (variance := self._mean((observed - predicted) ** 2)):
            return -weights.sum() / 2 * (math.log(2 * math.pi * variance) + 1)
        return NAN

    def _part(self, values: np.ndarray, at: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray]:
        return values[at], self.weights[at]

    def _mean(self, values: np.ndarray, at: np.ndarray | slice = slice(None)) -> float:
        return float(np.average(values[at], weights=self.weights[at]))

    def _quantity_scores(self, predicted: np.ndarray) -> dict[str, float]:
        observed = self.observed

        def deviance(mean: np.ndarray | float) -> float:
            if self._type == CONTINUOUS:
                return self._mean((observed - mean) ** 2)
            mean = np.maximum(mean, TINY)
            terms = observed * np.log(np.maximum(observed, TINY) / mean) - observed + mean
            return 2 * self._mean(terms)

        varies, null = observed.max() > observed.min(), deviance(self._mean(observed))
        return {
            "explained_deviance": 1 - deviance(predicted) / null if varies else NAN,
            "rmse": math.sqrt(self._mean((observed - predicted) ** 2)),
        }

    def _class_scores(self, predicted: np.ndarray) -> dict[str, float]:
        observed = self.observed
        accuracy, codes = self._mean(predicted == observed), np.unique(observed)
        chance = sum(self._mean(predicted == code) * self._mean(observed == code) for code in codes)
        kappa = (accuracy - chance) / (1 - chance) if chance < 1 else NAN
        return {"accuracy": accuracy, "kappa": kappa}


def log_mean_exp(values: np.ndarray, weights: np.ndarray | None = None) -> float:
    """The log of the weighted mean of exp(values), without overflow."""
    top = float(values.max())
    return top + math.log(
        np.average(np.exp(values - np.float32(top)).astype(float), weights=weights)
    )


def information_criteria(likelihood: float, k: float, n: float) -> dict[str, float]:
    """AIC and AICc, from a log-likelihood, `k` parameters and `n` records."""
    aic = 2 * k - 2 * likelihood
    return {"aic": aic, "aicc": aic + 2 * k * (k + 1) / (n - k - 1) if n > k + 1 else NAN}

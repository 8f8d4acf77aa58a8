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
RANKING_SCORES = ("auc", "somers_d", "tss", "kappa", "boyce")


@dataclass(frozen=True, eq=False)
class Scored:
    """Scores by name; one that these points cannot give is absent."""

    values: dict[str, float] = field(default_factory=dict)
    ranking: Ranking | None = None


def main_score(
    response_type: str, predicted: np.ndarray, observed: np.ndarray, weights: np.ndarray
) -> float:
    """The main score for this kind of response, without the cost of the rest. Higher is better."""
    kind = RESPONSE_KINDS[response_type]
    if kind.has_presences:
        found = observed > 0
        return auc(predicted[found], weights[found], predicted[~found], weights[~found])
    scored = score(response_type, predicted, observed, weights)
    return scored.values.get(kind.scores[0], NAN)


def score(
    response_type: str, predicted: np.ndarray, observed: np.ndarray, weights: np.ndarray
) -> Scored:
    """Score predictions against what was observed, by every measure that needs nothing else."""
    if not len(predicted):
        return Scored()
    kind = RESPONSE_KINDS[response_type]
    if kind.has_classes:
        return Scored(_class_scores(predicted, observed, weights))
    if not kind.has_presences:
        return Scored(_quantity_scores(response_type, predicted.astype(float), observed, weights))
    found = observed > 0
    if found.all() or not found.any():
        return Scored()
    presence, others = (predicted[found], weights[found]), (predicted[~found], weights[~found])
    ranking = Ranking.of(*presence, *others)
    available = others if kind.has_background else (predicted, weights)
    values = (ranking.auc, 2 * ranking.auc - 1, ranking.max_tss(), ranking.max_kappa())
    return Scored(
        dict(zip(RANKING_SCORES, (*values, boyce(*presence, *available)), strict=True)), ranking
    )


def threshold_scores(
    is_habitat: np.ndarray, observed: np.ndarray, weights: np.ndarray
) -> dict[str, float]:
    """TSS, omission and specificity of a habitat map; none without presences and others.

    `is_habitat` may also be the share of several maps that call each point habitat.
    """
    found = observed > 0
    if found.all() or not found.any():
        return {}
    hits, alarms = (
        float(np.average(is_habitat[at], weights=weights[at])) for at in (found, ~found)
    )
    return dict(zip(THRESHOLD_SCORES, (hits - alarms, 1 - hits, 1 - alarms), strict=True))


def log_mean_exp(values: np.ndarray, weights: np.ndarray | None = None) -> float:
    """The log of the weighted mean of exp(values), without overflow."""
    top = float(values.max())
    return top + math.log(
        np.average(np.exp(values - np.float32(top)).astype(float), weights=weights)
    )


def gain(
    response_type: str, log_density: np.ndarray, observed: np.ndarray, weights: np.ndarray
) -> float:
    """The mean log density at the presences, above that of a flat map."""
    found = observed > 0
    available = ~found if RESPONSE_KINDS[response_type].has_background else slice(None)
    at_records = float(np.average(log_density[found], weights=weights[found]))
    return at_records - log_mean_exp(log_density[available], weights[available])


def log_mean_density(
    response_type: str, log_density: np.ndarray, observed: np.ndarray, effort: np.ndarray | None
) -> float:
    """The log of the mean density over the background, or over all of a survey's sites.

    Records follow effort as well as habitat, so under BIAS the background counts by `effort`.
    """
    if not RESPONSE_KINDS[response_type].has_background:
        return log_mean_exp(log_density)
    background = observed == 0
    return log_mean_exp(log_density[background], None if effort is None else effort[background])


def density_likelihood(at_records: np.ndarray, counts: np.ndarray, log_total: float) -> float:
    """The log-likelihood of records, from their log density and the log of its total."""
    return float((counts * (at_records.astype(float) - log_total)).sum())


def response_likelihood(
    response_type: str, predicted: np.ndarray, observed: np.ndarray, weights: np.ndarray
) -> float:
    """The Bernoulli, Poisson or Gaussian log-likelihood."""
    predicted = predicted.astype(float)
    if response_type == PRESENCE_ABSENCE:
        chance = np.where(observed > 0, predicted, 1 - predicted)
        return float((weights * np.log(chance.clip(TINY, 1))).sum())
    if response_type == COUNTS:
        mean = np.maximum(predicted, TINY)
        counts, index = np.unique(observed, return_inverse=True)
        factorials = np.array([math.lgamma(count + 1) for count in counts])[index]
        return float((weights * (observed * np.log(mean) - mean - factorials)).sum())
    if response_type == CONTINUOUS:
        variance = np.average((observed - predicted) ** 2, weights=weights)
        return -weights.sum() / 2 * (math.log(2 * math.pi * variance) + 1) if variance else NAN
    return NAN


def information_criteria(likelihood: float, k: float | None, n: float) -> dict[str, float]:
    """AIC and AICc, from a log-likelihood, `k` parameters and `n` records."""
    if k is None:
        return {"aic": NAN, "aicc": NAN}
    aic = 2 * k - 2 * likelihood
    return {"aic": aic, "aicc": aic + 2 * k * (k + 1) / (n - k - 1) if n > k + 1 else NAN}


def _quantity_scores(
    response_type: str, predicted: np.ndarray, observed: np.ndarray, weights: np.ndarray
) -> dict[str, float]:
    def deviance(mean: np.ndarray) -> float:
        if response_type == CONTINUOUS:
            return np.average((observed - mean) ** 2, weights=weights)
        mean = np.maximum(mean, TINY)
        terms = observed * np.log(np.maximum(observed, TINY) / mean) - observed + mean
        return 2 * np.average(terms, weights=weights)

    varies = observed.max() > observed.min()
    null = deviance(np.average(observed, weights=weights))
    return {
        "explained_deviance": 1 - deviance(predicted) / null if varies else NAN,
        "rmse": math.sqrt(np.average((observed - predicted) ** 2, weights=weights)),
    }


def _class_scores(
    predicted: np.ndarray, observed: np.ndarray, weights: np.ndarray
) -> dict[str, float]:
    accuracy = float(np.average(predicted == observed, weights=weights))
    chance = sum(
        np.average(predicted == code, weights=weights)
        * np.average(observed == code, weights=weights)
        for code in np.unique(observed)
    )
    return {
        "accuracy": accuracy,
        "kappa": (accuracy - chance) / (1 - chance) if chance < 1 else NAN,
    }

"""Penalised maximum likelihood by Newton's method, with smoothing chosen from the data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...common.workers import checkpoint
from ...compiled import kernel
from ..curves.feature_kernels import BINOMIAL, GAUSSIAN
from ..curves.features import Sample

MOST_STEPS = 60
# Both are shares of the total weight. The likelihood is summed in single precision.
TOLERANCE = 1e-7
ROUNDING = 3e-6
FREEDOM_TOLERANCE = 0.01
SMOOTHING_RANGE = (1e-2, 1e7)
OPERATIONS_BETWEEN_CHECKPOINTS = 2e8


@dataclass(frozen=True, eq=False)
class Term:
    """Features whose coefficients b cost smoothing * b' penalty b / 2."""

    features: np.ndarray
    penalty: np.ndarray


def maximise_likelihood(
    family: int, sample: Sample, terms: Sequence[Term], start: float, smoothness: float | None
) -> tuple[np.ndarray, float]:
    """The coefficients and their effective number. The first term is the intercept, from `start`.

    Without `smoothness`, each term's smoothing is 1. With it, the smoothing maximises the
    restricted likelihood (Wood and Fasiolo 2017), for a dispersion that many times the data's.
    """
    features = np.vstack([term.features for term in terms])
    count, weight = len(features), float(sample.weights.sum(dtype=float))
    sizes = [len(term.features) for term in terms]
    term_of = np.repeat(np.arange(len(terms)), sizes)
    shapes = np.zeros((count, count))
    for term, end, size in zip(terms, np.cumsum(sizes), sizes, strict=True):
        shapes[end - size : end, end - size : end] = term.penalty

    coefficients, centres = np.zeros((2, count))
    coefficients[0] = start
    smoothing, freedom = np.ones(len(terms)), np.zeros(len(terms))
    loss, slopes, curvatures = sample.loss(family, features, centres, coefficients)
    for _ in range(MOST_STEPS):
        penalty = shapes * smoothing[term_of]
        pull = _times(penalty, coefficients)
        gradient = sample.summary(features, slopes)[0] + pull
        covariance = inverse(sample.gram(features, centres, curvatures) + penalty)
        step = _times(covariance, gradient)
        has_converged = (step * gradient).sum() < TOLERANCE * weight

        ceiling = loss + (pull * coefficients).sum() / 2 + ROUNDING * (weight + abs(loss))
        for _ in range(40):
            trial = coefficients - step
            loss, slopes, curvatures = sample.loss(family, features, centres, trial)
            if loss + (_times(penalty, trial) * trial).sum() / 2 < ceiling:
                break
            step /= 2
        else:
            break
        coefficients = trial

        if smoothness is not None:
            earlier = freedom
            freedom = np.bincount(term_of, 1 - np.einsum("ij,ij->i", covariance, penalty))
            if np.abs(freedom - earlier).max() > FREEDOM_TOLERANCE:
                has_converged = False
                roughness = np.bincount(term_of, _times(shapes, coefficients) * coefficients)
                noise = smoothness * _dispersion(family, sample, slopes, curvatures, freedom.sum())
                smoothing = (noise * freedom / (roughness + 1e-30)).clip(*SMOOTHING_RANGE)
        if has_converged:
            break
    return coefficients, float(count if smoothness is None else freedom.sum())


def _dispersion(
    family: int, sample: Sample, slopes: np.ndarray, curvatures: np.ndarray, freedom: float
) -> float:
    """Pearson's estimate; counts are taken to vary at least as much as Poisson counts."""
    if family == BINOMIAL:
        return 1.0
    squares = (np.square(slopes, dtype=float) / (curvatures + 1e-30)).sum()
    estimate = float(squares / max(np.count_nonzero(sample.weights) - freedom, 1.0))
    return estimate if family == GAUSSIAN else max(estimate, 1.0)


def _times(matrix: np.ndarray, vector: np.ndarray) -> np.ndarray:
    # Not `@`, whose BLAS may start threads of its own and round differently with their number.
    return np.einsum("ij,j->i", matrix, vector)


def inverse(matrix: np.ndarray) -> np.ndarray:
    """The inverse of a positive definite matrix, which is overwritten."""
    size = len(matrix)
    floors = matrix.diagonal() * 1e-9 + 1e-30
    step = max(int(OPERATIONS_BETWEEN_CHECKPOINTS / size**2), 1)
    for first in range(0, size, step):
        checkpoint()
        _eliminate(matrix, floors, first, min(first + step, size), np.empty(size))
    return matrix


@kernel
def _eliminate(
    matrix: np.ndarray, floors: np.ndarray, first: int, last: int, pivot_row: np.ndarray
) -> None:
    """Gauss-Jordan steps in place."""
    size = np.uint64(len(matrix))
    for pivot in range(first, last):
        scale = 1.0 / max(matrix[pivot, pivot], floors[pivot])
        matrix[pivot, pivot] = 1.0
        for j in range(size):
            pivot_row[j] = matrix[pivot, j] * scale
        for i in range(size):
            factor, matrix[i, pivot] = matrix[i, pivot], 0.0
            for j in range(size):
                matrix[i, j] -= factor * pivot_row[j]
        for j in range(size):
            matrix[pivot, j] = pivot_row[j]

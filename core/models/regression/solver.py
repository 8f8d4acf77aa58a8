"""Penalised maximum likelihood by Newton's method, with smoothing chosen from the data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...common.errors import require
from ...common.workers import checkpoint, paced
from ...compiled import helper, kernel
from ..curves.feature_kernels import BINOMIAL, GAUSSIAN, U, sum_by_class
from ..curves.features import DAMPING, Sample, class_of

MOST_STEPS = 60
# The curvature grows with the square of this, and each step's time with the cube.
MOST_COEFFICIENTS = 2500
PANEL = 32
MOST_HASTE = 15.0
# Both are shares of the total weight. The likelihood is summed in single precision.
TOLERANCE = 1e-7
ROUNDING = 3e-6
FREEDOM_TOLERANCE = 0.01
SMOOTHING_RANGE = (1e-2, 1e7)
OPERATIONS_BETWEEN_CHECKPOINTS = 2e8


@dataclass(frozen=True, eq=False)
class Term:
    """Features whose coefficients b cost smoothing * b' penalty b / 2.

    Indicators of classes have a number as their `penalty`, which multiplies b' b.
    """

    features: np.ndarray
    penalty: np.ndarray | float


class _Classes:
    """The term with the most classes. A point has only one, so they cost in proportion to their
    number, and not to its cube: their block of the curvature is diagonal, and is eliminated first.
    """

    def __init__(self, sample: Sample, term: Term) -> None:
        self._sample, self.count, self.ridge = sample, len(term.features), float(term.penalty)
        codes, units = class_of(term.features), sample.units[int(term.features[0, U])]
        # Points of a class without a term count as one more class, which is then left out.
        places = np.full(int(max(units.max(), codes.max())) + 1, self.count, np.uint32)
        places[codes] = np.arange(self.count)
        self._of_point = places[units.astype(np.intp)]

    def at_points(self, effects: np.ndarray) -> np.ndarray:
        return np.append(effects, 0.0)[self._of_point]

    def sums(self, weights: np.ndarray) -> np.ndarray:
        return np.bincount(self._of_point, weights, self.count + 1)[:-1]

    def newton(
        self,
        features: np.ndarray,
        curvatures: np.ndarray,
        matrix: np.ndarray,
        ridge: float,
        gradient: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray, float]:
        """The step for `features` and then the classes, the features' covariance, and the classes'
        effective number. `matrix` is the features' own penalised curvature.
        """
        cross = np.zeros((len(features), self.count + 1))
        sum_by_class(features, self._sample.units, curvatures, self._of_point, cross)
        cross, diagonal = cross[:, :-1], self.sums(curvatures) * (1 + DAMPING) + ridge
        ratios = cross / diagonal
        covariance = inverse(matrix - _products(ratios, cross))
        own, of_classes = np.split(gradient, [len(features)])
        step = _times(covariance, own - _times(ratios, of_classes))
        variance = (1 / diagonal).sum() + (covariance * _products(ratios, ratios)).sum()
        step = np.append(step, of_classes / diagonal - _times(ratios.T, step))
        return step, covariance, self.count - ridge * variance


def maximise_likelihood(
    family: int, sample: Sample, terms: Sequence[Term], start: float, smoothness: float | None
) -> tuple[np.ndarray, np.ndarray, float]:
    """The features, their coefficients and the effective number of those.

    The first term is the intercept, which begins at `start`. Without `smoothness`, each term's
    smoothing is 1. With it, the smoothing maximises the restricted likelihood (Wood and Fasiolo
    2017), for a dispersion that many times the data's.
    """
    widest = max(terms, key=lambda term: len(term.features) * np.isscalar(term.penalty))
    classes = _Classes(sample, widest) if np.isscalar(widest.penalty) else None
    others = [term for term in terms if not (classes and term is widest)]
    terms = [*others, widest] if classes else others
    every, sizes = np.vstack([t.features for t in terms]), [len(t.features) for t in terms]
    count, weight = sum(sizes[: len(others)]), float(sample.weights.sum(dtype=float))
    require(
        count <= MOST_COEFFICIENTS,
        f"This regression would have {count:,} coefficients, apart from those of the covariate "
        f"with the most classes, and the limit is {MOST_COEFFICIENTS:,}. Use fewer covariates, "
        "or merge classes.",
    )
    features, term_of = every[:count], np.repeat(np.arange(len(terms)), sizes)
    shapes, centres = np.zeros((count, count)), np.zeros(count)
    for term, end, size in zip(others, np.cumsum(sizes), sizes, strict=False):
        is_ridge = np.isscalar(term.penalty)
        shapes[end - size : end, end - size : end] = term.penalty * (
            np.eye(size) if is_ridge else 1
        )

    def likelihood(values: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        offsets = classes.at_points(values[count:]) if classes else 0.0
        return sample.loss(family, features, centres, values[:count], offsets)

    def shaped(values: np.ndarray) -> np.ndarray:
        own = _times(shapes, values[:count])
        return np.append(own, classes.ridge * values[count:]) if classes else own

    coefficients = np.zeros(len(every))
    coefficients[0] = start
    smoothing, (freedom, change, haste) = np.ones(len(terms)), np.zeros((3, len(terms)))
    loss, slopes, curvatures = likelihood(coefficients)
    for _ in paced(range(MOST_STEPS), usually=7 if smoothness is None else 16):
        strengths = smoothing[term_of]
        penalty, pull = shapes * strengths[:count], strengths * shaped(coefficients)
        gradient = sample.summary(features, slopes)[0]
        matrix = sample.gram(features, centres, curvatures) + penalty
        if classes:
            gradient = np.append(gradient, classes.sums(slopes)) + pull
            step, covariance, of_classes = classes.newton(
                features, curvatures, matrix, classes.ridge * smoothing[-1], gradient
            )
        else:
            gradient, covariance = gradient + pull, inverse(matrix)
            step = _times(covariance, gradient)
        has_converged = (step * gradient).sum() < TOLERANCE * weight

        ceiling = loss + (pull * coefficients).sum() / 2 + ROUNDING * (weight + abs(loss))
        for _ in range(40):
            trial = coefficients - step
            loss, slopes, curvatures = likelihood(trial)
            costs = shaped(trial) * trial
            if loss + (strengths * costs).sum() / 2 < ceiling:
                break
            step /= 2
        else:
            break
        coefficients = trial

        if smoothness is not None:
            earlier = freedom
            freedom = np.bincount(term_of[:count], 1 - np.einsum("ij,ij->i", covariance, penalty))
            freedom = np.append(freedom, of_classes) if classes else freedom
            if np.abs(freedom - earlier).max() > FREEDOM_TOLERANCE:
                has_converged = False
                roughness = np.bincount(term_of, costs)
                noise = smoothness * _dispersion(family, sample, slopes, curvatures, freedom.sum())
                wanted = (noise * freedom / (roughness + 1e-30)).clip(*SMOOTHING_RANGE)
                before, change = change, np.log(wanted / smoothing)
                # The updates can creep, so those that keep their direction are lengthened.
                haste = np.where(change * before > 0, np.minimum(2 * haste + 0.25, MOST_HASTE), 0)
                smoothing = (wanted * np.exp((haste * change).clip(-0.5, 0.5))).clip(
                    *SMOOTHING_RANGE
                )
        if has_converged:
            break
    return every, coefficients, float(len(every) if smoothness is None else freedom.sum())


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


def _products(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """left @ right.T, in pieces that can be cancelled."""
    pieces = []
    for rows in np.array_split(
        left, int(left.size * len(right) / OPERATIONS_BETWEEN_CHECKPOINTS) + 1
    ):
        checkpoint()
        pieces.append(np.einsum("ik,jk->ij", rows, right))
    return np.vstack(pieces)


def inverse(matrix: np.ndarray) -> np.ndarray:
    """The inverse of a positive definite matrix, which is overwritten."""
    size = len(matrix)
    floors = matrix.diagonal() * 1e-9 + 1e-30
    for first in range(0, size, PANEL):
        checkpoint()
        _eliminate(matrix, floors, first, np.empty((min(PANEL, size - first), size)))
    return matrix


@helper
def _subtract(row: np.ndarray, pivot: int, pivot_row: np.ndarray) -> None:
    factor, row[pivot] = row[pivot], 0.0
    for j in range(len(row)):
        row[j] -= factor * pivot_row[j]


@kernel
def _eliminate(matrix: np.ndarray, floors: np.ndarray, first: int, panel: np.ndarray) -> None:
    """Gauss-Jordan steps in place, several together so that each row is fetched only once."""
    last = first + len(panel)
    for pivot in range(first, last):
        scale = 1.0 / max(matrix[pivot, pivot], floors[pivot])
        matrix[pivot, pivot] = 1.0
        for j in range(len(matrix)):
            panel[pivot - first, j] = matrix[pivot, j] = matrix[pivot, j] * scale
        for i in range(first, last):
            if i != pivot:
                _subtract(matrix[i], pivot, panel[pivot - first])
    for i in range(len(matrix)):
        if not first <= i < last:
            for pivot in range(first, last):
                _subtract(matrix[i], pivot, panel[pivot - first])

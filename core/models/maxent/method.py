"""Maxent (Phillips et al. 2006, 2017), solved by proximal Newton steps on a working set."""

from __future__ import annotations

import math

import numpy as np

from ...common.workers import paced
from ...settings.data import PRESENCE_ABSENCE, PRESENCE_ONLY
from ...settings.fitting import FitOptions
from ..curves.feature_kernels import POISSON
from ..curves.features import FeatureSum
from ..domain import NODES
from ..method import Method
from ..model import Model
from ..registry import require_normalised_scale
from ..training import Training
from ..weighting import class_shares
from .features import Problem, pose
from .kernels import find_violations, solve_lasso, sum_ramps

# The optimality conditions must hold to this share of each feature's penalty.
TOLERANCE = 0.003
MOST_STEPS = 100
NEWCOMERS = 32
# The objective is summed in single precision.
ROUNDING = 1e-6


def fit_maxent(training: Training, options: FitOptions, random: np.random.Generator) -> Model:
    problem = pose(training, options)
    coefficients = solve(problem)
    used = np.flatnonzero(coefficients)
    predictor = FeatureSum(
        features=problem.features[used],
        weights=coefficients[used],
        intercept=-float((coefficients * problem.means).sum()),
        shares=training.derived(class_shares),
        clamp=options.clamp,
        freedom=float(len(used)),
    )
    return Model.of_density("Maxent", predictor, options.scale, training)


def solve(problem: Problem) -> np.ndarray:
    """The coefficient of every feature; nearly all are 0."""
    space, count = problem.space, len(problem.features)
    first_ramp = count - len(problem.ramps)
    coefficients = np.zeros(count)
    sums, violations, scratch = np.empty(count), np.empty(count), np.empty((NODES, 2))
    density, mass, objective = space.weights, 1.0, 0.0
    for _ in paced(range(MOST_STEPS), usually=25):
        sums[:first_ramp] = space.summary(problem.features[:first_ramp], density)[0]
        sum_ramps(space.units, density, problem.ramps, scratch, sums[first_ramp:])
        gradient = sums / mass - problem.means
        worst = find_violations(gradient, coefficients, problem.penalties, first_ramp, violations)
        if worst < TOLERANCE:
            break

        working = np.flatnonzero(violations > TOLERANCE / 2)
        used = int(np.count_nonzero(coefficients))
        most = used + max(NEWCOMERS, used // 2)
        working = working[np.argsort(-violations[working], kind="stable")[:most]]
        features, means = problem.features[working], problem.means[working]
        penalties, start, slope = (
            problem.penalties[working],
            coefficients[working],
            gradient[working],
        )
        hessian = space.gram(features, means, density) / mass - np.multiply.outer(slope, slope)
        size = len(working)
        hessian.flat[:: size + 1] = np.maximum(hessian.diagonal(), 0) + 1e-10
        trial = start.copy()
        solve_lasso(
            hessian, slope, penalties, trial, np.empty(size, np.int64), np.empty((size + 2, size))
        )

        for _ in range(40):
            mass, density, _ = space.loss(POISSON, features, means, trial)
            reached = math.log(mass) + (penalties * np.abs(trial)).sum()
            if reached < objective + ROUNDING:
                break
            trial = (start + trial) / 2
        else:
            break
        coefficients[working], objective = trial, reached
    return coefficients


def _describe(options: FitOptions) -> str:
    features = (
        f"{', '.join(options.feature_classes).lower()} features"
        if options.feature_classes
        else "the feature classes that Maxent 3.4.4 chooses for the number of records"
    )
    return (
        f"Maxent (Phillips et al. 2006, 2017) with {features}, that program's default L1 "
        f"penalties times {options.regularization:g}, the records added to the background, and "
        f"clamping {'on' if options.clamp else 'off'}."
    )


MAXENT = Method(
    name="Maxent",
    fit=fit_maxent,
    response_types=(PRESENCE_ONLY, PRESENCE_ABSENCE),
    options=("regularization", "scale", "feature_classes", "clamp"),
    has_parameters=True,
    is_quick=True,
    description=_describe,
    check=require_normalised_scale,
    references={
        "Phillips et al. 2006": "Phillips, S. J., Anderson, R. P. and Schapire, R. E. (2006). "
        "Maximum entropy modeling of species geographic distributions. Ecological Modelling 190: "
        "231–259.",
        "Phillips et al. 2017": "Phillips, S. J., Anderson, R. P., Dudík, M., Schapire, R. E. and "
        "Blair, M. E. (2017). Opening the black box: an open-source release of Maxent. Ecography "
        "40: 887–893.",
    },
)

"""The steps of Maxent's solver that are particular to hinges and to an L1 penalty."""

import numpy as np

from ...compiled import helper, kernel


@kernel
def sum_ramps(
    units: np.ndarray, weights: np.ndarray, ramps: np.ndarray, above: np.ndarray, sums: np.ndarray
) -> None:
    """Fill `sums` with the weighted sum of every ramp, from one histogram a covariate.

    A row of `ramps` is (column, node where it is 0, node where it is 1), in column order.
    `above` is scratch of [node, 2].
    """
    last = len(above) - 1
    column, mass = -1, 0.0
    for ramp in range(len(ramps)):
        if ramps[ramp, 0] != column:
            column = ramps[ramp, 0]
            for node in range(last + 1):
                above[node, 0] = above[node, 1] = 0.0
            row = units[column]
            for point in range(np.uint64(len(weights))):
                position, weight = np.float64(row[point]) * last, np.float64(weights[point])
                below = np.uint32(np.int32(position))
                above[below, 0] += weight
                above[below, 1] += weight * position
            # The second number becomes the sum of weight * max(position - node, 0).
            mass, moment = 0.0, 0.0
            for node in range(last, -1, -1):
                mass, moment = mass + above[node, 0], moment + above[node, 1]
                above[node, 1] = moment - mass * node
        foot, top = ramps[ramp, 1], ramps[ramp, 2]
        rise = (above[foot, 1] - above[top, 1]) / (top - foot)
        sums[ramp] = rise if top > foot else mass - rise


@kernel
def find_violations(
    gradient: np.ndarray,
    coefficients: np.ndarray,
    penalties: np.ndarray,
    first_ramp: int,
    violations: np.ndarray,
) -> float:
    """The worst breach of the optimality conditions, as a share of the feature's penalty.

    Fills `violations` for the features worth adding. Neighbouring ramps are nearly the same
    feature, so only those that do better than both neighbours are.
    """
    worst = before = 0.0
    for feature in range(len(gradient)):
        ratio = gradient[feature] / penalties[feature]
        if coefficients[feature] != 0:
            breach = abs(ratio + (1.0 if coefficients[feature] > 0 else -1.0))
            violations[feature], now = np.inf, 0.0
        else:
            breach = now = max(abs(ratio) - 1.0, 0.0)
            violations[feature] = now if feature <= first_ramp or now > before else 0.0
            if feature > first_ramp and now > before and coefficients[feature - 1] == 0:
                violations[feature - 1] = 0.0
        worst, before = max(worst, breach), now
    return worst


@helper
def _forward(factor: np.ndarray, size: int, vector: np.ndarray) -> float:
    """Solve R' y = vector in place, for upper triangular R. Gives y'y."""
    squares = 0.0
    for i in range(np.uint64(size)):
        value = vector[i] / factor[i, i]
        vector[i] = value
        squares += value * value
        for j in range(i + np.uint64(1), np.uint64(size)):
            vector[j] -= factor[i, j] * value
    return squares


@kernel
def solve_lasso(
    hessian: np.ndarray,
    gradient: np.ndarray,
    penalties: np.ndarray,
    solution: np.ndarray,
    active: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """Move `solution` by the d that minimises gradient'd + d'Hd / 2 + penalties'|solution + d|.

    An active-set method: features enter and leave one at a time, and the Cholesky factor of
    their Hessian is updated. Coordinate descent crawls on features as alike as these.
    `gradient` is overwritten. `active` [feature] and `scratch` [feature + 2, feature] are scratch.
    """
    count = len(solution)
    factor, step, signs = scratch, scratch[count], scratch[count + 1]
    size = waiting = 0
    for feature in range(count):
        signs[feature] = 0.0 if solution[feature] == 0 else 1.0 if solution[feature] > 0 else -1.0
        if signs[feature] != 0:
            active[waiting] = feature
            waiting += 1
    for _ in range(4 * count + 8):
        while size < waiting:
            feature = active[size]
            for i in range(size):
                step[i] = hessian[feature, active[i]]
            own = hessian[feature, feature]
            factor[size, size] = np.sqrt(max(own - _forward(factor, size, step), 1e-8 * own))
            for i in range(size):
                factor[i, size] = step[i]
            size += 1

        for i in range(size):
            step[i] = -gradient[active[i]] - penalties[active[i]] * signs[active[i]]
        _forward(factor, size, step)
        length, leaving = 1.0, -1
        for i in range(size - 1, -1, -1):
            value = step[i]
            for j in range(np.uint64(i + 1), np.uint64(size)):
                value -= factor[i, j] * step[j]
            step[i] = value = value / factor[i, i]
            if value * signs[active[i]] < 0 and -solution[active[i]] / value < length:
                length, leaving = -solution[active[i]] / value, i
        for i in range(size):
            change, row = length * step[i], hessian[active[i]]
            solution[active[i]] += change
            for j in range(np.uint64(count)):
                gradient[j] += change * row[j]

        if leaving >= 0:
            solution[active[leaving]] = signs[active[leaving]] = 0.0
            size = waiting = size - 1
            for j in range(leaving, size):
                active[j] = active[j + 1]
                for i in range(j + 2):
                    factor[i, j] = factor[i, j + 1]
            # Givens rotations make the factor triangular again.
            for i in range(leaving, size):
                radius = np.sqrt(factor[i, i] * factor[i, i] + factor[i + 1, i] * factor[i + 1, i])
                cosine, sine = factor[i, i] / radius, factor[i + 1, i] / radius
                for j in range(i, size):
                    upper, lower = factor[i, j], factor[i + 1, j]
                    factor[i, j] = cosine * upper + sine * lower
                    factor[i + 1, j] = cosine * lower - sine * upper
            continue

        best = 0.0
        for feature in range(count):
            excess = abs(gradient[feature]) - penalties[feature] * (1 + 1e-5)
            gain = excess * excess / hessian[feature, feature]
            if signs[feature] == 0 and excess > 0 and gain > best:
                best, active[size] = gain, feature
        if best == 0:
            return
        signs[active[size]] = -1.0 if gradient[active[size]] > 0 else 1.0
        waiting += 1

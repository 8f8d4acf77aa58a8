"""Sentences on whether enough iterations were run."""

import math

from ...settings.evaluation import MAX_ITERATIONS
from ...simulation.convergence import LEAST_ITERATIONS
from ...simulation.results import RunResult
from ..wording import label, series


def settling_sentence(result: RunResult) -> str:
    count, scores = len(result.scores), result.convergences
    if count == 1:
        return "One iteration has no spread, and so no Monte Carlo error can be given."
    if not scores:
        return "Every iteration gave the same scores, so more iterations would change nothing."
    if result.is_exhaustive:
        return f"All {count:,} ways to leave records out were run, so there are no more to try."
    if not result.is_unsettled:
        return f"Every score has settled after {count:,} iterations."
    if count < LEAST_ITERATIONS:
        return f"{count} iterations are too few to tell if the scores have settled; run 100."
    moving = [label(score.column) for score in scores if not score.is_settled]
    return (
        f"After {count:,} iterations, {series(moving)} {'has' if len(moving) == 1 else 'have'} "
        f"not settled; {remedy(max(score.needed for score in scores))}."
    )


def remedy(needed: float) -> str:
    if needed > MAX_ITERATIONS:
        return f"not even the limit of {MAX_ITERATIONS:,} iterations would do"
    return f"about {math.ceil(needed / 10) * 10:,} iterations would do"


def precision_sentence(result: RunResult) -> str:
    precision, tolerance = result.precision, result.inputs.settings.tolerance
    if math.isnan(precision.map_error):
        return ""
    errors = [
        f"{precision.map_error:.2g} of full scale for the mean map, at its worst sampled cell"
    ]
    if math.isfinite(precision.score_error):
        errors.insert(0, f"{precision.score_error:.2g} for {label(precision.score_name)}")
    text = f"The Monte Carlo error is {series(errors)}."
    if not tolerance:
        return text
    if precision.stopped_early:
        return f"{text} That is within the tolerance of {tolerance:g}, so the run stopped early."
    missed = precision.misses(tolerance)
    return f"{text} The tolerance of {tolerance:g} was {'not ' if missed else ''}reached."

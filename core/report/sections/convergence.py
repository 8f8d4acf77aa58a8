"""Whether the mean of each score has settled."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...common.tables import Table
from ...simulation.convergence import LEAST_ITERATIONS, MULTIPLE
from ..wording import heading

# The Monte Carlo error below which a mean counts as settled.
LIMITS = {"auc": 0.01, "boyce": 0.05, "omission": 0.05, "gain": 0.1}
USUAL_LIMIT = 0.03
# These have the data's units, so their limit is a share of their size.
RELATIVE = ("rmse", "log_likelihood", "aic", "aicc")


@dataclass(frozen=True, eq=False)
class Convergence:
    """`means` is the running mean over the `iterations` that have the score."""

    column: str
    iterations: np.ndarray
    means: np.ndarray
    sd: float

    @classmethod
    def of(cls, scores: Table, column: str) -> Convergence | None:
        values = scores.numbers(column)
        places = np.flatnonzero(np.isfinite(values))
        if len(places) < 2:
            return None
        values = values[places]
        means = values.cumsum() / np.arange(1, len(values) + 1)
        return cls(column, places + 1, means, float((values - values[0]).std(ddof=1)))

    @property
    def mean(self) -> float:
        return float(self.means[-1])

    @property
    def errors(self) -> np.ndarray:
        return MULTIPLE * self.sd / np.sqrt(np.arange(1, len(self.means) + 1))

    @property
    def error(self) -> float:
        return float(self.errors[-1])

    @property
    def limit(self) -> float:
        name = self.column.removesuffix("_test").removesuffix("_train")
        size = max(abs(self.mean), self.sd) if name in RELATIVE else 1
        return LIMITS.get(name, USUAL_LIMIT) * size

    @property
    def needed(self) -> int:
        """The iterations after which the error would be within the limit."""
        with_score = (MULTIPLE * self.sd / self.limit) ** 2 if self.sd else 0
        return math.ceil(max(with_score, LEAST_ITERATIONS) * self.iterations[-1] / len(self.means))

    @property
    def is_settled(self) -> bool:
        return len(self.means) >= LEAST_ITERATIONS and self.error <= self.limit

    @property
    def verdict(self) -> str:
        if len(self.means) < LEAST_ITERATIONS:
            return "Too few iterations to tell"
        return "Settled" if self.is_settled else "Not settled"


def convergence_table(scores: Sequence[Convergence]) -> Table:
    return Table.of_rows(
        [
            {
                "score": heading(score.column),
                "mean": score.mean,
                "monte_carlo_error": score.error,
                "limit": score.limit,
                "iterations_needed": score.needed,
                "verdict": score.verdict,
            }
            for score in scores
        ]
    )

"""Which random draw each source of error takes in one iteration."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Draws:
    """In an ordinary run all are the iteration's number. Attribution varies them one at a time.

    `member` is set only there: it picks one method of an ensemble in place of their mean.
    """

    sampling: int
    position: int
    covariates: tuple[int, ...]
    parameters: int
    member: int | None = None

    @classmethod
    def of(cls, iteration: int, covariate_count: int) -> Draws:
        return cls(iteration, iteration, (iteration,) * covariate_count, iteration)

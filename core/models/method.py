"""What the rest of the product needs to know about a method."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..settings.fitting import FitOptions
from .model import Model
from .training import Training


@dataclass(frozen=True)
class Method:
    """`fit` raises `FitError` when the points allow no model.

    `options` names the fields of `FitOptions` that it reads. `members` gives the base methods of
    one that combines others. `is_quick` methods get a jackknife in every run's report.
    `description` is a sentence or two for a paper's methods section. `check` refuses, before any
    long work, options or a number of covariates that the method cannot take.
    """

    name: str
    fit: Callable[[Training, FitOptions, np.random.Generator], Model]
    response_types: tuple[str, ...]
    options: tuple[str, ...]
    has_parameters: bool
    is_quick: bool
    description: Callable[[FitOptions], str]
    members: Callable[[FitOptions], tuple[str, ...]] = lambda options: ()
    needs: str = ""
    check: Callable[[FitOptions, int], None] = lambda options, covariate_count: None

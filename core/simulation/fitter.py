"""Which model an iteration fits: its form, its penalty or prior, and its background."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from ..common.errors import FitError
from ..common.randomness import Purpose, generator
from ..models.model import Model
from ..models.registry import method_named
from ..models.target_group import TARGET_TURNS, fit_to_both, fit_to_target
from ..models.training import Training
from ..settings.fitting import FitOptions
from .draws import Draws
from .resample import Resample

Turn = TypeVar("Turn")


@dataclass(frozen=True)
class Fitter:
    """Fits the method that `options` choose, with draws from one species' `seed`."""

    options: FitOptions
    seed: int

    def whole(self, resample: Resample) -> Model:
        """One model that stands for all iterations: it averages what they would take in turn."""
        method = method_named(self.options.method)

        def fit(training: Training) -> Model:
            return method.fit(_checked(training), self.options, generator(self.seed, Purpose.FIT))

        if resample.targeted is None:
            return fit(resample.training)
        return fit_to_both(fit, resample.training, resample.targeted)

    def drawn(self, resample: Resample, draws: Draws, draws_prior: bool = True) -> Model:
        """The model of a resampled iteration. Without `draws_prior`, its prior is the usual one."""
        method = method_named(self.form(draws))
        fit_once, stream = method.fit, generator(self.seed, Purpose.FIT, draws.sampling)
        if draws_prior and method.fit_drawn:
            fit_once, stream = method.fit_drawn, generator(self.seed, Purpose.PRIOR, draws.prior)

        def fit(training: Training) -> Model:
            return fit_once(_checked(training), self.options, stream)

        if resample.targeted and self._turn(TARGET_TURNS, Purpose.TARGET_GROUP, draws.background):
            return fit_to_target(fit, resample.training, resample.targeted)
        return fit(resample.training)

    def form(self, draws: Draws) -> str:
        """The name of the method that a resampled iteration fits."""
        turns = method_named(self.options.method).turns
        return self._turn(turns, Purpose.FORM, draws.form) if turns else self.options.method

    def _turn(self, turns: Sequence[Turn], purpose: Purpose, draw: int) -> Turn:
        """Each round takes every turn once, in a random order, so the shares are exact."""
        rounds, place = divmod(draw, len(turns))
        return turns[generator(self.seed, purpose, rounds).permutation(len(turns))[place]]


def _checked(training: Training) -> Training:
    if not training.columns:
        raise FitError("No covariate varies among the training points.")
    return training

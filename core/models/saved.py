"""What a model file holds."""

from __future__ import annotations

from dataclasses import dataclass, fields

import numpy as np

from ..settings.fitting import FitOptions
from ..settings.methods import METHODS
from ..settings.response_kinds import RESPONSE_KINDS, ResponseKind
from .domain import Domain
from .history import IMPORT, Event, of_kinds
from .model import Model
from .registry import method_named
from .stored import expect, expect_array, stored
from .training import Training

LEARNED_RULES = ("Max TSS", "10th percentile presence")
PROBES = 200
# The names of settings are public, so they serve as tags. Any that format 1 lacks were added later.
_FIRST_OPTIONS = (
    "method hemi_fit regularization scale feature_classes clamp glm_terms trees esm_methods "
    "ensemble_methods"
)
_LATER_OPTIONS = [f.name for f in fields(FitOptions) if f.name not in _FIRST_OPTIONS.split()]
stored("FitOptions", _FIRST_OPTIONS, added=" ".join(_LATER_OPTIONS))(FitOptions)


@stored(
    "SavedModel",
    "model iterations thresholds options species response_type class_labels values response "
    "weights ranges",
    added="threshold_rule threshold_value has_bias history",
)
@dataclass(frozen=True, eq=False)
class SavedModel:
    """A run's models, and the points that they were fitted to, without their coordinates.

    Attributes:
        model: The fit to all the data.
        iterations: Each iteration's model.
        thresholds: For each of `LEARNED_RULES`, each iteration's lowest prediction that counts as
            habitat. It is empty unless the response is presence.
        options: The method and its settings.
        species: The species' name, if one was chosen.
        response_type: What was observed, such as "Presence only".
        class_labels: The name of each class code, if the response is classes.
        values: The covariates [covariate, point] at the records and then the background, each in
            its raster's units.
        response: What was observed at each point. Background and absences are 0.
        weights: Each point's weight. A background point's holds its cell's area and the effort.
        ranges: Each covariate's (lowest, highest) value in the whole study area.
        threshold_rule: The THRESHOLD_RULE of the run.
        threshold_value: The threshold, if that rule is "Fixed value".
        has_bias: Whether the weights hold the effort of a BIAS raster. Format 1 did not say.
        history: The thinning, tuning, hand edits and locks behind the model. Each has a `text`.
            A file of format 1 tells only of its locks.

    Example:
        The uncertainty at a point is the standard deviation between the iterations.

        >>> saved = load_model("model.hmc")
        >>> each = [model.predict([[52.0, 104.0, 2]]) for model in saved.iterations]
        >>> np.std(each, axis=0, ddof=1).shape
        (1,)
    """

    model: Model
    iterations: tuple[Model, ...]
    thresholds: dict[str, np.ndarray]
    options: FitOptions
    species: str
    response_type: str
    class_labels: dict[int, str]
    values: np.ndarray
    response: np.ndarray
    weights: np.ndarray
    ranges: np.ndarray
    threshold_rule: str = "Max TSS"
    threshold_value: float = 0.5
    has_bias: bool = False
    history: tuple[Event, ...] = ()

    @property
    def domain(self) -> Domain:
        return self.model.domain

    @property
    def kind(self) -> ResponseKind:
        return RESPONSE_KINDS[self.response_type]

    @property
    def has_points(self) -> bool:
        """Whether it holds the points that it was fitted to. A .lambdas file does not."""
        return bool(self.weights.size)

    @property
    def has_spread(self) -> bool:
        """Whether the iterations differ, in their thresholds or in predictions over the ranges."""
        if any(np.ptp(each) for each in self.thresholds.values()):
            return True
        some = self.values[:, :: self.weights.size // PROBES + 1]
        lowest, highest = self.ranges.T
        units = self.domain.encode(np.hstack([some, np.linspace(lowest, highest, PROBES).T]))
        predictions = (model.evaluate(units) for model in self.iterations)
        first = next(predictions)
        return any((each != first).any() for each in predictions)

    @property
    def reference(self) -> np.ndarray:
        """What novelty is measured against: `values`, or else the ranges, with NaN for classes."""
        if self.has_points:
            return self.values
        has_classes = [[codes is not None] for codes in self.domain.classes]
        return np.where(has_classes, np.nan, self.ranges).astype(np.float32)

    @property
    def description(self) -> str:
        """Its method as a noun phrase, to follow "The model was"."""
        if self.has_points:
            return method_named(self.options.method).description(self.options)
        return "Maxent (Phillips et al. 2006, 2017), fitted elsewhere, and applied with clamping."

    def check(self) -> None:
        """Raise ValueError if what was loaded does not hold together."""
        self.domain.check()
        for model in (self.model, *self.iterations):
            model.check()
        # One bank must be able to evaluate them all.
        forms = {(model.predictor.bank.__qualname__, model.scale.name) for model in self.iterations}
        expect(len(forms) == 1, "iterations")
        expect(self.options.method in METHODS, "method")
        if self.kind.has_presences:
            expect(self.threshold_rule in (*LEARNED_RULES, "Fixed value"), "threshold rule")
            for rule in LEARNED_RULES:
                expect_array(self.thresholds[rule], (len(self.iterations),), "thresholds")
        covariates, points = len(self.domain), self.weights.size
        expect_array(self.ranges, (covariates, 2), "ranges")
        expect_array(self.values, (covariates, points), "values")
        expect_array(self.response, (points,), "response")
        expect_array(self.weights, (points,), "weights")
        expect(not points or (self.weights.any() and self.weights.min() >= 0), "weights")
        expect(points or of_kinds(self.history, IMPORT), "weights")

    def training(self) -> Training:
        """The saved points, ready for a refit that keeps the model's locked parts."""
        units = self.domain.encode(self.values)
        return Training.of(
            self.domain, units, self.response, self.weights, self.response_type, self.model
        )

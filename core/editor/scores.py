"""Training scores of edited curves, from the points in the model file alone."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..evaluation.scoring import NAN, log_mean_exp, score
from ..models.hemi.method import HemiCurves
from ..models.model import Model
from ..models.training import Training
from ..settings.data import PRESENCE_ONLY


class Scorer:
    """Rates any curves on one set of points. `start` is the model before it was edited."""

    def __init__(self, start: Model, training: Training) -> None:
        self._start = start
        self._training = training
        self._is_record = training.response > 0
        only_presences = training.response_type == PRESENCE_ONLY
        self._is_available = ~self._is_record if only_presences else np.ones_like(self._is_record)
        self._start_level = self._level(start.link(training.units))
        self.start_scores = self.scores(start)

    def model(self, curves: HemiCurves) -> Model:
        if curves is self._start.predictor:
            return self._start
        if not self._start.scale.kind.sums_to_one:
            return self._start.with_predictor(curves, self._training)
        # The start sums to 1 over the study area, and so do curves with its mean there.
        rise = (
            self._level(curves.link(self._start.domain, self._training.units)) - self._start_level
        )
        scale = replace(self._start.scale, shift=self._start.scale.shift - rise)
        return replace(self._start, predictor=curves, scale=scale)

    def scores(self, model: Model) -> dict[str, float]:
        """As in a run's table, but `aic` lacks a constant that depends on the study area's size."""
        training, weights = self._training, self._training.weights
        links = model.link(training.units)
        scored = score(training.response_type, model.scale.apply(links), training.response, weights)
        counts = weights[self._is_record]
        at_records = float(np.average(links[self._is_record], weights=counts))
        expected = log_mean_exp(links[self._is_available], weights[self._is_available])
        return {
            **{name: scored.values.get(name, NAN) for name in ("auc", "tss", "boyce")},
            "gain": at_records - expected,
            "aic": -2 * float(counts.sum()) * (at_records - self._level(links)),
        }

    def thresholds(self, model: Model) -> dict[str, np.ndarray]:
        training = self._training
        predicted = model.evaluate(training.units)
        ranking = score(
            training.response_type, predicted, training.response, training.weights
        ).ranking
        return {rule: np.array([t]) for rule, t in ranking.thresholds().items()} if ranking else {}

    def _level(self, links: np.ndarray) -> float:
        return log_mean_exp(links[self._is_available])


def thinned(training: Training, most: int) -> Training:
    """At most that many records and that many other points, with the same total weights."""
    weights = np.zeros(len(training.weights))
    for kind in (training.response > 0, training.response == 0):
        points = np.flatnonzero(kind)
        # Not at even steps, which could fall in line with the grid's columns.
        kept = np.random.default_rng(0).permutation(points)[:most]
        share = training.weights[kept].sum() / training.weights[points].sum()
        weights[kept] = training.weights[kept] / share
    return Training.of(
        training.domain, training.units, training.response, weights, training.response_type
    )

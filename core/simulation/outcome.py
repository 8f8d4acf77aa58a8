"""One iteration: resample, disturb, fit and score."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..evaluation.scoring import (
    NAN,
    Scored,
    density_likelihood,
    gain,
    information_criteria,
    response_likelihood,
    score,
    threshold_scores,
)
from ..models.ensembles.blend import Blend
from ..models.model import Model
from ..models.out_of_bag import out_of_bag
from .draws import Draws
from .experiment import Experiment
from .noise.positions import Moved
from .resample import Resample


@dataclass(frozen=True, eq=False)
class MemberOutcome:
    """One member of an ensemble in one iteration."""

    weight: float
    scores: dict[str, float]
    at_test: np.ndarray


@dataclass(frozen=True, eq=False)
class Outcome:
    """What one iteration gives.

    `row` is its row of the table of scores. `at_test` holds the predictions at the held-out points
    `test`, and `at_probe` those at the points where the Monte Carlo error of the map is measured.
    """

    model: Model
    row: dict[str, float]
    thresholds: dict[str, float]
    roc: np.ndarray | None
    test: np.ndarray
    at_test: np.ndarray
    at_probe: np.ndarray
    members: dict[str, MemberOutcome]


def run_iteration(experiment: Experiment, item: tuple[Draws, Moved | None]) -> Outcome:
    """Resample, disturb, fit and score, for one iteration's draws and moved records."""
    draws, moved = item
    resample = experiment.resample(draws, moved)
    model = experiment.model(draws, resample)
    links = model.link(resample.units)
    predicted = model.scale.apply(links)
    train, test = np.flatnonzero(resample.weights), resample.test
    at_train = predicted[train]
    trained = _score(experiment, at_train, train, resample.weights)
    tested = _score(experiment, predicted[test], test, experiment.weights)

    fair = out_of_bag(model, resample.training, at_train)
    learned = trained if fair is at_train else _score(experiment, fair, train, resample.weights)
    thresholds = learned.ranking.thresholds() if learned.ranking else {}
    settings = experiment.settings
    threshold = thresholds.get(settings.threshold_rule, settings.threshold_value)
    log_density = experiment.log_density(model, links)
    is_habitat = predicted >= np.float32(threshold)
    sides = (trained, train, resample.weights), (tested, test, experiment.weights)
    for scored, points, weights in sides:
        if scored.ranking:
            seen = experiment.response[points], weights[points]
            scored.values["gain"] = gain(experiment.response_type, log_density[points], *seen)
            scored.values.update(threshold_scores(is_habitat[points], *seen))

    row: dict[str, float] = {
        "n_train": round(resample.weights[experiment.is_record].sum()),
        "n_test": int(experiment.is_record[test].sum()),
    }
    for name in experiment.kind.scores:
        row[f"{name}_train"] = trained.values.get(name, NAN)
        row[f"{name}_test"] = tested.values.get(name, NAN)
    row |= likelihood_scores(experiment, resample, model, links)
    if trained.ranking:
        row["threshold"] = threshold
    if moved is not None:
        row["points_not_moved"] = moved.stuck

    ranking = tested.ranking if len(test) else trained.ranking
    probe = predicted[experiment.record_count : experiment.split_count]
    return Outcome(
        model,
        row,
        thresholds,
        ranking.roc() if ranking else None,
        test,
        predicted[test],
        probe if len(probe) else predicted,
        _members(experiment, resample, model, test if len(test) else train),
    )


def likelihood_scores(
    experiment: Experiment, resample: Resample, model: Model, links: np.ndarray | None = None
) -> dict[str, float]:
    """The log-likelihood of the training points, and the criteria that follow from it.

    Only those of `experiment.all_data()` can compare models: repeated records reward overfitting.
    """
    links = model.link(resample.units) if links is None else links
    kind, weights, k = experiment.kind, resample.weights, model.predictor.parameter_count
    scale = model.scale.kind
    if kind.has_background or (scale.is_of_density and not scale.is_probability):
        log_density = experiment.log_density(model, links)
        counts = weights[experiment.is_record]
        at_records, total = log_density[experiment.is_record], experiment.log_total(log_density)
        likelihood, n = density_likelihood(at_records, counts, total), counts.sum()
    else:
        train = weights > 0
        parts = model.scale.apply(links)[train], experiment.response[train], weights[train]
        likelihood, n = response_likelihood(experiment.response_type, *parts), weights.sum()
    criteria = information_criteria(likelihood, k, float(n))
    return {"log_likelihood": likelihood, "parameters": NAN if k is None else k, **criteria}


def _score(
    experiment: Experiment, predicted: np.ndarray, points: np.ndarray, weights: np.ndarray
) -> Scored:
    return score(experiment.response_type, predicted, experiment.response[points], weights[points])


def _members(
    experiment: Experiment, resample: Resample, model: Model, points: np.ndarray
) -> dict[str, MemberOutcome]:
    blend = model.predictor
    if not isinstance(blend, Blend):
        return {}
    parts = list(zip(blend.labels, blend.weights, blend.members, strict=True))
    if experiment.settings.esm_pair_scores:
        parts += [
            (f"{method}: {label}", share * weight, pair)
            for method, share, member in parts
            if isinstance(pairs := member.predictor, Blend)
            for label, weight, pair in zip(pairs.labels, pairs.weights, pairs.members, strict=True)
        ]
    units = resample.units.take(points, axis=1)
    weights = experiment.weights if len(resample.test) else resample.weights
    members = {}
    for label, weight, member in parts:
        predicted = member.evaluate(units)
        scores = _score(experiment, predicted, points, weights).values
        members[label] = MemberOutcome(float(weight), scores, predicted[: len(resample.test)])
    return members

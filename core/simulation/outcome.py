"""One iteration: resample, disturb, fit and score."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..evaluation.scoring import NAN, information_criteria
from ..models.ensembles.blend import Blend
from ..models.model import Model
from ..models.out_of_bag import out_of_bag
from .draws import Draws
from .experiment import Experiment
from .noise.positions import Moved
from .resample import Resample

Members = dict[str, tuple[dict[str, float], np.ndarray]]


@dataclass(frozen=True, eq=False)
class Outcome:
    """What one iteration gives.

    `row` is its row of the table of scores. `at_test` holds the predictions at the held-out points
    `test`, and `at_probe` those at the points where the Monte Carlo error of the map is measured.
    `members` has, for each member of an ensemble, its weight and scores, and its own `at_test`.
    """

    model: Model
    row: dict[str, float]
    thresholds: dict[str, float]
    roc: np.ndarray | None
    test: np.ndarray
    at_test: np.ndarray
    at_probe: np.ndarray
    members: Members


def run_iteration(experiment: Experiment, item: tuple[Draws, Moved | None]) -> Outcome:
    """Resample, disturb, fit and score, for one iteration's draws and moved records."""
    draws, moved = item
    resample = experiment.resample(draws, moved)
    model = experiment.model(draws, resample)
    links = model.link(resample.units)
    predicted = model.scale.apply(links)
    train, test = resample.train, resample.test
    at_train, at_test = predicted[train.points], predicted[test.points]
    trained, tested = train.score(at_train), test.score(at_test)

    fair = out_of_bag(model, resample.training, at_train)
    learned = trained if fair is at_train else train.score(fair)
    thresholds = learned.ranking.thresholds() if learned.ranking else {}
    settings = experiment.settings
    threshold = thresholds.get(settings.threshold_rule, settings.threshold_value)
    log_density = experiment.log_density(model, links)
    is_habitat = predicted >= np.float32(threshold)
    for scored, side in (trained, train), (tested, test):
        if scored.ranking:
            scored.values["gain"] = side.gain(log_density[side.points])
            scored.values.update(side.threshold_scores(is_habitat[side.points]))

    row: dict[str, float] = {
        "n_train": round(train.weights[experiment.is_record[train.points]].sum()),
        "n_test": int(experiment.is_record[test.points].sum()),
    }
    for name in experiment.kind.scores:
        row[f"{name}_train"] = trained.values.get(name, NAN)
        row[f"{name}_test"] = tested.values.get(name, NAN)
    row |= likelihood_scores(experiment, resample, model, links)
    if trained.ranking:
        row["threshold"] = threshold
    if moved is not None:
        row["points_not_moved"] = moved.stuck

    ranking = (tested if test else trained).ranking
    roc = ranking.roc() if ranking else None
    at_probe = predicted[experiment.probe]
    members = _members(model, resample, settings.esm_pair_scores)
    return Outcome(model, row, thresholds, roc, test.points, at_test, at_probe, members)


def likelihood_scores(
    experiment: Experiment, resample: Resample, model: Model, links: np.ndarray | None = None
) -> dict[str, float]:
    """The log-likelihood of the training points, and the criteria that follow from it.

    Only those of `experiment.all_data()` can compare models: repeated records reward overfitting.
    """
    links = model.link(resample.units) if links is None else links
    train, scale, k = resample.train, model.scale.kind, model.predictor.parameter_count
    if experiment.kind.has_background or (scale.is_of_density and not scale.is_probability):
        log_density = experiment.log_density(model, links)
        total = experiment.log_total(log_density)
        likelihood = train.density_likelihood(log_density[train.points], total)
        n = train.weights[train.observed > 0].sum()
    else:
        likelihood = train.response_likelihood(model.scale.apply(links)[train.points])
        n = train.weights.sum()
    k = NAN if k is None else k
    criteria = information_criteria(likelihood, k, float(n))
    return {"log_likelihood": likelihood, "parameters": k, **criteria}


def _members(model: Model, resample: Resample, with_pairs: bool) -> Members:
    blend = model.predictor
    if not isinstance(blend, Blend):
        return {}
    parts = list(zip(blend.labels, blend.weights, blend.members, strict=True))
    if with_pairs:
        parts += [
            (f"{method}: {label}", share * weight, pair)
            for method, share, member in parts
            if isinstance(pairs := member.predictor, Blend)
            for label, weight, pair in zip(pairs.labels, pairs.weights, pairs.members, strict=True)
        ]
    side = resample.test or resample.train
    units = resample.units.take(side.points, axis=1)
    members = {}
    for label, weight, member in parts:
        predicted = member.evaluate(units)
        scores = {"weight": float(weight), **side.score(predicted).values}
        members[label] = scores, predicted[: len(resample.test)]
    return members

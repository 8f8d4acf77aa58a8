"""A run's design in words: what varied between iterations, and what that spread can show."""

from __future__ import annotations

import math

from ...common.wording import counted
from ...data.study import Study
from ...evaluation.scoring import has_presences
from ...models.registry import methods_used
from ...settings.data import CONTINUOUS, COUNTS, PRESENCE_ABSENCE, PRESENCE_ONLY
from ...settings.fitting import FitOptions
from ...settings.methods import METHOD_NAMES
from ...simulation.results import Inputs, RunResult
from ..wording import percent, series

BANDS = "Bands and intervals show the spread between iterations."
LEFT_OUT = "They leave out a wrong model, missing covariates and bias in where people looked."
ERRORS = {
    PRESENCE_ONLY: "binomial, with the background weighing as much as the records",
    PRESENCE_ABSENCE: "binomial",
    COUNTS: "Poisson",
    CONTINUOUS: "Gaussian",
}


def page_title(kind: str, species: str) -> str:
    return f"{kind}: {species}" if species else kind


def subtitle(inputs: Inputs, *parts: str) -> str:
    covariates = counted(len(inputs.study.landscape.covariates), "covariate")
    settings = inputs.settings
    return " · ".join((records(inputs.study), covariates, *parts, f"seed {settings.seed}"))


def records(study: Study) -> str:
    count = len(study.occurrences)
    if study.response_type != PRESENCE_ABSENCE:
        return counted(count, "occurrence" if study.response_type == PRESENCE_ONLY else "site")
    found = presences(study)
    return f"{counted(found, 'presence')} and {counted(count - found, 'absence')}"


def presences(study: Study) -> int:
    """Or all the sites, where the response knows no absence."""
    response = study.occurrences.response
    return int((response > 0).sum()) if has_presences(study.response_type) else len(response)


def background(study: Study) -> str:
    rule = study.background_rule
    return f"The background was {rule[0].lower()}{rule[1:]}" if len(study.background) else ""


def method(description: str, options: FitOptions, response_type: str) -> str:
    """A method's description, which is a noun phrase, as a sentence."""
    first, _, rest = description.partition(" ")
    is_name = first in METHOD_NAMES
    text = f"The model was {first if is_name else first.lower()} {rest}"
    if {"GLM", "GAM"} & {each.name for each in methods_used(options)}:
        text += f" The regression's errors were {ERRORS[response_type]}."
    return text


def resampling(inputs: Inputs) -> str:
    """Sentences in the past tense, on which points trained and which tested."""
    s = inputs.settings
    folds = f"{s.folds} folds, drawn anew after each full round"
    training, test = {
        "Bootstrap": (
            "Each iteration was trained on a bootstrap sample of the records",
            "the records not drawn",
        ),
        "Random split": (
            f"Each iteration was trained on a random {s.percent_training:g}% of the records",
            "the rest" if s.percent_training < 100 else "",
        ),
        "K-fold": (f"Each iteration was trained on all but one of {folds}", "that fold"),
        "Spatial blocks": (
            f"Map blocks were dealt into {folds}; each iteration was trained on all but one",
            "the blocks of that fold",
        ),
        "Leave-p-out": (
            f"Each iteration was trained on all but {s.leave_out:,} of the records",
            "what was left out",
        ),
        "None": ("The model was trained on all the records", ""),
    }[inputs.settings.validation]
    if (points := inputs.study.validation) is not None:
        test = f"a separate set of {counted(len(points), 'point')}"
    if not s.fit_model:
        return (
            f"A saved model was used without refitting{f', and tested on {test}' if test else ''}."
        )
    return f"{training}, and tested on {test}." if test else f"{training}; none was held out."


def training_share(inputs: Inputs) -> float:
    """The share of the records that an iteration trains on."""
    settings = inputs.settings
    return {
        "Bootstrap": 1 - 1 / math.e,
        "Random split": settings.percent_training / 100,
        "Leave-p-out": 1 - settings.leave_out / presences(inputs.study),
        "None": 1.0,
    }.get(settings.validation, 1 - 1 / settings.folds)


def sampling_caveat(inputs: Inputs) -> str:
    """Why the spread is not the sampling error of the full data; empty where it estimates that."""
    name, settings = inputs.settings.validation, inputs.settings
    if name == "None" or not settings.fit_model:
        return (
            "The model was not refitted to resampled records, so the spread holds no sampling "
            "error, which is often the largest part."
        )
    if name == "Bootstrap":
        return ""
    share = training_share(inputs)
    # Halves of the data differ by about the sampling error of the whole.
    if share == 0.5:
        return ""
    return (
        f"With {name}, each iteration trains on about {percent(100 * share)} of the same records, "
        f"so the spread of the maps and curves {'under' if share > 0.5 else 'over'}states the "
        "sampling error. Bootstrap estimates it."
    )


def sources_of_spread(inputs: Inputs) -> str:
    noisy = [name for name, noise in inputs.covariate_noise.items() if noise]
    sources = {
        "which records were used": inputs.settings.validation != "None"
        and inputs.settings.fit_model,
        "the records' positions": inputs.occurrence_noise,
        f"the values of {counted(len(noisy), 'covariate')}": noisy,
        "the model's parameters": inputs.parameter_noise,
    }
    return series([source for source, is_on in sources.items() if is_on])


def has_spread(result: RunResult) -> bool:
    return len(result.scores) > 1 and result.maps.highest["UNCERTAINTY"] > 0


def is_exhaustive(result: RunResult) -> bool:
    """Whether Leave-p-out ran out of combinations, so that no more iterations can be had."""
    ended_early = len(result.scores) < result.inputs.settings.iterations
    leaves_out = result.inputs.settings.validation == "Leave-p-out"
    return leaves_out and ended_early and not result.precision.stopped_early


def headline(result: RunResult, score: str) -> str:
    """The column that speaks for a score: the held-out one if there is any."""
    return f"{score}_{'test' if result.is_held_out else 'train'}"

"""The few plain sentences with which a run's page opens."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ...common.progress import Note
from ...common.wording import counted
from ...data.occurrences import ledger as reasons
from ...models.registry import methods_used
from ...simulation.convergence import iterations_needed
from ...simulation.results import STRONG_CORRELATION, RunInputs, RunResult, Sensitivity
from ..wording import label, number, percent, series
from . import design, intervals
from .covariates import strong_pairs
from .maps import Quantity, habitat_sentence, uncertainty_sentence
from .scores import precision_sentence, remedy, score_text, settling_sentence

# score: (its value by chance, below which it is weak, the excess in training that is overfitting)
BENCHMARKS = {
    "auc": (0.5, 0.7, 0.1),
    "explained_deviance": (0.0, 0.1, 0.2),
    "kappa": (0.0, 0.4, 0.2),
}
FEW_RECORDS = 30
WORRYING_LOSS = 0.2
WORRYING_MAP_ERROR = 0.15
MOST_WARNINGS = 3


def findings(result: RunResult, quantity: Quantity) -> list[str]:
    varies = result.maps.has_spread
    sentences = [
        _sensitivity(result.sensitivity) if result.sensitivity else "",
        _skill(result),
        leading_covariates(result),
    ]
    if result.habitat:
        sentences.append(habitat_sentence(result.habitat, result.study.landscape.area_km2, varies))
    if varies:
        doubts = intervals.included(result.inputs)
        sentences.append(f"{doubts} {uncertainty_sentence(result.maps, quantity)}".strip())
        settled = "" if result.is_unsettled else settling_sentence(result)
        sentences.append(f"{settled} {precision_sentence(result)}".strip())
    return [sentence for sentence in sentences if sentence]


def worries(result: RunResult) -> list[str]:
    sentences = _score_worries(result)
    if result.is_unsettled:
        sentences.append(settling_sentence(result))
    elif (error := result.precision.map_error) > WORRYING_MAP_ERROR and not result.is_exhaustive:
        needed = iterations_needed(error, len(result.scores), WORRYING_MAP_ERROR)
        sentences.append(
            f"The mean map could still move by {error:.2g} of full scale in places. To bring that "
            f"to {WORRYING_MAP_ERROR}, {remedy(needed)}."
        )
    sentences += data_worries(result.inputs)
    if result.maps.has_spread:
        sentences += [
            design.sampling_caveat(result.inputs),
            intervals.left_out(result.inputs, len(result.scores)),
        ]
    else:
        cause = (
            "One model has no spread" if len(result.scores) == 1 else "All iterations are the same"
        )
        sentences.append(
            f"{cause}, so the uncertainty of 0 says nothing of how far to trust the map. "
            "A Monte Carlo run with Block bootstrap does."
        )
    return [sentence for sentence in sentences if sentence]


def data_worries(inputs: RunInputs) -> list[str]:
    study, sentences = inputs.study, []
    if inputs.presence_count < FEW_RECORDS:
        sentences.append(
            f"With only {design.records(inputs)}, every result is rough, even the uncertainty."
        )
    dropped = study.ledger.dropped
    lost = sum(
        dropped.get(why, 0) for why in (reasons.INVALID, reasons.OUTSIDE, reasons.ON_NO_DATA)
    )
    if lost > WORRYING_LOSS * (lost + study.ledger.used):
        sentences.append(
            f"{lost:,} of the {study.ledger.read:,} records were invalid, outside the study area "
            "or on no-data. Check that this was meant."
        )
    if pairs := strong_pairs(inputs):
        sentences.append(
            f"The effects of correlated covariates are hard to tell apart, and the correlation "
            f"reaches {STRONG_CORRELATION} in {counted(len(pairs), 'pair')}, led by {pairs[0]}."
        )
    if advice := intervals.target_group_advice(inputs):
        sentences.append(advice)
    return sentences + warning_sentences(inputs.notes)


def warning_sentences(notes: Sequence[Note]) -> list[str]:
    texts = list(dict.fromkeys(note.text for note in notes if note.is_warning))
    if len(texts) <= MOST_WARNINGS:
        return texts
    return [
        *texts[: MOST_WARNINGS - 1],
        f"The notes hold {len(texts) - MOST_WARNINGS + 1} more warnings.",
    ]


def leading_covariates(result: RunResult) -> str:
    table = result.importance
    pairs = zip(table.columns["covariate"], table.numbers("importance_percent"), strict=True)
    leaders = [f"{name} ({percent(share)})" for name, share in pairs if share >= 1][:3]
    if len(table) == 1 or not leaders:
        return ""
    return f"By permutation importance, the model relies most on {series(leaders)}."


def _skill(result: RunResult) -> str:
    main = result.score_names[0]
    column = result.headline(main)
    if not (value := score_text(result, column)):
        return ""
    text = f"The {label(column)} is {value}"
    if main in BENCHMARKS:
        text += f", where {BENCHMARKS[main][0]:g} is no better than chance"
    if result.pooled is not None and math.isfinite(pooled := result.pooled.numbers(main)[0]):
        return f"{text}. Pooled over the iterations, it is {number(pooled)}."
    return f"{text}."


def _sensitivity(sensitivity: Sensitivity) -> str:
    levels = sensitivity.levels
    asked = int(abs(levels.numbers("multiple") - 1).argmin())
    scores, change = levels.numbers("score"), number(levels.numbers("map_change")[asked])
    return (
        f"The parameter noise takes the {label(sensitivity.score)} from {number(scores[0])} to "
        f"{number(scores[asked])}, and moves the map by {change} on average. "
        f"The map is most sensitive to {sensitivity.ranking.columns['covariate'][0]}."
    )


def _score_worries(result: RunResult) -> list[str]:
    sentences = []
    if not result.is_held_out:
        sentences.append(
            "Nothing was held out, so every score is a training score, which flatters the model."
        )
    elif not result.inputs.settings.fit_model:
        sentences.append(
            "The model was fitted earlier. If these records trained it, no score is truly held out."
        )
    name = next(name for name in result.score_names if name in BENCHMARKS)
    chance, weak, excess = BENCHMARKS[name]
    column = result.headline(name)
    if (score := result.spread(column)) is None:
        return [*sentences, f"No iteration has a {label(column)}: too few points were tested."]
    mean = f"a {label(column)} of {number(float(score.mean))}"
    if score.mean <= chance:
        sentences.append(f"With {mean}, the model is no better than chance. Do not use the map.")
    elif score.mean < weak:
        sentences.append(f"With {mean}, the model is weak. Treat the map with caution.")
    elif score.lower <= chance and not result.inputs.scheme.tests_few:
        sentences.append(f"By {label(column)}, some iterations do no better than chance.")
    trained = result.spread(f"{name}_train")
    memorises = any(method.memorises for method in methods_used(result.inputs.settings))
    if trained and trained.mean - score.mean > excess and not memorises:
        sentences.append(
            f"The model overfits: its {label(name)} is {number(float(trained.mean))} in training "
            f"but {number(float(score.mean))} on held-out points."
        )
    if result.inputs.response.has_background:
        gain = result.spread(result.headline("gain"))
        if gain and gain.mean < 0:
            sentences.append(
                f"The gain is {number(float(gain.mean))}, worse than a flat map's: the model all "
                "but rules out some places where the species was seen."
            )
    return sentences

"""The few plain sentences with which a run's page opens."""

from __future__ import annotations

import math

from ...simulation.analyses.sensitivity import Sensitivity
from ...simulation.run_result import RunResult
from ..wording import label, number, percent, series
from . import intervals
from .maps import Quantity, habitat_sentence, uncertainty_sentence
from .novelty import novelty_sentence
from .scores import score_text, threshold_skill
from .settling import precision_sentence, settling_sentence
from .worries import BENCHMARKS


def findings(result: RunResult, quantity: Quantity) -> list[str]:
    varies = result.maps.has_spread
    sentences = [
        _sensitivity(result.sensitivity) if result.sensitivity else "",
        _skill(result),
        threshold_skill(result),
        leading_covariates(result),
    ]
    if result.habitat:
        sentences.append(habitat_sentence(result.habitat, result.study.landscape.area_km2, varies))
    if result.novelty:
        sentences.append(novelty_sentence(result.novelty))
    if varies:
        doubts = intervals.included(result.inputs)
        size = uncertainty_sentence(result.maps, quantity, result.study.landscape.stack.SITE)
        sentences.append(f"{doubts} {size}".strip())
        settled = "" if result.is_unsettled else settling_sentence(result)
        sentences.append(f"{settled} {precision_sentence(result)}".strip())
    if not result.study.landscape.has_maps:
        sentences.append(
            "No maps were made, since the covariates came from tables. The algorithms project and "
            "predict apply the saved model elsewhere."
        )
    return sentences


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
    value = score_text(result, column)
    if math.isnan(result.leading_score(main)):
        return ""
    chance = (
        f", where {BENCHMARKS[main][0]:g} is no better than chance" if main in BENCHMARKS else ""
    )
    if result.inputs.response.has_classes:
        chance = f", where always naming the commonest class gives {number(result.commonest_share)}"
    pooled = result.pooled_score(main)
    if result.reads_pooled:
        text = f"Pooled over the iterations, the {label(column)} is {number(pooled)}{chance}."
        return f"{text} The mean of the single iterations is {value}." if value else text
    text = f"The {label(column)} is {value}{chance}."
    if math.isnan(pooled):
        return text
    return f"{text} Pooled over the iterations, it is {number(pooled)}."


def _sensitivity(sensitivity: Sensitivity) -> str:
    levels = sensitivity.levels
    asked = int(abs(levels.numbers("multiple") - 1).argmin())
    scores, change = levels.numbers("score"), number(levels.numbers("map_change")[asked])
    return (
        f"The parameter noise takes the {label(sensitivity.score)} from {number(scores[0])} to "
        f"{number(scores[asked])}, and moves the prediction by {change} on average. "
        f"It is most sensitive to {sensitivity.ranking.columns['covariate'][0]}."
    )

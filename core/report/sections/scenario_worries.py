"""What to worry about in the results of a folder of climates."""

from __future__ import annotations

from ...common.wording import counted
from ...simulation.scenario_tables import ScenariosResult, answers
from ..wording import percent, series
from .history import history_worries
from .worries import NOTABLE_NOVELTY

FEW_CLIMATE_MODELS = 5


def scenario_worries(result: ScenariosResult) -> list[str]:
    """The worries that are particular to this run."""
    sentences = [
        f"{name}: {sentence}" if result.settings.batch_folder else sentence
        for name, history in result.histories.items()
        for sentence in history_worries(history)
    ]
    if result.is_one_fit:
        sentences.append("The model has no spread, so no interval holds the doubt about it.")
    rows = answers(result.richness or result.table)
    novel: dict[str, float] = {}
    for row in sorted(rows, key=lambda row: -row["novel_percent"]):
        if row["novel_percent"] >= NOTABLE_NOVELTY:
            novel.setdefault(row["scenario"], row["novel_percent"])
    if novel:
        where = series(
            [f"{name} ({percent(share)} of the area)" for name, share in novel.items()], 4
        )
        sentences.append(
            f"The model extrapolates in {where}. Its prediction there is a guess, however narrow "
            "the interval."
        )
    if (fewest := min(row["climates"] for row in rows)) < FEW_CLIMATE_MODELS:
        sentences.append(
            f"Some figures rest on only {counted(fewest, 'climate model')}, so their intervals "
            f"leave out {'much of ' * (fewest > 1)}the doubt about the climate."
        )
    return sentences

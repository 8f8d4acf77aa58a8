"""Which summary maps a job paints, and at what thresholds."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from ..common.errors import require
from ..common.progress import Progress
from ..evaluation.scoring import has_presences
from ..models.saved import SavedModel
from ..settings.outputs import DECISION_MAPS, MAIN_MAPS
from ..settings.run import RunSettings
from ..simulation.maps.summaries import HABITAT_LEGEND


def check_threshold(settings: RunSettings, scale: str, response_type: str) -> None:
    top, value = 100 if scale == "Cumulative" else 1, settings.threshold_value
    if settings.threshold_rule == "Fixed value" and has_presences(response_type):
        require(
            0 <= value <= top, f"THRESHOLD_VALUE is {value:g}, but this map runs from 0 to {top}."
        )


def thresholds_of(saved: SavedModel, settings: RunSettings) -> np.ndarray | None:
    """Each iteration's threshold, or None where the response knows no habitat."""
    if settings.threshold_rule == "Fixed value" and not saved.class_labels:
        return np.full(len(saved.iterations), settings.threshold_value)
    return saved.thresholds[settings.threshold_rule] if has_presences(saved.response_type) else None


def summary_paths(
    paths: dict[str, Path], has_habitat: bool, progress: Progress
) -> dict[str, Path | None]:
    """The maps to write, and those that only the report shows."""
    chosen: dict[str, Path | None] = {output.name: None for output in MAIN_MAPS}
    chosen |= {"HABITAT": None} if has_habitat else {}
    for name in (output.name for output in (*MAIN_MAPS, *DECISION_MAPS)):
        if name in paths and name in ("AGREEMENT", "HABITAT") and not has_habitat:
            progress.warn(f"{name} is not made: this response has no threshold for habitat.")
        elif name in paths:
            chosen[name] = paths[name]
    return chosen


def legends_of(saved: SavedModel) -> dict[str, dict[int, str]]:
    of_classes = ("MEAN", "MINIMUM", "MAXIMUM", "LOWER", "UPPER") if saved.class_labels else ()
    return {"HABITAT": HABITAT_LEGEND, **dict.fromkeys(of_classes, saved.class_labels)}

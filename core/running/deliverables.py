"""Which files each job makes, and what it hands back."""

from dataclasses import dataclass, field
from typing import Any

FILE_NAMES = {
    "MEAN": "mean.tif",
    "UNCERTAINTY": "uncertainty.tif",
    "MINIMUM": "minimum.tif",
    "MAXIMUM": "maximum.tif",
    "LOWER": "lower.tif",
    "UPPER": "upper.tif",
    "AGREEMENT": "agreement.tif",
    "HABITAT": "habitat.tif",
    "MESS": "mess.tif",
    "CHANGE": "change.tif",
    "LEADING_SOURCE": "leading_source.tif",
    "SHARES": "shares.tif",
    "RICHNESS": "richness.tif",
    "RICHNESS_UNCERTAINTY": "richness_uncertainty.tif",
    "REPORT": "report.html",
    "OUTPUT_MODEL": "model.hmc",
    "TABLE": "table.csv",
}
MAIN_MAPS = ("MEAN", "UNCERTAINTY", "MINIMUM", "MAXIMUM")
DECISION_MAPS = ("LOWER", "UPPER", "AGREEMENT", "HABITAT")

DEFAULT_OUTPUTS = {
    "montecarlo": (*MAIN_MAPS, "REPORT", "OUTPUT_MODEL"),
    "fit": (*MAIN_MAPS, "REPORT", "OUTPUT_MODEL"),
    "sensitivity": (*MAIN_MAPS, "REPORT", "OUTPUT_MODEL", "TABLE"),
    "jackknife": ("TABLE", "REPORT"),
    "project": (*MAIN_MAPS, "MESS", "CHANGE", "REPORT"),
    "attribution": (*MAIN_MAPS, "LEADING_SOURCE", "SHARES", "TABLE", "REPORT"),
    "batch": ("RICHNESS", "RICHNESS_UNCERTAINTY", "TABLE", "REPORT"),
}
OPTIONAL_OUTPUTS = {"montecarlo": DECISION_MAPS, "project": DECISION_MAPS, "batch": DECISION_MAPS}


@dataclass(frozen=True)
class JobResult:
    """`files` and `numbers` go by output name. `result` is the job's own record of its findings.

    `legends` names the codes of each raster that holds classes, by output name.
    """

    files: dict[str, str]
    numbers: dict[str, float | None]
    result: Any = None
    legends: dict[str, dict[int, str]] = field(default_factory=dict)

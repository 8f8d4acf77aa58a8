"""Correlations between covariates."""

from dataclasses import replace
from typing import Any

from qgis.core import QgsProcessingOutputString

from ..core.common.progress import Progress
from .base import Finished, HabitatAlgorithm
from .call import Call
from .outputs import FILES, OUTPUT_FOLDER, Value
from .parameters import data, run
from .parameters.kinds import Names, Number

SUGGESTED = Value(
    "SUGGESTED", "Suggested covariates, with commas between", QgsProcessingOutputString
)


class ScreenCovariates(HabitatAlgorithm):
    """Finds covariates that repeat each other, and suggests a set that does not.

    The report plots their correlations over the study area, and gives each one's variance
    inflation factor (VIF). The suggestion knows nothing of the species, so name any covariate that
    matters to it as one to keep.
    """

    key = "screencovariates"
    title = "Screen covariates"
    section = "Preparation"
    inputs = (
        data.COVARIATES,
        data.CATEGORICAL,
        data.STUDY_AREA,
        Number(
            "MAX_CORRELATION",
            "Largest correlation",
            "Of two covariates more strongly correlated than this, only one is suggested.",
            default=0.7,
            highest=1,
        ),
        Number(
            "MAX_VIF",
            "Largest variance inflation factor",
            "A covariate that the others together predict this well is not suggested.",
            default=10.0,
            lowest=1,
        ),
        Names(
            "ALWAYS_KEEP",
            "Covariates to keep (names, with commas between)",
            "These are suggested whatever their correlations.",
            default=(),
        ),
        data.TARGET_GRID,
        data.BACKGROUND_SIZE,
        data.SEED,
        run.THREADS,
        run.OPEN_REPORT,
    )
    outputs = (
        OUTPUT_FOLDER,
        FILES["REPORT"],
        replace(FILES["TABLE"], help="Each covariate's VIF, and whether it is suggested."),
        replace(FILES["TABLE"], name="CORRELATIONS", label="Correlations", help="Their matrix."),
    )
    values = (SUGGESTED, Value("COVARIATES_SUGGESTED", "Number of suggested covariates"))

    def work(self, inputs: dict[str, Any], paths: dict[str, Any], call: Call) -> Finished:
        from ..core.jobs.screencovariates.work import ScreenSettings, screen_covariates

        folder = paths.pop(OUTPUT_FOLDER.name)
        settings = ScreenSettings(**inputs, output_folder=folder, outputs=paths)
        job = screen_covariates(settings, Progress(call))
        names = {SUGGESTED.name: ",".join(job.result.suggested), OUTPUT_FOLDER.name: folder}
        return Finished({**job.files, **job.numbers, **names})

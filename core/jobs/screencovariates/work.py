"""Screens covariates for repetition: correlations, variance inflation and a suggested set."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ...common.errors import require, require_between
from ...common.progress import Progress
from ...common.wording import listed
from ...common.workers import thread_workers
from ...data.collinearity.correlation import correlation_matrix, variance_inflation
from ...data.collinearity.screening import Screening, drop_repetition
from ...data.landscape import survey_landscape
from ...data.rasters.covariates import matched_name
from ...data.rasters.files import raster_environment
from ...data.study import Landscape
from ...publishing.staging import Staging
from ...running.deliverables import JobResult
from ...settings.data import DataSettings

FILES = {
    "TABLE": "screening.csv",
    "CORRELATIONS": "correlations.csv",
    "REPORT": "screening.html",
}


@dataclass(frozen=True, kw_only=True)
class ScreenSettings(DataSettings):
    """Each field but `outputs` is the Processing parameter of the same name in capitals.

    `always_keep` names covariates that are never dropped. `outputs` goes from TABLE, CORRELATIONS
    or REPORT to a path; None declines it, and otherwise it goes into `output_folder`.
    """

    max_correlation: float = 0.7
    max_vif: float = 10.0
    always_keep: tuple[str, ...] = ()
    threads: int = 0
    output_folder: str = ""
    outputs: dict[str, str | None] = field(default_factory=dict)


def screen_covariates(settings: ScreenSettings, progress: Progress | None = None) -> JobResult:
    """The result's `result` is the `Screening`, whose `suggested` holds the names to use."""
    progress = progress or Progress()
    require_between("MAX_CORRELATION", settings.max_correlation, 0, 1)
    require_between("MAX_VIF", settings.max_vif, 1, 1_000_000)
    files = {}
    for output, name in FILES.items():
        if (path := settings.outputs.get(output, "")) is not None:
            require(path or settings.output_folder, "OUTPUT_FOLDER is empty; give a folder.")
            files[output] = str(Path(path or Path(settings.output_folder) / name).resolve())
    inputs = [source.path for source in (*settings.covariates, settings.study_area) if source]
    with raster_environment(), Staging(inputs) as staging:
        staged = {output: staging.path(path) for output, path in files.items()}
        with thread_workers(settings.threads) as workers:
            landscape = survey_landscape(settings, workers, progress.part(0, 0.8))
        screening = _screen(landscape, settings, progress)
        if "TABLE" in staged:
            screening.table().write(staged["TABLE"])
        if "CORRELATIONS" in staged:
            screening.correlation_table().write(staged["CORRELATIONS"])
        if "REPORT" in staged:
            from ...report import write_screening_report

            write_screening_report(screening, staged["REPORT"])
        progress.reach(1)
    return JobResult(files, {"COVARIATES_SUGGESTED": len(screening.suggested)}, screening)


def _screen(landscape: Landscape, settings: ScreenSettings, progress: Progress) -> Screening:
    stack, sample = landscape.stack, landscape.sample
    continuous = np.flatnonzero(~np.array(stack.categorical))
    require(len(continuous), "Every covariate is categorical, so there is nothing to correlate.")
    names = tuple(stack.names[i] for i in continuous)
    protected = [matched_name(name, stack.names, "ALWAYS_KEEP") for name in settings.always_keep]
    correlations = correlation_matrix(sample.values[continuous], sample.weights)
    dropped = drop_repetition(
        names, correlations, settings.max_correlation, settings.max_vif, protected
    )
    left = np.flatnonzero([name not in dropped for name in names])
    vif_after = np.full(len(names), np.nan)
    vif_after[left] = variance_inflation(correlations[np.ix_(left, left)])
    suggested = tuple(name for name in stack.names if name not in dropped)
    for name, reason in dropped.items():
        progress.say(f"Not suggested: {name}. {reason}.")
    progress.say(f"Suggested covariates: {listed(suggested, len(suggested))}.")
    return Screening(
        landscape.covariates,
        names,
        correlations,
        variance_inflation(correlations),
        vif_after,
        suggested,
        dropped,
        settings.max_correlation,
        settings.max_vif,
        len(sample),
        landscape.cell_count,
        tuple(progress.notes),
    )

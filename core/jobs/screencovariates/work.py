"""Screens covariates for repetition: correlations, variance inflation and a suggested set."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...common.errors import require
from ...common.progress import Progress
from ...common.wording import listed
from ...data.collinearity.correlation import (
    correlation_matrix,
    correlation_table,
    variance_inflation,
)
from ...data.collinearity.screening import Screening, drop_repetition
from ...data.landscape import Landscape, survey_landscape
from ...data.rasters.covariates import Covariate, matched_name
from ...data.rasters.files import describe_rasters, layer_name
from ...running.job import Findings
from ...running.runner import Run
from ...settings.run import RunSettings
from ...settings.sources import RasterSource


def work(run: Run) -> Findings:
    landscape = survey_landscape(run.settings, run.workers, run.progress.part(0, 0.8))
    found = _screening(landscape, run.settings, run.progress)
    matrix = correlation_table(found.names, found.correlations)
    run.deliverables.write_tables({"TABLE": found.table(), "CORRELATIONS": matrix})
    names = found.suggested
    kept = [each for each in landscape.stack.covariates if each.name in names]
    values = {
        "COVARIATES": _layers(run.settings.covariates, kept),
        "SUGGESTED": ",".join(names),
        "COVARIATES_SUGGESTED": len(names),
    }
    return Findings(values, found)


def _layers(sources: Sequence[RasterSource], kept: Sequence[Covariate]) -> list[str]:
    """The rasters that hold just these covariates, with their names, CRS and masks as given."""
    layers = []
    for source in sources:
        for file in describe_rasters(source):
            if not (own := [each for each in kept if each.file == file]):
                continue
            bands = source.bands
            if len(own) < len(file.bands):
                bands = ",".join(str(each.band.index) for each in own)
            name = own[0].name if len(own) == 1 else file.name
            name = "" if name == layer_name(RasterSource(file.path)) else name
            layers.append(replace(source, path=file.path, name=name, bands=bands).as_path())
    return list(dict.fromkeys(layers))


def _screening(landscape: Landscape, settings: RunSettings, progress: Progress) -> Screening:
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

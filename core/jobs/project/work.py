"""The projection job: a saved model, with all its iterations, on other covariates."""

from __future__ import annotations

from dataclasses import replace
from typing import cast

import numpy as np

from ...common.errors import require
from ...common.progress import Progress
from ...common.tables import Table
from ...data.landscape import covariate_names
from ...data.rasters.stack import Stack
from ...data.study import Landscape
from ...models.registry import method_named
from ...models.saved import SavedModel
from ...running.job import Findings
from ...running.runner import Run
from ...simulation.maps.map_pass import MapRequest, paint_maps
from ...simulation.maps.novelty import Similarity
from ...simulation.maps.projection import Projection, change_table
from ...simulation.maps.summaries import Summaries, habitat_area
from ...simulation.predictions import Predictions
from ...simulation.results import ProjectionResult
from ...steps.experiment_setup import read_landscape
from ...steps.habitat_maps import check_threshold, legends_of, summary_paths, thresholds_of
from ...steps.layer_matching import match_layers
from ...steps.tables import covariate_table, habitat_table
from ...steps.versions import versions


def project(run: Run) -> Findings:
    progress, deliverables = run.progress, run.deliverables
    saved = cast(SavedModel, run.saved)
    settings = run.settings.with_threshold_of(saved)
    check_threshold(settings, saved.model.scale.name, saved.response_type)
    thresholds = thresholds_of(saved, settings)
    require(
        thresholds is not None or not settings.baseline_covariates,
        "This model has no threshold; for gain and loss, set THRESHOLD_RULE to Fixed value.",
    )
    landscape = read_landscape(settings, run, progress.part(0, 0.1))
    baseline = _baseline(landscape, run, progress.part(0.1, 0.2))

    paths = summary_paths(deliverables.paths, thresholds is not None, progress)
    paths |= {
        name: deliverables.paths.get(name) for name in ("MESS", "CHANGE")[: 2 if baseline else 1]
    }
    summaries = Summaries(
        Predictions(saved.iterations), thresholds, tuple(paths), saved.kind.has_classes
    )
    painter = Projection(summaries, Similarity(saved.domain, saved.values), baseline)
    request = MapRequest(painter, paths, legends=legends_of(saved, deliverables.job.outputs))
    (mapped,) = paint_maps(
        landscape.stack, [request], settings.tile_size, run.workers, progress.part(0.2, 0.9)
    )

    novel = 100 * mapped.totals["novel"] / landscape.area_km2
    _note_unknown_classes(saved, mapped.totals["novel_cells"], progress)
    rule = settings.threshold_rule
    layers = match_layers(
        saved.domain.names, covariate_names(settings.covariates), settings.covariate_mapping
    )
    result = ProjectionResult(
        settings,
        saved,
        landscape,
        method_named(saved.options.method).description(saved.options),
        _ranges(saved, landscape, layers, novel[:-1]),
        float(novel[-1]),
        None if thresholds is None else habitat_area(rule, thresholds, mapped.totals),
        change_table(mapped.totals["change"]) if baseline else None,
        mapped.previews,
        versions(),
        progress.notes,
    )
    deliverables.write_tables(
        {
            "covariates": covariate_table(landscape),
            "ranges": result.ranges,
            "habitat_area": habitat_table(result.habitat),
            "change": result.change,
        }
    )
    numbers = {
        "ITERATIONS_RUN": len(saved.iterations),
        "HABITAT_AREA": result.habitat.mean_km2 if result.habitat else None,
    }
    return Findings(numbers, result, request.legends)


def _baseline(landscape: Landscape, run: Run, progress: Progress) -> Stack | None:
    settings = run.settings
    if not settings.baseline_covariates:
        progress.say("No BASELINE_COVARIATES were given, so gain and loss are not mapped.")
        return None
    names = covariate_names(settings.baseline_covariates)
    mapping = tuple(row for row in settings.covariate_mapping if row[1] in names)
    earlier = replace(settings, covariates=settings.baseline_covariates, covariate_mapping=mapping)
    return read_landscape(earlier, run, progress, landscape.stack.grid).stack


def _ranges(
    saved: SavedModel, landscape: Landscape, layers: dict[str, str], novel: np.ndarray
) -> Table:
    return Table(
        {
            "covariate": saved.domain.names,
            "layer": [layers[name] for name in saved.domain.names],
            "fitted_min": saved.values.min(axis=1),
            "fitted_max": saved.values.max(axis=1),
            "projected_min": [covariate.minimum for covariate in landscape.covariates],
            "projected_max": [covariate.maximum for covariate in landscape.covariates],
            "novel_percent": novel,
        }
    )


def _note_unknown_classes(saved: SavedModel, cells: np.ndarray, progress: Progress) -> None:
    for column, name in enumerate(saved.domain.names):
        if saved.domain.is_categorical(column) and cells[column]:
            progress.warn(
                f"{cells[column]:,} cells are in classes of '{name}' that the model never saw. "
                "They get the average effect, and count as novel."
            )

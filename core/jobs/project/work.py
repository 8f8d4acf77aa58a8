"""The projection job: a saved model, with all its iterations, on other covariates."""

from __future__ import annotations

from dataclasses import replace
from typing import cast

from ...common.errors import require
from ...common.progress import Progress
from ...data.landscape import covariate_names
from ...data.rasters.stack import Stack
from ...data.study import Landscape
from ...models.saved import SavedModel
from ...report.sections.worries import projection_worries
from ...running.job import Findings
from ...running.runner import Run
from ...simulation.maps.map_pass import MapRequest, paint_maps
from ...simulation.maps.novelty import Similarity, WithNovelty, novelty_of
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
    if not saved.has_points:
        # Maps of a spread of 0 would claim a certainty that the file does not give.
        paths = {n: p if n in ("MEAN", "HABITAT", "CHANGE") else None for n, p in paths.items()}
        del paths["MESS"]
    summaries = Summaries(
        Predictions(saved.iterations), thresholds, tuple(paths), saved.kind.has_classes
    )
    similarity = Similarity(saved.domain, saved.reference)
    painter = WithNovelty(Projection(summaries, baseline) if baseline else summaries, similarity)
    request = MapRequest(painter, paths, legends=legends_of(saved, deliverables.job.outputs))
    (mapped,) = paint_maps(
        landscape.stack, [request], settings.tile_size, run.workers, progress.part(0.2, 0.9)
    )

    rule = settings.threshold_rule
    layers = match_layers(
        saved.domain.names, covariate_names(settings.covariates), settings.covariate_mapping
    )
    result = ProjectionResult(
        settings,
        saved,
        landscape,
        saved.description,
        novelty_of(saved, landscape, mapped.totals, progress, layers),
        None if thresholds is None else habitat_area(rule, thresholds, mapped.totals),
        change_table(mapped.totals) if baseline else None,
        mapped.previews,
        versions(),
        progress.notes,
    )
    deliverables.write_tables(
        {
            "covariates": covariate_table(landscape),
            "ranges": result.novelty.ranges,
            "habitat_area": habitat_table(result.habitat),
            "change": result.change,
        }
    )
    numbers = {
        "ITERATIONS_RUN": len(saved.iterations),
        "HABITAT_AREA": result.habitat.mean_km2 if result.habitat else None,
    }
    return Findings(numbers, result, request.legends, projection_worries(result))


def _baseline(landscape: Landscape, run: Run, progress: Progress) -> Stack | None:
    settings = run.settings
    if not settings.baseline_covariates:
        progress.say("No BASELINE_COVARIATES were given, so gain and loss are not mapped.")
        return None
    names = covariate_names(settings.baseline_covariates)
    mapping = tuple(row for row in settings.covariate_mapping if row[1] in names)
    earlier = replace(settings, covariates=settings.baseline_covariates, covariate_mapping=mapping)
    return read_landscape(earlier, run, progress, landscape.stack.grid).stack

"""The projection job: a saved model, with all its iterations, on other covariates."""

from __future__ import annotations

from dataclasses import replace
from typing import cast

from ...models.saved import SavedModel
from ...running.job import Findings
from ...running.runner import Run
from ...settings.outputs import CHANGE
from ...simulation.maps.projection import Projection, change_table, iteration_areas
from ...simulation.spread import named_interval
from ...steps.applied_model import apply_model, habitat_thresholds, with_layers
from ...steps.experiment_setup import read_landscape


def work(run: Run) -> Findings:
    settings, progress = run.settings, run.progress
    if settings.baseline_covariates:
        habitat_thresholds(cast(SavedModel, run.saved), settings)
    landscape = read_landscape(settings, run, progress.part(0, 0.1))
    if settings.baseline_covariates:
        earlier = with_layers(settings, settings.baseline_covariates)
        baseline = read_landscape(earlier, run, progress.part(0.1, 0.2), landscape.stack.grid).stack
        found, totals = apply_model(run, landscape, lambda own: Projection(own, baseline), [CHANGE])
        change = change_table(totals)
        net = named_interval("NET_PERCENT", change.row(-1), "percent")
        found = replace(
            found, values=found.values | net, result=replace(found.result, change=change)
        )
    else:
        progress.say("No BASELINE_COVARIATES were given, so gain and loss are not mapped.")
        found, totals = apply_model(run, landscape, lambda own: own)
    areas = iteration_areas(totals) if found.result.habitat else None
    run.deliverables.write_tables({"change": found.result.change, "iteration_areas": areas})
    return found

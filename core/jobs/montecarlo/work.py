"""The Monte Carlo run, and the two jobs that are special cases of it."""

from __future__ import annotations

import math
from dataclasses import replace

from ...common.progress import Feedback
from ...running.deliverables import JobResult
from ...running.runner import session
from ...settings.run import RunSettings
from ...simulation.maps.map_pass import paint_maps
from ...steps.experiment_setup import set_up
from ...steps.species_run import Run

# Mapping this many cells takes about as long as fitting, whatever the iterations.
CELLS_LIKE_A_FIT = 3_000_000


def run_monte_carlo(settings: RunSettings, feedback: Feedback | None = None) -> JobResult:
    """Fit and map many resampled, disturbed versions of the data, and write the results."""
    return _run("montecarlo", settings, feedback)


def run_fit(settings: RunSettings, feedback: Feedback | None = None) -> JobResult:
    """One model on all the data, and its map."""
    plain = RunSettings(iterations=1, validation="None")
    noises = (
        "occurrence_noise",
        "occurrence_radius_field",
        "covariate_noise",
        "covariate_noise_percent",
    )
    fixed = ("iterations", "validation", "parameter_noise", *noises)
    return _run(
        "fit", replace(settings, **{name: getattr(plain, name) for name in fixed}), feedback
    )


def run_sensitivity(settings: RunSettings, feedback: Feedback | None = None) -> JobResult:
    """Parameter noise, normal unless chosen, on a saved model or a fresh fit."""
    noise = "Normal" if settings.parameter_noise == "None" else settings.parameter_noise
    settings = replace(
        settings, validation="None", fit_model=not settings.model, parameter_noise=noise
    )
    return _run("sensitivity", settings, feedback)


def _run(algorithm: str, settings: RunSettings, feedback: Feedback | None) -> JobResult:
    with session(algorithm, settings, feedback) as job:
        progress = job.progress
        experiment, study = set_up(settings, job, progress.part(0, 0.1))
        fitted = 0.1 + 0.8 / (1 + math.sqrt(study.landscape.cell_count / CELLS_LIKE_A_FIT))
        run = Run(
            algorithm, experiment, study, job.deliverables, job.workers, progress.part(0.1, fitted)
        )
        progress.say(f"Mapping {study.landscape.cell_count:,} cells.")
        (mapped,) = paint_maps(
            experiment.stack,
            [run.sheet],
            settings.tile_size,
            job.workers,
            progress.part(fitted, 0.9),
        )
        return run.deliver(mapped, progress.part(0.9, 1))

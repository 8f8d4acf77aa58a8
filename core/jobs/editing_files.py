"""The editor's slow work, which reads or writes files: a first model, a preview, a full map."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ..common.progress import Progress
from ..common.staging import Staging
from ..common.workers import Workers, thread_workers
from ..compiled import is_cache_cold
from ..data.loading import load_study
from ..data.raster_files import raster_environment
from ..data.stack import Stack
from ..models.model import Model
from ..models.saved import SavedModel
from ..models.storage import load_model
from ..simulation.map_pass import Sheet, paint_maps
from ..simulation.predictions import Predictions
from ..simulation.settings import RunSettings
from ..simulation.summaries import Summaries
from .editing import Editing
from .editing_preview import PREVIEW_SIZE, Preview
from .setup import open_landscape, saved_model, start_experiment


def fit_to_layers(settings: RunSettings, progress: Progress) -> tuple[Editing, Preview]:
    """HEMI on all the records, as the `fit` algorithm would make it."""
    settings = replace(settings, method="HEMI", validation="None", iterations=1)
    settings.check_fit()
    with _reading() as workers:
        landscape = open_landscape(
            settings, None, workers, progress.part(0, 0.8), overview_size=PREVIEW_SIZE
        )
        study = load_study(settings, landscape, workers, progress.part(0.8, 0.95))
    progress.say("Fitting the curves…")
    _announce_compiling(progress)
    experiment = start_experiment(settings, study, None, progress)
    editing = Editing(saved_model(experiment, study, (), {}))
    return editing, Preview(landscape, editing.saved, study.occurrences)


def open_model(path: str | Path, progress: Progress) -> Editing:
    _announce_compiling(progress)
    return Editing(load_model(path))


def read_preview(saved: SavedModel, settings: RunSettings, progress: Progress) -> Preview:
    """The model's covariates are found by name among those of `settings`."""
    with _reading() as workers:
        landscape = open_landscape(settings, saved, workers, progress, overview_size=PREVIEW_SIZE)
    return Preview(landscape, saved)


def write_map(model: Model, stack: Stack, path: str | Path, progress: Progress) -> None:
    painter = Summaries(Predictions([model]), None, ("MEAN",))
    with Staging() as staging, stack, _reading() as workers:
        sheet = Sheet(painter, {"MEAN": staging.path(path)})
        paint_maps(stack, [sheet], RunSettings.tile_size, workers, progress)


def _announce_compiling(progress: Progress) -> None:
    if is_cache_cold():
        progress.say("Compiling the numerical code, once for this computer…")


@contextmanager
def _reading() -> Iterator[Workers]:
    with raster_environment(), thread_workers() as workers:
        yield workers

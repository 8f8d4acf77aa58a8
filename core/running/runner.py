"""What every job needs around its work: checked settings, workers, and staged outputs."""

from __future__ import annotations

import platform
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numba
import numpy as np
import rasterio

from ..common.errors import require
from ..common.progress import Feedback, Progress, Silent
from ..common.tables import Table
from ..common.version import product_version
from ..common.workers import Workers, thread_workers
from ..compiled import is_cache_cold
from ..data.rasters.files import files_behind, raster_environment
from ..data.tables.snapshots import write_area, write_points
from ..publishing.staging import Staging
from ..report.destination import Destination
from ..settings.run import SOURCE_FIELDS, RunSettings
from ..settings.sources import AreaSource, PointSource
from ..simulation.noise.table import noise_files
from .cluster import cluster_workers
from .deliverables import DEFAULT_OUTPUTS, FILE_NAMES, OPTIONAL_OUTPUTS, JobResult
from .settings_file import save_settings


class Deliverables:
    """The files of one job in one folder. All its named outputs are reserved at once."""

    def __init__(self, algorithm: str, settings: RunSettings, staging: Staging) -> None:
        self._algorithm = algorithm
        self._settings = settings
        self._staging = staging
        self._folder = Path(settings.output_folder)
        require(
            not self._folder.is_file(), f"OUTPUT_FOLDER {self._folder} is a file, not a folder."
        )
        offered = (*DEFAULT_OUTPUTS[algorithm], *OPTIONAL_OUTPUTS.get(algorithm, ()))
        for name in settings.outputs:
            require(
                name in offered, f"{algorithm} has no output {name}; it has: {', '.join(offered)}."
            )
        wanted = dict.fromkeys(DEFAULT_OUTPUTS[algorithm], "") | settings.outputs
        self._final = {
            name: Path(path or self._folder / FILE_NAMES[name]).absolute()
            for name, path in wanted.items()
            if path is not None
        }
        self.paths = {name: staging.path(final) for name, final in self._final.items()}
        self._settings_path = self.side_file("settings.json")
        self.unfinished_folder = str(self._settings_path.parent)

    def side_file(self, name: str) -> Path:
        """Where to write the file that will be `name` in the output folder."""
        return self._staging.path(self._folder / name)

    def write_tables(self, tables: dict[str, Table | None]) -> None:
        for name, table in tables.items():
            if table is not None:
                table.write(self.side_file(f"{name}.csv"))

    def report(self) -> Destination | None:
        return Destination(self.paths["REPORT"], self.side_file) if "REPORT" in self.paths else None

    def finish(
        self,
        numbers: dict[str, float | None],
        result: Any,
        legends: dict[str, dict[int, str]] | None = None,
    ) -> JobResult:
        """Save the settings, with copies of the inputs that exist only in memory."""
        copies = snapshots(self._settings, "inputs", self.side_file)
        save_settings(self._algorithm, self._settings, self._settings_path, copies)
        files = {name: str(self._final[name]) for name, path in self.paths.items() if path.exists()}
        known = {name: None if n is None or np.isnan(n) else n for name, n in numbers.items()}
        return JobResult(files, known, result, legends or {})


def snapshots(
    settings: RunSettings, folder: str, place: Callable[[str], Path]
) -> dict[str, PointSource | AreaSource]:
    """Save the inputs that exist only in memory in `folder`, and give the sources that read them.

    `place` says where to write the file that will have a given path.
    """
    copies: dict[str, PointSource | AreaSource] = {}
    for name in SOURCE_FIELDS:
        source = getattr(settings, name)
        if getattr(source, "columns", None) is not None:
            copies[name] = replace(source, path=f"{folder}/{name}.csv", columns=None)
            write_points(source, place(copies[name].path))
        elif getattr(source, "geometries", None) is not None:
            copies[name] = replace(source, path=f"{folder}/{name}.geojson", geometries=None)
            write_area(source, place(copies[name].path))
    return copies


@dataclass(frozen=True)
class Session:
    """`resources` holds what must be closed when the job ends."""

    progress: Progress
    workers: Workers
    deliverables: Deliverables
    resources: ExitStack


@contextmanager
def session(algorithm: str, settings: RunSettings, feedback: Feedback | None) -> Iterator[Session]:
    settings.check()
    progress = Progress(feedback or Silent())
    with Staging(input_paths(settings)) as staging, ExitStack() as resources:
        deliverables = Deliverables(algorithm, settings, staging)
        if is_cache_cold():
            progress.say("Compiling the numerical code for this computer. This happens only once.")
        resources.enter_context(raster_environment())
        # In a batch, workers write and read the species' results.
        written = [deliverables.unfinished_folder] if algorithm == "batch" else []
        workers = resources.enter_context(
            cluster_workers(settings.scheduler, [*map_inputs(settings), *written], progress)
            if settings.scheduler
            else thread_workers(settings.threads)
        )
        yield Session(progress, workers, deliverables, resources)
        progress.reach(1.0)


def input_paths(settings: RunSettings) -> list[str]:
    sources = [getattr(settings, name) for name in SOURCE_FIELDS]
    rasters = (
        file for path in map_inputs(settings) for file in (path, *(files_behind(path) or ()))
    )
    return [settings.model, *rasters, *(source.path for source in sources if source)]


def map_inputs(settings: RunSettings) -> list[str]:
    """The rasters and the noise files."""
    rasters = [*settings.covariates, *settings.baseline_covariates, settings.bias]
    return [*(raster.path for raster in rasters if raster), *filter(None, noise_files(settings))]


def versions() -> dict[str, str]:
    return {
        "Habitat Monte Carlo": product_version(),
        "Python": platform.python_version(),
        "numpy": np.__version__,
        "numba": numba.__version__,
        "rasterio": rasterio.__version__,
        "GDAL": rasterio.__gdal_version__,
    }

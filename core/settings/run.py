"""All the settings of a run, in one flat record."""

from __future__ import annotations

import os
from dataclasses import dataclass, field, replace
from typing import Any

from ..common.errors import require, require_between, require_choice
from .data import DataSettings
from .evaluation import EvaluationSettings
from .fitting import FitOptions
from .sources import AreaSource, PointSource, RasterSource

OCCURRENCE_NOISES = ("None", "Normal", "Uniform", "File")
COVARIATE_NOISES = ("None", "Normal", "Uniform", "File")
PARAMETER_NOISES = ("None", "Normal", "Uniform")
MAX_ITERATIONS = 20_000
MAX_THREADS = 1024
MAX_NOISE = 100_000_000
SOURCE_FIELDS: dict[str, type] = {
    "occurrences": PointSource,
    "validation_points": PointSource,
    "background": PointSource,
    "study_area": AreaSource,
    "bias": RasterSource,
}
RASTER_LIST_FIELDS = ("covariates", "noise_rasters", "baseline_covariates")
PATH_FIELDS = ("occurrence_noise_file", "model", "output_folder")


@dataclass(frozen=True)
class CovariateNoise:
    """One row of the noise table.

    `first` is the mean, the minimum or the file; `second` is the SD or the maximum. Text in
    either is a number, a path, or the name of one of the `noise_rasters`; empty text is no value.
    """

    covariate: str
    distribution: str
    first: float | str = ""
    second: float | str = ""
    correlation_distance: float | str = 0.0


@dataclass(frozen=True, kw_only=True)
class RunSettings(DataSettings, FitOptions, EvaluationSettings):
    """Each field but the last two is the Processing parameter of the same name in capitals.

    `outputs` goes from an output's name to its path. An empty path asks for the output under its
    usual name in `output_folder`, and None declines one that is made by default.
    `tile_size` is the side of the square of cells that one task maps; it changes no result.
    A path may stand for any source, a list for a tuple, and a row of values for `CovariateNoise`.
    """

    iterations: int = 100
    tolerance: float = 0.0
    occurrence_noise: str = "None"
    occurrence_noise_mean: float = 0.0
    occurrence_noise_sd: float = 0.0
    occurrence_noise_min: float = 0.0
    occurrence_noise_max: float = 0.0
    occurrence_noise_file: str = ""
    covariate_noise: tuple[CovariateNoise, ...] = ()
    noise_rasters: tuple[RasterSource, ...] = ()
    covariate_noise_percent: float = 0.0
    model: str = ""
    fit_model: bool = True
    parameter_noise: str = "None"
    parameter_noise_mean: float = 0.0
    parameter_noise_sd: float = 0.05
    parameter_noise_min: float = -0.05
    parameter_noise_max: float = 0.05
    esm_pair_scores: bool = False
    covariate_mapping: tuple[tuple[str, str], ...] = ()
    baseline_covariates: tuple[RasterSource, ...] = ()
    ignore_range_check: bool = False
    threads: int = 0
    scheduler: str = ""
    output_folder: str = ""
    outputs: dict[str, str | None] = field(default_factory=dict)
    tile_size: int = 512

    def __post_init__(self) -> None:
        def source(kind: type, given: Any) -> Any:
            return kind(os.fspath(given)) if isinstance(given, str | os.PathLike) else given

        tidy = {name: tuple(value) for name, value in vars(self).items() if isinstance(value, list)}
        tidy |= {name: source(kind, getattr(self, name)) for name, kind in SOURCE_FIELDS.items()}
        for name in RASTER_LIST_FIELDS:
            tidy[name] = tuple(source(RasterSource, each) for each in getattr(self, name))
        tidy |= {name: os.fspath(getattr(self, name)) for name in PATH_FIELDS}
        tidy["covariate_mapping"] = tuple(map(tuple, self.covariate_mapping))
        tidy["covariate_noise"] = tuple(
            row if isinstance(row, CovariateNoise) else CovariateNoise(*row)
            for row in self.covariate_noise
        )
        for name, value in tidy.items():
            object.__setattr__(self, name, value)

    def with_threshold_of(self, saved: Any) -> RunSettings:
        """These settings with an automatic rule decided: that of the saved run, or Max TSS."""
        if self.threshold_rule != "Automatic":
            return self
        if saved is None:
            return replace(self, threshold_rule="Max TSS")
        return replace(
            self, threshold_rule=saved.threshold_rule, threshold_value=saved.threshold_value
        )

    def check(self) -> None:
        """Refuse impossible settings before any file is read."""
        self.check_data()
        self.check_fit()
        self.check_evaluation()
        require(self.output_folder, "OUTPUT_FOLDER is empty; give a folder for the results.")
        require_between("ITERATIONS", self.iterations, 1, MAX_ITERATIONS)
        require_between("TOLERANCE", self.tolerance, 0, 1)
        require_between("THREADS", self.threads, 0, MAX_THREADS)
        require_between("tile_size", self.tile_size, 16, 4096)
        require_between("COVARIATE_NOISE_PERCENT", self.covariate_noise_percent, 0, 1000)
        require(self.fit_model or self.model, "FIT_MODEL is off, so MODEL must be given.")
        require_choice("OCCURRENCE_NOISE", self.occurrence_noise, OCCURRENCE_NOISES)
        require_choice("PARAMETER_NOISE", self.parameter_noise, PARAMETER_NOISES)
        require(
            self.occurrence_noise != "File" or self.occurrence_noise_file,
            "OCCURRENCE_NOISE is File, so OCCURRENCE_NOISE_FILE must be given.",
        )
        for noise in ("occurrence_noise", "parameter_noise"):
            self._check_distribution(noise)

    def _check_distribution(self, noise: str) -> None:
        name = noise.upper()
        mean, sd, low, high = (getattr(self, f"{noise}_{s}") for s in ("mean", "sd", "min", "max"))
        require(
            all(abs(value) <= MAX_NOISE for value in (mean, sd, low, high)),
            f"The {name} settings must be numbers no larger than {MAX_NOISE:,}.",
        )
        require(sd >= 0, f"{name}_SD is {sd:g}, but a standard deviation cannot be negative.")
        require(
            getattr(self, noise) != "Uniform" or low <= high,
            f"{name}_MIN ({low:g}) is above {name}_MAX ({high:g}).",
        )

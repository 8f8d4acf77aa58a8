"""Is the uncertainty that one run reports the real spread between independent surveys?

Virtual species are surveyed many times, and each survey gets a run with default settings.
The ratio is the reported SD over the SD between the surveys' mean maps, each averaged over the
cells. Coverage is the share of cells and surveys in which LOWER to UPPER holds the truth.
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import rasterio
from scipy.ndimage import gaussian_filter
from scipy.special import expit

from habitatmc.core import PointSource, RunSettings, run_monte_carlo

SIDE, CELL, COVARIATES = 300, 100.0, 6
TRANSFORM = rasterio.Affine(CELL, 0, 400_000, 0, -CELL, 5_000_000)
# Cells with a true suitability of this or more are the ones that decisions turn on.
HABITAT = 0.1


def bell(z: np.ndarray, centre: float, width: float) -> np.ndarray:
    return np.exp(-0.5 * ((z - centre) / width) ** 2)


# The last two are beyond HEMI, whose curves are separate and have four points each.
NICHES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "broad": lambda z: bell(z[0], 0.3, 1.0) * expit(1.5 * z[1]),
    "narrow": lambda z: bell(z[0], 0.6, 0.5) * expit(3 * z[1]) * bell(z[2], -0.3, 0.8),
    "interaction": lambda z: bell(z[0] - z[1], 0, 0.5) * expit(2 * z[2]),
    "two peaks": lambda z: (bell(z[0], -1, 0.3) + bell(z[0], 1, 0.3)) * expit(2 * z[1]),
}


def write_covariates(folder: Path) -> tuple[np.ndarray, list[Path]]:
    """Smooth standardised surfaces that correlate by about 0.3."""
    noise = np.random.default_rng(7).standard_normal((COVARIATES + 1, SIDE, SIDE))
    surfaces = gaussian_filter(noise, (0, 8, 8))
    z = surfaces[1:] + 0.65 * surfaces[0]
    z = (z - z.mean(axis=(1, 2), keepdims=True)) / z.std(axis=(1, 2), keepdims=True)
    paths = [folder / f"covariate{index}.tif" for index in range(COVARIATES)]
    for path, values in zip(paths, z, strict=True):
        with rasterio.open(
            path, "w", "GTiff", SIDE, SIDE, 1, "EPSG:32632", TRANSFORM, "float32"
        ) as file:
            file.write(values, 1)
    return z.reshape(COVARIATES, -1), paths


def true_cloglog(raw: np.ndarray) -> np.ndarray:
    entropy = -(raw * np.log(np.maximum(raw, 1e-300))).sum()
    return 1 - np.exp(-np.exp(entropy) * raw)


def survey_maps(settings: RunSettings) -> np.ndarray:
    files = run_monte_carlo(settings).files
    maps = []
    for name in ("MEAN", "UNCERTAINTY", "LOWER", "UPPER"):
        with rasterio.open(files[name]) as file:
            maps.append(file.read().ravel())
    return np.array(maps)


def calibrate(
    method: str, raw: np.ndarray, records: int, paths: list[Path], options: argparse.Namespace
) -> str:
    surveys = []
    for survey in range(options.surveys):
        cells = np.random.default_rng([records, survey]).choice(len(raw), records, p=raw)
        x, y = TRANSFORM * (cells % SIDE + 0.5, cells // SIDE + 0.5)
        settings = RunSettings(
            occurrences=PointSource(crs="EPSG:32632", columns={"x": x, "y": y}),
            covariates=paths,
            method=method,
            iterations=options.iterations,
            seed=0 if options.same_seed else survey,
            output_folder=paths[0].parent / "run",
            outputs={"LOWER": "", "UPPER": "", "REPORT": None, "OUTPUT_MODEL": None},
        )
        surveys.append(survey_maps(settings))
    mean, sd, lower, upper = np.transpose(surveys, (1, 0, 2))
    truth = true_cloglog(raw)
    holds = ((lower <= truth) & (truth <= upper)).mean(axis=0)
    real = mean.std(axis=0, ddof=1)
    error = np.sqrt(((mean - truth) ** 2).mean())
    return (
        f"{sd.mean() / real.mean():.2f} | {holds.mean():.0%} | "
        f"{holds[truth >= HABITAT].mean():.0%} | {error:.3f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", default=["HEMI", "Maxent"])
    parser.add_argument("--records", nargs="+", type=int, default=[30, 150, 1000])
    parser.add_argument("--niches", nargs="+", default=list(NICHES), choices=NICHES)
    parser.add_argument("--surveys", type=int, default=40)
    parser.add_argument("--iterations", type=int, default=RunSettings.iterations)
    parser.add_argument("--same-seed", action="store_true", help="one background for all surveys")
    options = parser.parse_args()
    print("| Method | Niche | Records | SD ratio | Coverage | In habitat | RMSE |")
    with tempfile.TemporaryDirectory() as folder:
        z, paths = write_covariates(Path(folder))
        for method in options.methods:
            for niche in options.niches:
                density = NICHES[niche](z)
                for records in options.records:
                    row = calibrate(method, density / density.sum(), records, paths, options)
                    print(f"| {method} | {niche} | {records:,} | {row} |", flush=True)


if __name__ == "__main__":
    main()

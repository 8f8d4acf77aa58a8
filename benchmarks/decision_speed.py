"""Scenarios, zones and survey sites on the large workload, against one projection with a baseline.

python benchmarks/decision_speed.py [--python] [--side 2000]
"""

import argparse
import json
from pathlib import Path

import numpy as np
import rasterio
from landscape import DEFAULT_SIDE, large_workload
from measuring import in_python, in_qgis, print_machine, print_table, scratch_folder
from rasterio.warp import transform

from habitatmc.core import RunSettings, run_monte_carlo

CLIMATE_MODELS, PATHWAYS = ("MIROC6", "CanESM5", "GFDL-ESM4"), ("126", "245", "370", "585")
ZONES_ACROSS, CORNERS = 100, 40


def write_climates(covariates: list[Path], folder: Path) -> list[str]:
    """Twelve climates in which every covariate shifts. Give the rasters of the last."""
    names = [f"{model}_ssp{pathway}_2041-2060" for pathway in PATHWAYS for model in CLIMATE_MODELS]
    for path in covariates:
        with rasterio.open(path) as source:
            profile, values = source.profile, source.read(1, masked=True)
        for number, name in enumerate(names, 1):
            (folder / name).mkdir(parents=True, exist_ok=True)
            with rasterio.open(folder / name / path.name, "w", **profile) as target:
                shifted = values + np.float32(0.03 * number * values[::9, ::9].std())
                target.write(shifted.filled(profile["nodata"]), 1)
    return [str(folder / names[-1] / path.name) for path in covariates]


def write_zones(covariate: Path, path: Path) -> None:
    """10,000 ragged polygons in degrees, each of which overlaps its neighbours."""
    with rasterio.open(covariate) as source:
        crs, (left, bottom, right, top) = source.crs, source.bounds
    angles = np.linspace(0, 2 * np.pi, CORNERS, endpoint=False)
    radii = np.random.default_rng(0).uniform(0.5, 0.7, (ZONES_ACROSS**2, CORNERS))
    rows, columns = np.divmod(np.arange(len(radii))[:, None], ZONES_ACROSS)
    x = left + (right - left) * (columns + 0.5 + radii * np.cos(angles)) / ZONES_ACROSS
    y = bottom + (top - bottom) * (rows + 0.5 + radii * np.sin(angles)) / ZONES_ACROSS
    rings = np.transpose(transform(crs, "EPSG:4326", x.ravel(), y.ravel())).reshape(-1, CORNERS, 2)
    features = [
        {
            "type": "Feature",
            "properties": {"name": f"Reserve {number}"},
            "geometry": {"type": "Polygon", "coordinates": [[*ring, ring[0]]]},
        }
        for number, ring in enumerate(rings.round(7).tolist())
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--python", action="store_true", help="in place of qgis_process")
    parser.add_argument("--side", type=int, default=DEFAULT_SIDE)
    options = parser.parse_args()
    print_machine()
    workload, route = large_workload(options.side), in_python if options.python else in_qgis
    with scratch_folder() as name:
        folder, present = Path(name), workload.settings["covariates"]
        fit = RunSettings(**workload.settings, output_folder=folder / "run")
        model = {"model": run_monte_carlo(fit).files["OUTPUT_MODEL"]}
        future = write_climates(workload.covariates, folder / "climates")
        write_zones(workload.covariates[0], folder / "zones.geojson")
        climates = {"baseline_covariates": present, "scenario_folder": str(folder / "climates")}
        zones = {"covariates": present, "zones": str(folder / "zones.geojson")}
        cases = {
            "A projection": ("project", {"covariates": future, "baseline_covariates": present}),
            "12 climates": ("scenarios", climates),
            "The same, dispersal 5 km": ("scenarios", climates | {"dispersal_distance": 5000}),
            "10,000 zones": ("zones", zones),
            "20 survey sites": ("surveysites", {"covariates": present}),
        }
        costs = {label: route(job, model | asked) for label, (job, asked) in cases.items()}
    base = costs["A projection"]
    print_table(
        f"The default model of the {workload.name}, with reports",
        ("Case", "Seconds", "Times the projection", "The same in processor time", "Peak MB"),
        [
            (
                n,
                c.seconds,
                c.seconds / base.seconds,
                c.processor_seconds / base.processor_seconds,
                c.megabytes,
            )
            for n, c in costs.items()
        ],
    )


if __name__ == "__main__":
    main()

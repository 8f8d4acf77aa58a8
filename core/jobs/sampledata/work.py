"""Writes a small landscape and a species to learn on."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from rasterio.io import MemoryFile

from ...common.errors import require, require_between
from ...common.progress import Progress
from ...common.randomness import Purpose, generator
from ...common.tables import Table
from ...data.geometry.coordinates import WGS84, transformed
from ...data.geometry.grid import Grid
from ...publishing.staging import Staging
from .virtual_island import Island, make_island

SPECIES = "Avis imaginaria"
CATEGORICAL = "landcover"
RADII = (10, 30, 100, 250, 1000)
RADIUS_SHARES = (0.3, 0.3, 0.2, 0.15, 0.05)
MAX_SIZE = 3000
MAX_RECORDS = 1_000_000


def write_sample_data(
    folder: str | Path,
    seed: int = 0,
    size: int = 300,
    records: int = 300,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """An island of `size` by `size` cells, now and 2 °C warmer, and records of one species.

    The species depends on temperature, precipitation and land cover, and on nothing else.
    """
    progress = progress or Progress()
    require(str(folder), "OUTPUT_FOLDER is empty; give a folder for the sample data.")
    require_between("SEED", seed, 0, 2**31 - 1)
    require_between("SIZE", size, 20, MAX_SIZE)
    require_between("RECORDS", records, 1, MAX_RECORDS)
    folder = Path(folder).resolve()
    island = make_island(seed, size)
    present = {folder / f"{name}.tif": v for name, v in island.covariates.items()}
    future = {folder / "future" / f"{name}.tif": v for name, v in island.future.items()}
    truth, occurrences = folder / "true_suitability.tif", folder / "occurrences.csv"
    rasters = present | future | {truth: island.suitability}
    for path in (*rasters, occurrences):
        require(
            not path.is_file() or _is_sample(path),
            f"{path} is not sample data, and would be overwritten; choose another folder.",
        )
    with Staging() as staging:
        for done, (path, values) in enumerate(rasters.items()):
            progress.reach(done / len(rasters))
            staging.path(path).write_bytes(_geotiff(island.grid, values, path.stem == CATEGORICAL))
        _records(island, seed, records).write(staging.path(occurrences))
    progress.say(f"{records:,} records of {SPECIES} and {len(present)} covariates are in {folder}.")
    return {
        "OCCURRENCES": str(occurrences),
        "COVARIATES": [str(path) for path in present],
        "FUTURE_COVARIATES": [str(path) for path in future],
        "TRUTH": str(truth),
        "CATEGORICAL": CATEGORICAL,
    }


def _is_sample(path: Path) -> bool:
    """Every file written here names the species near its start."""
    with suppress(OSError), path.open("rb") as file:
        return SPECIES.encode() in file.read(65536)
    return False


def _geotiff(grid: Grid, values: np.ndarray, holds_classes: bool) -> bytes:
    """Made in memory, because GDAL does not always report a full disk."""
    dtype, nodata = ("uint8", 255) if holds_classes else ("float32", -9999)
    with MemoryFile() as memory:
        with memory.open(
            driver="GTiff",
            width=grid.width,
            height=grid.height,
            count=1,
            dtype=dtype,
            nodata=nodata,
            crs=grid.crs,
            transform=grid.transform,
            compress="deflate",
        ) as raster:
            raster.update_tags(SAMPLE_DATA_FOR=SPECIES)
            raster.write(np.nan_to_num(values, nan=nodata).astype(dtype), 1)
        return memory.read()


def _records(island: Island, seed: int, count: int) -> Table:
    draws, grid = generator(seed, Purpose.SAMPLE_DATA, 1), island.grid
    chances = np.nan_to_num(island.suitability).ravel()
    rows, columns = np.divmod(
        draws.choice(chances.size, count, p=chances / chances.sum()), grid.width
    )
    across, down = draws.uniform(0.02, 0.98, (2, count))
    longitude, latitude = transformed(
        grid.crs, WGS84, *grid.coordinates_of(columns + across, rows + down)
    )
    return Table(
        {
            "species": [SPECIES] * count,
            "longitude": longitude.round(6),
            "latitude": latitude.round(6),
            "radius_m": draws.choice(RADII, count, p=RADIUS_SHARES),
        }
    )

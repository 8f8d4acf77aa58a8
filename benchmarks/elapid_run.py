"""The peers' workload in elapid, which has no replicates of its own. `peers.py` runs this.

    python elapid_run.py FOLDER ITERATIONS RECORDS CATEGORICAL RASTER...

It is spared what it can be: the rasters are read once, and there are no scores and no report.
"""

import sys
from pathlib import Path

import elapid
import numpy as np
import rasterio

BACKGROUND = 10_000
CELLS_A_CALL = 20_000


def main(folder: str, iterations: str, records: str, categorical: str, *rasters: str) -> None:
    x, y = np.loadtxt(records, delimiter=",", skiprows=1, usecols=(1, 2), unpack=True)
    layers = []
    for path in rasters:
        with rasterio.open(path) as raster:
            layers.append(raster.read(1, masked=True).astype(np.float32).filled(np.nan))
            profile = {**raster.profile, "dtype": "float32", "nodata": np.nan}
    stack = np.stack(layers, axis=-1)
    valid = np.isfinite(stack).all(axis=-1)
    rows, columns = np.unique(rasterio.transform.rowcol(profile["transform"], x, y), axis=1)
    presences, cells = stack[rows, columns][valid[rows, columns]], stack[valid]
    stream = np.random.default_rng(0)
    background = stream.choice(cells, min(BACKGROUND, len(cells)), replace=False)
    classes = [index for index, path in enumerate(rasters) if Path(path).stem == categorical]

    total, squares, highest = np.zeros((3, len(cells)))
    lowest, count = np.ones(len(cells)), int(iterations)
    for _ in range(count):
        training = stream.choice(presences, round(0.7 * len(presences)), replace=False)
        response = np.repeat([1, 0], [len(training), len(background)])
        model = elapid.MaxentModel()
        model.fit(np.vstack([training, background]), response, categorical=classes or None)
        parts = np.array_split(cells, -(-len(cells) // CELLS_A_CALL))
        predicted = np.concatenate([model.predict(part).ravel() for part in parts])
        total += predicted
        squares += predicted**2
        lowest, highest = np.minimum(lowest, predicted), np.maximum(highest, predicted)

    sd = np.sqrt(np.maximum(squares - total**2 / count, 0) / max(count - 1, 1))
    for name, values in {"mean": total / count, "sd": sd, "min": lowest, "max": highest}.items():
        image = np.full(valid.shape, np.nan, np.float32)
        image[valid] = values
        with rasterio.open(Path(folder, f"{name}.tif"), "w", **profile) as raster:
            raster.write(image, 1)


if __name__ == "__main__":
    main(*sys.argv[1:])

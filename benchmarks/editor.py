"""Frames a second while a point is dragged in the curve editor, with 10 covariates.

    python benchmarks/editor.py

A frame is one mouse move: the curve, the scores and the preview are worked out and painted. The
core runs in a child process, as with the runtime; with HABITATMC_PYTHON empty it runs in this one.
The last column sets a frame against one map at full resolution. Set QT_SCALE_FACTOR=2 for a
high-density screen.
"""

from __future__ import annotations

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import rasterio
from qgis.core import QgsApplication

from habitatmc.core import PointSource, RunSettings
from habitatmc.core.common.progress import Progress
from habitatmc.core.editor.session import Editing
from habitatmc.core.runtime.calls import PYTHON_VARIABLE, Core
from habitatmc.tests.editor.helper import move, press, release
from habitatmc.ui.editor.workbench import Workbench

COVARIATES, RECORDS, FRAMES = 10, 1000, 200
# The side of the rasters in cells, and the background points.
CASES = ((320, 10_000), (1600, 10_000), (6400, 10_000), (1600, 1_000_000))


def write_inputs(folder: Path, side: int, background: int) -> RunSettings:
    """Waves in several directions, with data in every cell. The last covariate holds classes."""
    random, steps = np.random.default_rng(0), np.linspace(0, 1, side, dtype=np.float32)
    grid = {"width": side, "height": side, "transform": rasterio.Affine(100, 0, 0, 0, -100, 0)}
    paths = [folder / f"wave{number}.tif" for number in range(COVARIATES)]
    for path, (across, down) in zip(paths, random.uniform(2, 12, (COVARIATES, 2)), strict=True):
        values = 60 * (np.sin(float(across) * steps) + np.cos(float(down) * steps)[:, None] + 2)
        with rasterio.open(path, "w", count=1, dtype="uint8", crs="EPSG:3035", **grid) as raster:
            raster.write((values / 20 if path is paths[-1] else values).astype(np.uint8), 1)
    x, y = 100 * side * random.beta(4, 6, (2, RECORDS))
    return RunSettings(
        occurrences=PointSource(crs="EPSG:3035", columns={"x": x.tolist(), "y": (-y).tolist()}),
        covariates=tuple(paths),
        categorical=(paths[-1].stem,),
        background_size=background,
    )


def frame_seconds(bench: Workbench) -> np.ndarray:
    plot = bench.plots[0]
    press(plot, 1)
    seconds = []
    for turn in np.linspace(0, 4 * np.pi, FRAMES):
        began = time.perf_counter()
        move(plot, 0.3 + 0.2 * np.cos(turn), 0.5 + 0.4 * np.sin(turn))
        seconds.append(time.perf_counter() - began)
    release(plot)
    if not bench.editing.is_edited:
        raise SystemExit("The drag missed its point.")
    return np.array(seconds)


def measure(folder: Path, side: int, background: int) -> str:
    core = Core()
    opened = core.call(
        "editor.files:fit_to_layers", write_inputs(folder, side, background), Progress()
    )
    bench = Workbench(Editing(opened, core.call), None)
    bench.resize(1400, 850)
    bench.show()
    QgsApplication.processEvents()
    seconds = frame_seconds(bench)
    bench.close()
    began = time.perf_counter()
    write = bench.editing.in_core("files:write_map", bench.editing.curves, opened.preview.handle)
    write(folder / "map.tif", Progress())
    ratio = (time.perf_counter() - began) / np.median(seconds)
    core.close()
    typical, slow = 1 / np.quantile(seconds, [0.5, 0.95])
    return f"| {side**2:,} | {background:,} | {typical:.0f} | {slow:.0f} | {ratio:,.0f} |"


def main() -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    os.environ.setdefault(PYTHON_VARIABLE, sys.executable)
    application = QgsApplication([], True)
    print("| Cells | Background | Frames a second | In the slowest 5% | Frames per full map |")
    print("|--:|--:|--:|--:|--:|")
    for side, background in CASES:
        with tempfile.TemporaryDirectory() as folder:
            print(measure(Path(folder), side, background), flush=True)
    application.exitQgis()


if __name__ == "__main__":
    main()

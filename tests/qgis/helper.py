"""A small landscape, and the ways in which users run algorithms on it."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import rasterio

ROOT = Path(__file__).resolve().parents[2]
CRS = "EPSG:32633"
WEST, NORTH, CELL, ROWS, COLUMNS = 400_000, 5_000_000, 1000, 30, 40
RECORDS = 60
NOT_IN_A_STOCK_QGIS = ("scipy", "rasterio", "numba", "matplotlib", "sklearn", "distributed")


def write_raster(path, values, crs=CRS):
    transform = rasterio.Affine(CELL, 0, WEST, 0, -CELL, NORTH)
    shape = {"height": values.shape[0], "width": values.shape[1], "count": 1}
    with rasterio.open(path, "w", dtype="float32", crs=crs, transform=transform, **shape) as file:
        file.write(values.astype("float32"), 1)
    return str(path)


def read_map(path):
    with rasterio.open(path) as file:
        return file.read(1, masked=True).astype(float).filled(np.nan)


@dataclass(frozen=True)
class Landscape:
    """`heat` is the column's number and `rain` the row's. Each record has a cell to itself."""

    heat: str
    rain: str
    records: str
    points: list

    @classmethod
    def write(cls, folder):
        rain, heat = np.mgrid[:ROWS, :COLUMNS]
        liking = np.exp(-(((heat - 26) / 6) ** 2) - ((rain - 12) / 7) ** 2).ravel()
        cells = np.random.default_rng(1).choice(liking.size, RECORDS, False, liking / liking.sum())
        rows, columns = np.divmod(cells, COLUMNS)
        xs, ys = WEST + (columns + 0.5) * CELL, NORTH - (rows + 0.5) * CELL
        points = list(zip(xs.tolist(), ys.tolist(), strict=True))
        (folder / "records.csv").write_text("x,y\n" + "".join(f"{x},{y}\n" for x, y in points))
        rasters = write_raster(folder / "heat.tif", heat), write_raster(folder / "rain.tif", rain)
        return cls(*rasters, str(folder / "records.csv"), points)

    @property
    def inputs(self):
        return {"OCCURRENCES": self.records, "COVARIATES": [self.heat, self.rain]}


def install(folder, plugin=ROOT):
    """The environment variables of a new QGIS profile in which `plugin` is enabled."""
    profile = folder / "profiles" / "default"
    (profile / "QGIS").mkdir(parents=True)
    shutil.copy(ROOT / ".ci" / "profile.ini", profile / "QGIS" / "QGIS3.ini")
    # Compiled kernels go by the source's path, so the make targets' own link saves compiling.
    if plugin != ROOT or "QGIS_PLUGINPATH" not in os.environ:
        (profile / "python" / "plugins").mkdir(parents=True)
        (profile / "python" / "plugins" / "habitatmc").symlink_to(plugin)
    return {**os.environ, "QGIS_CUSTOM_CONFIG_PATH": str(folder)}


def without_packages(variables, modules=NOT_IN_A_STOCK_QGIS):
    """The variables of `install`, for a QGIS whose own Python cannot import `modules`."""
    folder = Path(variables["QGIS_CUSTOM_CONFIG_PATH"])
    hiding = f"import sys; sys.modules.update(dict.fromkeys({modules!r}))"
    (folder / "sitecustomize.py").write_text(hiding)
    return variables | {"PYTHONPATH": f"{variables.get('PYTHONPATH', '')}:{folder}"}


def as_users_have_it(variables):
    """The same, with the core in a child process. This Python stands for the runtime."""
    return without_packages(variables) | {"HABITATMC_PYTHON": sys.executable}


def run_in_window(script, folder, adapt=dict):
    """Run `script` in the QGIS window. It leaves seen.json in `folder`, its SESSION_FOLDER."""
    if not (shutil.which("xvfb-run") and shutil.which("qgis")):
        pytest.skip("needs QGIS and Xvfb")
    options = ["--nologo", "--noversioncheck", "--profiles-path", folder, "--code", script]
    subprocess.run(
        ["xvfb-run", "-a", "timeout", "300", "qgis", *options],
        env={**adapt(install(folder)), "QT_QPA_PLATFORM": "xcb", "SESSION_FOLDER": str(folder)},
        check=True,
    )
    return json.loads((folder / "seen.json").read_text())


def arguments(parameters):
    lists = {name: v if isinstance(v, list) else [v] for name, v in parameters.items()}
    return [f"{name}={value}" for name, values in lists.items() for value in values]


@dataclass(frozen=True)
class CommandLine:
    """Real qgis_process, run in `folder`."""

    environment: dict
    folder: Path
    program: tuple = ("qgis_process",)

    def start(self, algorithm, parameters, *options):
        if shutil.which(self.program[0]) is None:
            pytest.skip("needs QGIS")
        name = algorithm if algorithm.endswith(".model3") else f"habitatmc:{algorithm}"
        return subprocess.Popen(
            [*self.program, *options, "run", name, "--", *arguments(parameters)],
            env=self.environment,
            cwd=self.folder,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def results(self, algorithm, **parameters):
        process = self.start(algorithm, parameters, "--json")
        output, errors = process.communicate()
        assert process.returncode == 0, errors
        return json.loads(output)["results"]

    def error(self, algorithm, **parameters):
        process = self.start(algorithm, parameters)
        _, errors = process.communicate()
        assert process.returncode == 1, errors
        assert "Traceback" not in errors
        return errors

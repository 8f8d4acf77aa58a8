"""Maxent's own program, which conda-forge's r-dismo carries, and small inputs."""

import csv
import html
import re
import runpy
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from habitatmc.tests.virtual import TRANSFORM

PEER_SETUP = Path(__file__).resolve().parents[2] / "benchmarks" / "peer_setup.py"
LAMBDAS = """(soil=2.0), 1.5, 0.0, 1.0
heat, 0.8, 30.0, 70.0
rain, 0.0, 80.0, 120.0
rain^2, -2.0, 6400.0, 1.44E4
heat*rain, 0.7, 3000.0, 7000.0
(50.25<heat), 1.1, 0.0, 1.0
'heat, -3.0, 55.03, 70.0
`rain, -1.3, 80.0, 97.01
linearPredictorNormalizer, 2.5
densityNormalizer, 120.0
numBackgroundPoints, 3000
entropy, 6.5
"""


def run_maxent(program, *arguments):
    if not shutil.which("java"):
        pytest.skip("needs Java")
    jar = runpy.run_path(str(PEER_SETUP))["maxent_jar"]()
    command = ["java", "-Djava.awt.headless=true", "-cp", jar, f"density.{program}", *arguments]
    subprocess.run(command, check=True, timeout=120, capture_output=True)


def maxent_predictions(lambdas, names, rows, *options):
    table, output = (Path(lambdas).parent.parent / name for name in ("rows.csv", "java.csv"))
    padded = np.column_stack([np.zeros((len(rows), 3)), rows])
    np.savetxt(table, padded, "%.9g", ",", header=f"species,x,y,{','.join(names)}", comments="")
    run_maxent("Project", lambdas, table, output, *options)
    return np.loadtxt(output, delimiter=",", skiprows=1)[:, 2]


def write_table(path, columns):
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
    return str(path)


def read_table(path):
    with Path(path).open(encoding="utf-8") as file:
        names, *rows = csv.reader(file)
    return dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))


def numbers(cells):
    return np.array([float(cell or "nan") for cell in cells])


def sites(world, count, seed=0, density=None):
    """Random cells as (rows, columns), and their centres as a table."""
    chance = np.nan_to_num(world.valid * 1.0 if density is None else density).ravel()
    cells = np.random.default_rng(seed).choice(chance.size, count, False, chance / chance.sum())
    rows, columns = np.divmod(cells, world.valid.shape[1])
    x, y = TRANSFORM.c + 100 * (columns + 0.5), TRANSFORM.f - 100 * (rows + 0.5)
    return (rows, columns), {"x": x, "y": y}


def with_absences(world, folder, count=500):
    cells, table = sites(world, count)
    seen = np.random.default_rng(1).random(count) < world.truth[cells]
    return write_table(folder / "plots.csv", {**table, "seen": seen.astype(int)})


def report_text(result):
    page = Path(result.files["REPORT"]).read_text(encoding="utf-8")
    page = re.sub(r"<(script|style)\b.*?</\1>|<[^>]*>", " ", page, flags=re.DOTALL)
    return " ".join(html.unescape(page).split())

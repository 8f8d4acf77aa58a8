"""Each package, installed as a user would install it, does the main job."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from habitatmc.tests.packaging.helper import with_only_the_zip, without_qgis
from habitatmc.tests.qgis.helper import RECORDS, ROOT, CommandLine, Landscape, install, read_map

pytestmark = pytest.mark.install


@pytest.fixture(scope="module")
def landscape(tmp_path_factory):
    return Landscape.write(tmp_path_factory.mktemp("landscape"))


@pytest.mark.parametrize("version", ["3.44", "3.40"])
def test_the_zip_runs_from_a_read_only_folder(unpacked, landscape, tmp_path, version):
    plugin = shutil.copytree(unpacked / "habitatmc", tmp_path / "read only" / "habitatmc")
    before = sorted(plugin.rglob("*"))
    for path in [plugin, *before]:
        path.chmod(0o555)
    program = (
        *with_only_the_zip(plugin, tmp_path / "profile", "--qgis", version),
        # Root may write anywhere, unless it gives up that right.
        *(("setpriv", "--bounding-set=-dac_override") if os.geteuid() == 0 else ()),
        "qgis_process",
    )
    results = CommandLine(without_qgis(), tmp_path, program).results(
        "montecarlo", **landscape.inputs, ITERATIONS=20, OUTPUT_FOLDER="out"
    )
    assert results["OCCURRENCES_USED"] == RECORDS
    assert results["AUC"] > 0.75
    assert Path(results["REPORT"]).stat().st_size > 10_000
    assert sorted(plugin.rglob("*")) == before


@pytest.fixture(scope="module")
def first_run(landscape, tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    return CommandLine(install(folder), folder).results(
        "montecarlo", **landscape.inputs, ITERATIONS=20, SEED=7, COVARIATE_NOISE_PERCENT=10
    )


@pytest.mark.parametrize("form", ["wheel", "git"])
def test_a_python_package_repeats_a_run_without_qgis(first_run, tmp_path, form):
    def call(*command):
        subprocess.run(command, env=without_qgis(), cwd=tmp_path, check=True)

    call(sys.executable, "-m", "venv", "venv")
    programs = tmp_path / "venv" / "bin"
    if form == "wheel":
        call("make", "-C", ROOT, "wheel", f"PYTHON={programs / 'python'}", f"DIST={tmp_path}")
        (package,) = tmp_path.glob("habitatmc-*.whl")
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("needs a git checkout")
    call(programs / "pip", "install", "--quiet", "--no-compile", package)

    settings = Path(first_run["OUTPUT_FOLDER"], "settings.json")
    expected = read_map(first_run["MEAN"])
    for output in ("MEAN", "REPORT"):
        Path(first_run[output]).unlink()
    call(programs / "habitatmc", "run", settings)
    np.testing.assert_allclose(read_map(first_run["MEAN"]), expected, atol=1e-4)
    assert Path(first_run["REPORT"]).stat().st_size > 10_000

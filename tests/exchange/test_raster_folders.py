"""A folder of grids as COVARIATES."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import rasterio.shutil

from habitatmc.core import InputError, RunSettings, load_model, run_fit, run_projection
from habitatmc.core.cli import main
from habitatmc.tests.virtual import NAMES, Log, read_map, sample_data


def names_of(result):
    return sorted(load_model(result.files["OUTPUT_MODEL"]).domain.names)


@pytest.fixture
def grids(world, tmp_path):
    """As a user of Maxent has them: ASCII grids, with all that gathers around those."""
    folder = tmp_path / "layers é"
    (folder / "maxent.cache").mkdir(parents=True)
    for name, path in zip(NAMES, world.paths, strict=True):
        rasterio.shutil.copy(path, folder / f"{name}.asc", driver="AAIGrid")
    for name in ("maxent.cache/heat.asc", "sloth.asc", "sloth_avg.asc", "._heat.asc"):
        shutil.copy(folder / "heat.asc", folder / name)
    for name in ("sloth_0.lambdas", "heat.mxe", "heat.asc.ovr", "heat.qml", "plot.png", "a.csv"):
        (folder / name).write_text("x")
    return folder


def test_a_folder_gives_the_same_map_as_its_grids_listed(world, grids, tmp_path):
    listed = run_fit(world.settings(tmp_path / "a", covariates=sorted(world.paths)))
    log = Log()
    result = run_fit(world.settings(tmp_path / "b", covariates=grids), log)
    assert names_of(result) == sorted(NAMES)
    np.testing.assert_allclose(*(read_map(r.files["MEAN"]) for r in (listed, result)), atol=1e-5)
    assert any("sloth.asc, sloth_avg.asc" in line for line in log.infos)
    saved = json.loads(Path(result.folder, "settings.json").read_text())
    assert json.dumps(saved).count(".asc") == len(NAMES)


def test_results_and_effort_in_the_folder_are_no_covariates(world, grids):
    effort = shutil.copy(world.paths[0], grids / "effort.tif")
    outputs = {"MINIMUM": grids / "my own name.tif"}
    for _ in range(2):
        result = run_fit(world.settings(grids, covariates=grids, bias=effort, outputs=outputs))
        assert names_of(result) == sorted(NAMES)
        assert Path(result.folder) == grids


def test_the_sample_folder_works_as_it_is_and_from_the_command(tmp_path):
    sample = sample_data(tmp_path, size=40)
    given = f"--occurrences={sample['OCCURRENCES']}", f"--covariates={tmp_path}", "--report="
    assert not main(["fit", *given, f"--output-folder={tmp_path / 'fit'}"])
    model = tmp_path / "fit" / "model.hmc"
    assert sorted(load_model(model).domain.names) == sorted(
        Path(path).stem for path in sample["COVARIATES"]
    )
    folders = {"covariates": tmp_path / "future", "baseline_covariates": tmp_path}
    settings = RunSettings(model=model, output_folder=tmp_path / "p", outputs={"REPORT": None})
    assert "CHANGE" in run_projection(RunSettings(**vars(settings) | folders)).files


def test_a_damaged_grid_or_an_empty_folder_is_named(world, grids, tmp_path):
    with pytest.raises(InputError, match="holds no covariates"):
        run_fit(world.settings(tmp_path / "a", covariates=tmp_path))
    (grids / "wind.tif").write_text("not a raster")
    with pytest.raises(InputError, match="'wind' cannot be read"):
        run_fit(world.settings(tmp_path / "a", covariates=grids))

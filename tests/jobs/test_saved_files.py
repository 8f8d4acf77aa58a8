import json
import shutil

import numpy as np
import pytest

from habitatmc.core import (
    AreaSource,
    PointSource,
    load_settings,
    run_jackknife,
    run_monte_carlo,
)
from habitatmc.core.cli import main
from habitatmc.tests.virtual import CRS, read_map

HEADER = '{"format": "habitatmc-settings", "version": 1, "algorithm": "fit", '


def test_a_moved_folder_repeats_a_run_whose_inputs_were_in_memory(world, tmp_path, capsys):
    x, y = np.loadtxt(world.survey(120), delimiter=",", skiprows=1).T
    ring = [[451e3, 4999e3], [465e3, 4999e3], [455e3, 4986e3], [451e3, 4999e3]]
    settings = world.settings(
        tmp_path / "first",
        occurrences=PointSource(crs=CRS, columns={"x": x, "y": y}),
        study_area=AreaSource(crs=CRS, geometries=({"type": "Polygon", "coordinates": [ring]},)),
        covariate_noise=[("heat", "Normal", 0, 2, 500)],
        outputs={"LOWER": tmp_path / "elsewhere.tif"},
        seed=4,
    )
    expected = read_map(run_monte_carlo(settings).files["LOWER"])
    shutil.move(tmp_path / "first", tmp_path / "moved")
    assert (
        main(
            [
                "run",
                str(tmp_path / "moved" / "settings.json"),
                "--output-folder",
                str(tmp_path / "again"),
            ]
        )
        == 0
    )
    assert json.loads(capsys.readouterr().out)["LOWER"] == str(tmp_path / "again" / "lower.tif")
    np.testing.assert_array_equal(read_map(tmp_path / "again" / "lower.tif"), expected)


def test_settings_come_back_whole(world, tmp_path):
    settings = world.settings(
        tmp_path,
        method="HEMI",
        iterations=2,
        validation="K-fold",
        covariate_noise=[("rain", "Uniform", "-1", 1.0)],
    )
    run_jackknife(settings)
    assert load_settings(tmp_path / "settings.json") == ("jackknife", settings.completed())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("{", "cannot be read as a settings file"),
        ('{"format": "habitatmc-settings", "version": 99}', "newer release"),
        (HEADER + '"settings": {"sed": 1}}', "unknown setting, 'sed'"),
        (HEADER + '"settings": {"seed": "1"}}', "SEED is '1', but must be a whole number"),
    ],
)
def test_a_bad_settings_file_gets_one_line(tmp_path, capsys, content, message):
    (tmp_path / "settings.json").write_text(content)
    assert main(["run", str(tmp_path / "settings.json")]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line

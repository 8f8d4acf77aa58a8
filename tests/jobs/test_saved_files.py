import json
import shutil
import zipfile

import numpy as np
import pytest

from habitatmc.core import (
    AreaSource,
    InputError,
    PointSource,
    load_model,
    load_settings,
    run_jackknife,
    run_monte_carlo,
)
from habitatmc.core.cli import main
from habitatmc.tests.virtual import CRS, read_map

HEADER = '{"format": "habitatmc-settings", "version": 1, "algorithm": "fit", '


@pytest.fixture(scope="module")
def model_file(world, tmp_path_factory):
    return run_monte_carlo(world.settings(tmp_path_factory.mktemp("run"))).files["OUTPUT_MODEL"]


def rewritten(source, target, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        manifest = json.loads(old.read("model.json"))
        change(manifest)
        new.writestr("model.json", json.dumps(manifest))
        new.writestr("arrays.bin", old.read("arrays.bin"))
    return target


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


def test_a_newer_or_tampered_model_is_refused(model_file, tmp_path):
    def misplace_a_curve(manifest):
        manifest["content"]["fields"]["model"]["fields"]["predictor"]["fields"]["columns"] = [77]

    with pytest.raises(InputError, match=r"newer release \(format 2\)"):
        load_model(
            rewritten(model_file, tmp_path / "m", lambda manifest: manifest.update(version=2))
        )
    with pytest.raises(InputError, match="is damaged"):
        load_model(rewritten(model_file, tmp_path / "m", misplace_a_curve))


@pytest.mark.parametrize(
    "damage", [lambda b: b[: len(b) // 2], lambda b: b[:900] + b"xx" + b[902:], lambda b: b""]
)
def test_a_damaged_model_is_refused(model_file, tmp_path, damage):
    with open(model_file, "rb") as file:  # noqa: PTH123
        (tmp_path / "m").write_bytes(damage(file.read()))
    with pytest.raises(InputError, match="is damaged"):
        load_model(tmp_path / "m")

"""Folders that already hold something, through real qgis_process."""

from pathlib import Path

from habitatmc.tests.publishing.helper import contents


def test_a_users_map_and_a_run_with_damaged_settings_stay(command_line, landscape):
    out = command_line.folder / "out"
    out.mkdir()
    (out / "mean.tif").write_text("mine")
    run = command_line.results(
        "montecarlo", **landscape.inputs, ITERATIONS=2, REPORT="", OUTPUT_FOLDER=out
    )
    folder = Path(run["OUTPUT_FOLDER"])
    assert Path(run["MEAN"]).parent == folder == out / "montecarlo"
    assert contents(out) == {"mean.tif": b"mine"}

    (folder / "settings.json").write_text("{")
    before = contents(folder)
    projected = command_line.results(
        "project",
        MODEL=run["OUTPUT_MODEL"],
        COVARIATES=landscape.inputs["COVARIATES"],
        REPORT="",
        OUTPUT_FOLDER=folder,
    )
    assert Path(projected["MEAN"]).parent == folder / "project"
    assert contents(folder) == before

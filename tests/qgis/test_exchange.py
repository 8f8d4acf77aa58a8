"""Folders, tables, Maxent's files and labelled maps, through real QGIS."""

from pathlib import Path

import pytest

from habitatmc.core.settings import outputs


def test_a_folder_of_grids_is_taken_by_qgis_process(command_line, landscape):
    given = {"OCCURRENCES": landscape.records, "COVARIATES": Path(landscape.heat).parent}
    results = command_line.results("fit", **given, REPORT="", OUTPUT_FOLDER="out")
    rows = Path(results["OUTPUT_FOLDER"], "covariates.csv").read_text().splitlines()[1:]
    assert [row.split(",")[0] for row in rows] == ["heat", "rain"]


def test_a_map_of_classes_opens_with_its_labels_and_colours(run, tmp_path):
    from qgis.core import QgsRasterLayer

    for _ in range(2):
        results = run("montecarlo", METHOD="GLM", ITERATIONS=5, HABITAT="TEMPORARY_OUTPUT")
        assert Path(results["HABITAT"]).parent == tmp_path / "out"
        layer = QgsRasterLayer(results["HABITAT"])
        shown = [(c.value, c.label, c.color.name()) for c in layer.renderer().classes()]
        declared = outputs.HABITAT.legend, outputs.HABITAT.style.palette
        assert shown == list(zip(range(3), *declared, strict=True))
        # QGIS adds statistics to the sidecar, which must not make the folder someone else's.
        layer.dataProvider().bandStatistics(1)
        del layer


def test_samples_go_out_and_come_back_through_qgis_process(command_line, landscape):
    common = {"METHOD": "GLM", "REPORT": ""}
    first = command_line.results(
        "fit", **landscape.inputs, **common, SAMPLES="samples.csv", OUTPUT_FOLDER="a"
    )
    second = command_line.results(
        "fit", OCCURRENCES="samples.csv", COVARIATE_FIELDS="heat,rain", **common, OUTPUT_FOLDER="b"
    )
    assert second["AUC"] == pytest.approx(first["AUC"], abs=1e-3)
    assert "MEAN" not in second


def test_a_layer_of_samples_is_a_table_of_covariates(run, tmp_path):
    first = run("fit", METHOD="GLM", SAMPLES=str(tmp_path / "samples.gpkg"))
    tables = {"OCCURRENCES": first["SAMPLES"], "COVARIATE_FIELDS": ["heat", "rain"]}
    second = run("fit", METHOD="GLM", COVARIATES=None, MEAN="TEMPORARY_OUTPUT", **tables)
    assert second["AUC"] == pytest.approx(first["AUC"], abs=1e-3)
    assert second["OCCURRENCES_USED"] == first["OCCURRENCES_USED"]

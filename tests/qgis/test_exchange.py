"""Folders, tables, Maxent's files and labelled maps, through real QGIS."""

from pathlib import Path

import pytest

from habitatmc.core.settings import outputs
from habitatmc.tests.data.awkward import workbook
from habitatmc.tests.exchange.helper import LAMBDAS
from habitatmc.tests.qgis.helper import CELL, CRS, NORTH, WEST, read_map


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


def test_predictions_keep_a_layers_fields_and_places(run, project, landscape):
    from qgis.core import QgsProcessingUtils, QgsVectorLayer

    fitted = run("montecarlo", METHOD="GLM", ITERATIONS=5)
    uri = f"{Path(landscape.records).as_uri()}?type=csv&xField=x&yField=y&crs={CRS}"
    given = {"MODEL": fitted["OUTPUT_MODEL"], "OUTPUT": "TEMPORARY_OUTPUT"}
    results = run("predict", POINTS=QgsVectorLayer(uri, "points", "delimitedtext"), **given)
    layer = QgsProcessingUtils.mapLayerFromString(results["OUTPUT"], run.context)
    assert layer.crs().authid() == CRS
    mean = read_map(fitted["MEAN"])
    for feature, (x, y) in zip(layer.getFeatures(), landscape.points, strict=True):
        assert tuple(feature.geometry().asPoint()) == (x, y) == (feature["x"], feature["y"])
        assert feature["mean"] == mean[int((NORTH - y) // CELL), int((x - WEST) // CELL)]


def test_a_workbook_without_coordinates_is_predicted(run, command_line, tmp_path):
    from qgis.core import QgsProcessingUtils, QgsVectorLayer

    (tmp_path / "a.lambdas").write_text(LAMBDAS)
    rows = [["heat", "rain", "soil", "site"], [50, 100, 2, "a"], [60, 90, 1, "b"]]
    given = {
        "MODEL": str(tmp_path / "a.lambdas"),
        "POINTS": str(workbook(tmp_path / "a.xlsx", a=rows)),
    }
    results = run("predict", COVARIATES=None, OUTPUT="TEMPORARY_OUTPUT", **given)
    table = QgsProcessingUtils.mapLayerFromString(results["OUTPUT"], run.context)
    assert not table.isSpatial()
    assert table.fields().names() == [*rows[0], "mean", "uncertainty", "lower", "upper", "mess"]
    saved = QgsVectorLayer(command_line.results("predict", **given, REPORT="")["OUTPUT"])
    first, second = (
        [(f["site"], f["mean"]) for f in each.getFeatures()] for each in (table, saved)
    )
    assert first == second
    assert first[0][1] > first[1][1] > 0


def test_species_columns_are_read_from_a_layer(run, landscape, tmp_path):
    from qgis.core import QgsVectorLayer

    lines = [f"{x},{y},{n % 2},{n % 3 // 2}" for n, (x, y) in enumerate(landscape.points)]
    (tmp_path / "a.csv").write_text("\n".join(["x,y,Abies alba,Plantago_media", *lines]))
    uri = f"{(tmp_path / 'a.csv').as_uri()}?type=csv&xField=x&yField=y&crs={CRS}"
    layer = QgsVectorLayer(uri, "plots", "delimitedtext")
    results = run("batch", OCCURRENCES=layer, SPECIES_COLUMNS="*", METHOD="GLM", ITERATIONS=3)
    assert (results["SPECIES_RUN"], results["SPECIES_FAILED"]) == (2, 0)
    assert "Left out" not in run.log


@pytest.mark.parametrize("values", [[5, 5], ["a", "b"]])
def test_a_table_added_to_a_geopackage_keeps_a_field_called_fid(run, tmp_path, values):
    from qgis.core import QgsVectorLayer

    (tmp_path / "a.lambdas").write_text(LAMBDAS)
    (tmp_path / "a.csv").write_text("fid,heat,rain,soil\n{},50,100,2\n{},60,90,1\n".format(*values))
    given = {"MODEL": str(tmp_path / "a.lambdas"), "POINTS": str(tmp_path / "a.csv")}
    output = f"ogr:dbname='{tmp_path / 'b.gpkg'}' table=\"new\""
    layer = QgsVectorLayer(run("predict", COVARIATES=None, OUTPUT=output, **given)["OUTPUT"])
    assert [str(each["fid_1"]) for each in layer.getFeatures()] == list(map(str, values))

from pathlib import Path

from qgis.core import QgsRasterLayer, QgsVectorLayer

from habitatmc.core import load_model
from habitatmc.tests.qgis.helper import RECORDS


def test_tuning_gives_blocks_and_a_model_whose_settings_a_run_takes(run, tmp_path):
    grid = {"REGULARIZATIONS": 2, "FEATURE_SETS": "L,LQ", "BLOCKS": str(tmp_path / "b.gpkg")}
    tuned = run("tune", **grid, OUTPUT_MODEL=str(tmp_path / "tuned.hmc"))
    assert (tuned["FEATURES"], tuned["REGULARIZATION"]) == ("LQ", 2) and "not used" not in run.log
    blocks = list(QgsVectorLayer(tuned["BLOCKS"]).getFeatures())
    assert sum(block["records"] for block in blocks) == RECORDS
    assert all(block.geometry().area() > 0 for block in blocks)

    mapped = run("montecarlo", MODEL=tuned["OUTPUT_MODEL"], METHOD="Automatic", ITERATIONS=4)
    options = load_model(mapped["OUTPUT_MODEL"]).options
    assert (options.method, options.regularization) == ("Maxent", 2)
    assert options.feature_classes == ("Linear", "Quadratic")


def test_screened_layers_keep_the_names_that_they_have_in_qgis(run, project, landscape):
    layers = [QgsRasterLayer(landscape.heat, "Warmth"), QgsRasterLayer(landscape.rain, "Wet")]
    project.addMapLayers(layers)
    passed = run("screencovariates", COVARIATES=[layer.id() for layer in layers])["COVARIATES"]
    project.clear()
    model = run("fit", COVARIATES=passed)["OUTPUT_MODEL"]
    assert load_model(model).domain.names == ("Warmth", "Wet")


def test_the_null_test_through_qgis_process(command_line, landscape):
    results = command_line.results("nulltest", **landscape.inputs, NULL_MODELS=4, REPORT="")
    assert results["P_VALUE"] in (0.2, 0.4, 0.6, 0.8, 1) and results["AUC"] > 0.6
    assert len(Path(results["TABLE"]).read_text().splitlines()) == 5

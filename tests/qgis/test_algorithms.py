"""Each algorithm hands its parameters to the core, and its outputs back to QGIS."""

import csv
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("qgis.core")

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsRasterLayer,
    QgsVectorLayer,
)

from habitatmc.core.jobs.outputs import DEFAULT_OUTPUTS
from habitatmc.tests.qgis.helper import RECORDS, read_map, write_raster


def rows(path):
    with Path(path).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def styled(run, path):
    """The layer as the window would show it."""
    layer = QgsRasterLayer(path)
    styler = run.context.layerToLoadOnCompletionDetails(path).postProcessor()
    styler.postProcessLayer(layer, run.context, QgsProcessingFeedback())
    return layer


@pytest.mark.parametrize("name", ["montecarlo", "sensitivity", "jackknife", "attribution"])
def test_a_job_returns_all_its_usual_outputs(run, name):
    results = run(name, ITERATIONS=6, REPORT="TEMPORARY_OUTPUT")
    assert all(Path(results[output]).stat().st_size for output in DEFAULT_OUTPUTS[name])
    assert (results["OCCURRENCES_USED"], results["ITERATIONS_RUN"]) == (RECORDS, 6)
    assert "not used" not in run.log


def test_a_projection_is_matched_by_the_mapping_and_styled(run, project, landscape, tmp_path):
    model = run("montecarlo", ITERATIONS=6)["OUTPUT_MODEL"]
    hotter = write_raster(tmp_path / "t2050.tif", read_map(landscape.heat) + 5)
    load = QgsProcessingOutputLayerDefinition("TEMPORARY_OUTPUT", project)
    results = run(
        "project",
        MODEL=model,
        COVARIATES=[landscape.rain, hotter],
        BASELINE_COVARIATES=[landscape.heat, landscape.rain],
        COVARIATE_MAPPING=["heat", "t2050"],
        OUTPUT_FOLDER="TEMPORARY_OUTPUT",
        **dict.fromkeys(["CHANGE", "HABITAT", "MESS"], load),
    )
    before, after = read_map(tmp_path / "out" / "mean.tif"), read_map(results["MEAN"])
    np.testing.assert_allclose(after[:, :-5], before[:, 5:], atol=1e-4)
    assert 0 < results["HABITAT_AREA"] < before.size
    for output, code, label in [("CHANGE", 1, "Loss"), ("HABITAT", 2, "Sure habitat")]:
        layer = styled(run, results[output])
        classes = layer.renderer().classes()
        assert {item.value: item.label for item in classes}[code] == label
        assert len({item.color.name() for item in classes}) == len(classes)
    layer = styled(run, results["MESS"])
    assert layer.renderer().classificationMin() == -layer.renderer().classificationMax()


def test_a_batch_makes_a_run_for_each_species(run, landscape, tmp_path):
    lines = [f"{'ab'[n % 2]},{x},{y}" for n, (x, y) in enumerate(landscape.points)]
    (tmp_path / "two.csv").write_text("\n".join(["kind,x,y", *lines]))
    two = {"OCCURRENCES": str(tmp_path / "two.csv"), "ITERATIONS": 4}
    results = run("batch", **two, SPECIES_FIELD="kind", DECISION_MAPS=True)
    assert len(rows(results["TABLE"])) == results["SPECIES_RUN"] == 2
    assert 1 < np.nanmax(read_map(results["RICHNESS"])) <= 2
    assert len(list((tmp_path / "out").rglob("agreement.tif"))) == 2
    with pytest.raises(QgsProcessingException, match="SPECIES_FIELD is needed"):
        run("batch", **two)


@pytest.mark.parametrize("output", ["TEMPORARY_OUTPUT", "kept.gpkg", "kept.shp", "kept.csv"])
def test_prepared_records_keep_their_fields_and_can_be_modelled(run, landscape, tmp_path, output):
    lines = [f"={n},{x},{y}" for n, (x, y) in enumerate(landscape.points)]
    (tmp_path / "raw.csv").write_text("\n".join(["note,x,y", *lines, lines[0], "lost,,"]))
    results = run(
        "prepareoccurrences",
        OCCURRENCES=str(tmp_path / "raw.csv"),
        OUTPUT=output if output.isupper() else str(tmp_path / output),
    )
    assert QgsVectorLayer(results["DROPPED"]).featureCount() == 2
    kept = QgsProcessingUtils.mapLayerFromString(results["OUTPUT"], run.context).clone()
    is_for_spreadsheets = output.endswith(".csv")
    notes = [f"{chr(39) * is_for_spreadsheets}={n}" for n in range(RECORDS)]
    assert [feature["note"] for feature in kept.getFeatures()] == notes
    assert run("fit", OCCURRENCES=kept)["OCCURRENCES_USED"] == RECORDS


def test_screening_suggests_one_of_two_copies(run, landscape, tmp_path):
    copy = write_raster(tmp_path / "copy.tif", 2 * read_map(landscape.heat))
    covariates = [landscape.heat, landscape.rain, copy]
    results = run("screencovariates", COVARIATES=covariates, ALWAYS_KEEP="copy")
    assert results["SUGGESTED"] == "rain,copy"
    assert len(rows(results["TABLE"])) == len(rows(results["CORRELATIONS"])) == 3


def test_the_sample_data_lead_back_to_their_truth(run, tmp_path):
    sample = run("sampledata", SIZE=60, OUTPUT_FOLDER=str(tmp_path / "sample"))
    inputs = {name: sample[name] for name in ("OCCURRENCES", "COVARIATES", "CATEGORICAL")}
    mean, truth = read_map(run("fit", **inputs)["MEAN"]), read_map(sample["TRUTH"])
    land = np.isfinite(truth)
    assert np.corrcoef(mean[land], truth[land])[0, 1] > 0.8


def test_two_steps_of_a_model_do_not_replace_each_others_results(project, landscape, tmp_path):
    model = QgsProcessingModelAlgorithm()
    for method in ("HEMI", "BIOCLIM"):
        step = QgsProcessingModelChildAlgorithm("habitatmc:fit")
        step.setChildId(method)
        given = {**landscape.inputs, "METHOD": method}
        for name, value in given.items():
            source = QgsProcessingModelChildParameterSource.fromStaticValue(value)
            step.addParameterSources(name, [source])
        output = QgsProcessingModelOutput(method)
        output.setChildId(method)
        output.setChildOutputName("OUTPUT_FOLDER")
        step.setModelOutputs({method: output})
        model.addChildAlgorithm(step)
    model.updateDestinationParameters()
    folders = {parameter.name(): str(tmp_path) for parameter in model.parameterDefinitions()}
    assert model.run(folders, QgsProcessingContext(), QgsProcessingFeedback())[1]
    first, second = (read_map(path) for path in tmp_path.rglob("mean.tif"))
    assert not np.allclose(first, second)

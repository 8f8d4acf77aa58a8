"""The declared parameters, and how their values reach the core."""

import dataclasses
import runpy

import pytest

pytest.importorskip("qgis.core")

from qgis.core import NULL, QgsProcessingContext, QgsProcessingFeedback, QgsProperty

from habitatmc.algorithms.call import Call
from habitatmc.core import CovariateNoise, RunSettings
from habitatmc.core.common.errors import InputError
from habitatmc.core.jobs import JOBS
from habitatmc.tests.qgis.helper import ROOT


@pytest.fixture
def read(qgis_app):
    def read(name, value, algorithm="montecarlo"):
        created = qgis_app.processingRegistry().createAlgorithmById(f"habitatmc:{algorithm}")
        call = Call(created, {name: value}, QgsProcessingContext(), QgsProcessingFeedback())
        return call.read(name)

    return read


def test_the_provider_has_the_released_algorithms_with_help_for_every_parameter(qgis_app):
    algorithms = qgis_app.processingRegistry().providerById("habitatmc").algorithms()
    assert {algorithm.name() for algorithm in algorithms} >= {
        *("montecarlo", "jackknife", "sensitivity", "fit", "project", "attribution", "batch"),
        *("prepareoccurrences", "screencovariates", "sampledata"),
    }
    for algorithm in algorithms:
        assert algorithm.shortHelpString()
        definitions = algorithm.parameterDefinitions()
        folders = algorithm.name() != "setup"
        assert len(definitions) == len(algorithm.inputs) + len(algorithm.job.outputs) + folders
        assert all(definition.help() for definition in definitions)


def test_every_setting_of_the_core_is_a_parameter():
    declared = {setting.name for job in JOBS.values() for setting in job.settings}
    settings = {field.name for field in dataclasses.fields(RunSettings)}
    assert settings - declared == {"output_folder", "outputs", "tile_size"}


def test_the_reference_is_current():
    writer = runpy.run_path(str(ROOT / "docs" / "write_algorithms.py"))
    assert writer["PAGE"].read_text(encoding="utf-8") == writer["page"](), "run `make docs`"


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("ITERATIONS", "25", 25),
        ("ITERATIONS", None, 100),
        ("ITERATIONS", QgsProperty.fromExpression("3 * 4"), 12),
        ("FIT_MODEL", "no", False),
        ("FIT_MODEL", False, False),
        ("METHOD", "Random forest", "Random forest"),
        ("METHOD", "1", "Maxent"),
        ("METHOD", "Automatic", None),
        ("METHOD", None, None),
        ("REGULARIZATION", None, None),
        ("REGULARIZATION", "1", 1.0),
        ("VALIDATION", "None", "None"),
        ("ESM_METHODS", "GLM, Maxent", ("GLM", "Maxent")),
        ("ESM_METHODS", ["GLM", "GAM"], ("GLM", "GAM")),
        ("CATEGORICAL", " biome,soil type,", ("biome", "soil type")),
        ("CATEGORICAL", ["biome", "soil"], ("biome", "soil")),
        ("COVARIATE_NOISE", [NULL], ()),
        ("OCCURRENCES_CRS", "EPSG:4326", "EPSG:4326"),
    ],
)
def test_values_reach_the_core(read, name, given, expected):
    assert read(name, given) == expected


@pytest.mark.parametrize(
    "given",
    [
        ["a", "Normal", NULL, 2, "", "b", "File", "e.csv", NULL, NULL, *[NULL] * 5],
        "a,Normal,,2,,b,File,e.csv,,",
        ["a,Normal,,2", "b,File,e.csv"],
        [["a", "Normal", "", "2"], ["b", "File", "e.csv"]],
    ],
)
def test_each_form_of_the_noise_table_gives_the_same_rows(read, given):
    assert read("COVARIATE_NOISE", given) == (
        CovariateNoise("a", "Normal", "", "2", ""),
        CovariateNoise("b", "File", "e.csv", "", ""),
    )


@pytest.mark.parametrize(
    ("name", "given", "message"),
    [
        ("ITERATIONS", "2.5", "must be a whole number"),
        ("REGULARIZATION", "1,5", "'1,5', but must be a number"),
        ("REGULARIZATION", "nan", "must be a number"),
        ("METHOD", "MaxEnt", "must be one of: HEMI, Maxent"),
        ("CLAMP", "perhaps", "must be true or false"),
        ("COVARIATE_NOISE", "a,Normal,0,1,b,Normal,0,1", "8 cells, but each row needs 5"),
        ("OCCURRENCES_CRS", "EPSG:99999999", "is not a CRS"),
        ("OCCURRENCES", "", "OCCURRENCES is needed"),
    ],
)
def test_bad_values_are_refused_by_name(read, name, given, message):
    with pytest.raises(InputError, match=message):
        read(name, given)


def test_sensitivity_disturbs_the_parameters_by_default(read):
    assert read("PARAMETER_NOISE", None, "sensitivity") == "Normal"
    assert read("PARAMETER_NOISE", None) == "None"

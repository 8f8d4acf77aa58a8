"""Zones, survey sites and scenarios through QGIS."""

import csv
from pathlib import Path

import pytest

from habitatmc.core import RunSettings, run_monte_carlo
from habitatmc.core.jobs import JOBS
from habitatmc.tests.virtual import sample_data

core = pytest.importorskip("qgis.core")


@pytest.fixture(scope="module")
def island(tmp_path_factory):
    folder = tmp_path_factory.mktemp("island")
    sample = sample_data(folder, size=50)
    inputs = {name.lower(): sample[name] for name in ("OCCURRENCES", "COVARIATES", "CATEGORICAL")}
    quick = {"method": "HEMI", "iterations": 20, "outputs": {"REPORT": None}}
    run = run_monte_carlo(RunSettings(**inputs, **quick, output_folder=folder / "run"))
    return sample | {"MODEL": run.files["OUTPUT_MODEL"]}


def applied(island):
    return {name: island[name] for name in ("MODEL", "COVARIATES")}


def styled(layer, job):
    from habitatmc.ui.styles import style_vectors

    style_vectors(layer, JOBS[job].outputs[0])
    return layer


def test_zones_keep_their_fields_and_agree_with_the_areas_of_qgis(run, island, project):
    zones = core.QgsVectorLayer(
        "CurvePolygonZ?crs=EPSG:32728&field=fid:int&field=since:date&field=park:string",
        "parks",
        "memory",
    )
    shapes = (
        "CurvePolygonZ(CircularString(490000 5360000 1, 500000 5360000 1, 490000 5360000 1))",
        "CurvePolygonZ((490000 5360000 0, 505000 5362000 0, 497000 5370000 0, 490000 5360000 0))",
        "",
    )
    for name, shape in zip(("Über", "=2", None), shapes, strict=True):
        feature = core.QgsFeature(zones.fields())
        feature.setAttributes([7, "2020-05-17", name])
        feature.setGeometry(core.QgsGeometry.fromWkt(shape))
        assert zones.dataProvider().addFeature(feature)
    project.addMapLayer(zones)
    results = run("zones", **applied(island), ZONES=zones.id(), ZONE_FIELD="park")
    layer = styled(core.QgsVectorLayer(results["OUTPUT"]), "zones")
    found = list(layer.getFeatures())
    assert [each["zone"] for each in found] == ["Über", "=2", "Zone 3"]
    assert [each["input_fid"] for each in found] == [7, 7, 7]
    assert found[0]["since"] == "2020-05-17" and layer.crs() == zones.crs()
    ruler = core.QgsDistanceArea()
    ruler.setSourceCrs(layer.crs(), project.transformContext())
    ruler.setEllipsoid("EPSG:7030")
    for each in found[:2]:
        assert each["area_km2"] == pytest.approx(ruler.measureArea(each.geometry()) / 1e6, 1e-4)
    assert layer.renderer().classAttribute() == "habitat_percent"
    assert [each.upperValue() for each in layer.renderer().ranges()] == [20, 40, 60, 80, 100]


def test_the_tutorials_questions_from_the_command_line(command_line, island, qgis_app, tmp_path):
    asked = {**applied(island), "REPORT": ""}
    zones = command_line.results("zones", **asked, ZONES=island["RESERVES"], OUTPUT="parks.shp")
    assert 0 < zones["PERCENT_INSIDE_LOWER"] < zones["PERCENT_INSIDE"] < 100
    layer = styled(core.QgsVectorLayer(zones["OUTPUT"]), "zones")
    assert layer.featureCount() == 5 and layer.renderer().classAttribute() == "habitat_pe"

    sites = command_line.results("surveysites", **asked, SITES=4, OUTPUT_FOLDER="sites")
    layer = styled(core.QgsVectorLayer(sites["OUTPUT"]), "surveysites")
    assert layer.labeling().settings().fieldName == "rank"
    waypoints = core.QgsVectorLayer(f"{sites['GPX']}|layername=waypoints")
    for site, waypoint in zip(layer.getFeatures(), waypoints.getFeatures(), strict=True):
        assert waypoint["name"] == site["name"]
        assert waypoint.geometry().asPoint().y() == pytest.approx(site["latitude"], abs=1e-6)

    futures = command_line.results(
        "scenarios",
        **{name: island[name] for name in ("MODEL", "SCENARIO_FOLDER")},
        BASELINE_COVARIATES=island["COVARIATES"],
        CONSTANT_COVARIATES="slope,radiation,soil_ph,landcover",
        DISPERSAL_DISTANCE=0,
        REPORT="",
        OUTPUT_FOLDER="futures",
    )
    rows = list(csv.DictReader(Path(futures["TABLE"]).read_text().splitlines()))
    mild, severe = (row for row in rows if row["kind"] == "group")
    assert len(rows) == 12 and float(severe["net_percent"]) < float(mild["net_percent"]) < 0
    assert mild["gain_km2"] == "0" and len(futures["CHANGE_MAPS"]) == 2

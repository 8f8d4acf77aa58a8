"""What QGIS knows about a layer counts."""

import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
import rasterio.shutil

pytest.importorskip("qgis.core")

import rasterio
from osgeo import gdal
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsGeometry,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingUtils,
    QgsRasterLayer,
    QgsRasterRange,
    QgsVectorLayer,
)
from rasterio.warp import transform

from habitatmc.core import load_settings, run_fit
from habitatmc.tests.data import awkward
from habitatmc.tests.data.helper import ring
from habitatmc.tests.qgis.helper import CRS, NORTH, RECORDS, WEST, read_map, write_raster


def memory_layer(kind, shapes, crs=CRS, field="number:integer", values=None):
    layer = QgsVectorLayer(f"{kind}?crs={crs}&field={field}", "my layer", "memory")
    for shape, value in zip(shapes, values or range(len(shapes)), strict=True):
        feature = QgsFeature(layer.fields())
        feature.setAttributes([value])
        feature.setGeometry(QgsGeometry.fromWkt(shape))
        assert layer.dataProvider().addFeature(feature)
    return layer


@pytest.fixture
def points(project, landscape):
    return project.addMapLayer(
        memory_layer("Point", [f"Point({x} {y})" for x, y in landscape.points])
    )


def test_a_layer_in_another_crs_gives_the_map_of_the_table(run, landscape):
    expected = read_map(run("fit")["MEAN"])
    degrees = zip(*transform(CRS, "EPSG:4326", *zip(*landscape.points, strict=True)), strict=True)
    layer = memory_layer("Point", [f"Point({x} {y})" for x, y in degrees], "EPSG:4326")
    np.testing.assert_array_equal(read_map(run("fit", OCCURRENCES=layer)["MEAN"]), expected)


def test_multipoints_are_split_and_empty_geometries_counted(run, landscape):
    halves = zip(landscape.points[::2], landscape.points[1::2], strict=True)
    shapes = [f"MultiPointZ(({a} {b} 7), ({c} {d} 8))" for (a, b), (c, d) in halves]
    layer = memory_layer("MultiPointZ", [*shapes, "", "MultiPointZ EMPTY"])
    results = run("fit", OCCURRENCES=layer, DROPPED="TEMPORARY_OUTPUT")
    assert results["OCCURRENCES_USED"] == RECORDS
    dropped = QgsProcessingUtils.mapLayerFromString(results["DROPPED"], run.context)
    assert dropped.featureCount() == 2


def test_a_selection_counts_when_asked_for(run, points):
    points.selectByExpression("number < 25")
    selected = QgsProcessingFeatureSourceDefinition(points.id(), True)
    assert run("fit", OCCURRENCES=selected)["OCCURRENCES_USED"] == 25
    assert run("fit", OCCURRENCES=points.id())["OCCURRENCES_USED"] == RECORDS
    points.removeSelection()
    with pytest.raises(QgsProcessingException, match="'my layer' has no records"):
        run("fit", OCCURRENCES=selected)


def test_a_filter_counts_on_a_layer_and_on_a_text_file(run, points, landscape):
    points.setSubsetString("number >= 20")
    assert run("fit", OCCURRENCES=points)["OCCURRENCES_USED"] == RECORDS - 20
    table = QgsVectorLayer(landscape.records, "table")
    table.setSubsetString(f"CAST(x AS float) > {WEST + 24_000}")
    east = sum(x > WEST + 24_000 for x, _ in landscape.points)
    assert run("fit", OCCURRENCES=table)["OCCURRENCES_USED"] == east < RECORDS


def test_fields_that_the_core_finds_by_name_reach_it(run, landscape):
    shapes = [f"Point({x} {y})" for x, y in landscape.points]
    states = ["ABSENT"] * 10 + ["PRESENT"] * (RECORDS - 10)
    layer = memory_layer("Point", shapes, field="occurrenceStatus:string", values=states)
    assert run("fit", OCCURRENCES=layer)["OCCURRENCES_USED"] == RECORDS - 10
    layer = memory_layer("Point", shapes, field="species:string", values=["a", "b"] * 30)
    with pytest.raises(QgsProcessingException, match="species"):
        run("fit", OCCURRENCES=layer)
    assert run("fit", OCCURRENCES=layer, SPECIES="b")["OCCURRENCES_USED"] == 30


@pytest.mark.parametrize("name", ["gbif.csv", "occurrence.txt"])
def test_a_download_with_a_stray_quote_loses_no_row(run, landscape, tmp_path, name):
    lons, lats = transform(CRS, "EPSG:4326", *zip(*landscape.points, strict=True))
    places = ['"The Pass', *["valley"] * (RECORDS - 1)]
    rows = ["\t".join(map(str, row)) for row in zip(places, lats, lons, strict=True)]
    path = tmp_path / name
    path.write_text("\n".join(["locality\tdecimalLatitude\tdecimalLongitude", *rows]))
    assert run("fit", OCCURRENCES=str(path))["OCCURRENCES_USED"] == RECORDS


def test_a_layer_of_points_that_lost_rows_at_a_quote_is_read_from_its_file(
    run, landscape, tmp_path
):
    lines = [f"{x}\t{y}\t{chr(34) * (n == 5)}Old oak" for n, (x, y) in enumerate(landscape.points)]
    (tmp_path / "a.csv").write_text("\n".join(["east m\tnorth m\tplace", *lines]))
    options = f"?delimiter=%5Ct&xField=east%20m&yField=north%20m&crs={CRS}"
    layer = QgsVectorLayer((tmp_path / "a.csv").as_uri() + options, "download", "delimitedtext")
    assert layer.featureCount() < RECORDS
    assert run("fit", OCCURRENCES=layer)["OCCURRENCES_USED"] == RECORDS
    assert f"its file has {RECORDS}" in run.log


def test_a_zipped_table_and_any_extension_are_read(run, landscape, tmp_path):
    with zipfile.ZipFile(tmp_path / "download.zip", "w") as archive:
        archive.write(landscape.records, "records.csv")
    zipped = str(tmp_path / "download.zip")
    layer = QgsVectorLayer(f"/vsizip/{zipped}/records.csv", "download")
    for given in (zipped, layer):
        assert run("fit", OCCURRENCES=given)["OCCURRENCES_USED"] == RECORDS
    layer.setSubsetString("x IS NOT NULL")
    with pytest.raises(QgsProcessingException, match="unpack it"):
        run("fit", OCCURRENCES=layer)
    renamed = shutil.copy(landscape.records, tmp_path / "records.dat")
    assert run("fit", OCCURRENCES=str(renamed))["OCCURRENCES_USED"] == RECORDS


def test_a_layers_field_of_zeros_and_ones_stops_the_run(run, landscape, tmp_path):
    lines = [f"{x},{y},{int(n < 599)}" for n, (x, y) in enumerate(landscape.points * 10)]
    (tmp_path / "plots.csv").write_text("\n".join(["x,y,Galium", *lines]))
    uri = f"{(tmp_path / 'plots.csv').as_uri()}?xField=x&yField=y&crs={CRS}"
    layer = QgsVectorLayer(uri, "plots", "delimitedtext")
    with pytest.raises(QgsProcessingException, match="'Galium' of OCCURRENCES may mark absences"):
        run("fit", OCCURRENCES=layer)
    assert run("fit", OCCURRENCES=layer, ALL_PRESENCES=True)["OCCURRENCES_USED"] == RECORDS


def test_unusual_coordinate_columns_can_be_named(run, landscape, tmp_path):
    xs, ys = transform(CRS, "EPSG:3857", *zip(*landscape.points, strict=True))
    path = tmp_path / "survey.csv"
    path.write_text("b,a\n" + "".join(f"{y},{x}\n" for x, y in zip(xs, ys, strict=True)))
    results = run(
        "fit", OCCURRENCES=str(path), X_FIELD="a", Y_FIELD="b", OCCURRENCES_CRS="EPSG:3857"
    )
    assert results["OCCURRENCES_USED"] == RECORDS


def test_a_curved_study_area_masks_the_map(run):
    x, y = WEST + 26_000, NORTH - 12_000
    circle = f"CurvePolygon(CircularString({x - 10_000} {y}, {x + 10_000} {y}, {x - 10_000} {y}))"
    mean = read_map(run("fit", STUDY_AREA=memory_layer("CurvePolygon", [circle]))["MEAN"])
    assert np.isfinite(mean).sum() == pytest.approx(np.pi * 10**2, rel=0.02)


@pytest.mark.parametrize("by", [QgsRasterLayer.id, QgsRasterLayer.source])
def test_a_raster_layers_name_and_no_data_count(run, project, landscape, by):
    layer = project.addMapLayer(QgsRasterLayer(landscape.heat, "warmth"))
    layer.dataProvider().setUserNoDataValue(1, [QgsRasterRange(np.nan, 2), QgsRasterRange(5, 5)])
    results = run("fit", COVARIATES=[by(layer), landscape.rain])
    masked = np.isnan(read_map(results["MEAN"])).all(axis=0)
    assert np.flatnonzero(masked).tolist() == [0, 1, 2, 5]
    assert "warmth" in Path(results["OUTPUT_FOLDER"], "settings.json").read_text()


def test_a_raster_layers_crs_replaces_the_files(run, points, landscape, tmp_path):
    layer = QgsRasterLayer(write_raster(tmp_path / "a.tif", read_map(landscape.heat), "EPSG:32610"))
    layer.setCrs(QgsCoordinateReferenceSystem(CRS))
    results = run("fit", OCCURRENCES=points, COVARIATES=[layer])
    assert results["OCCURRENCES_USED"] == RECORDS
    with rasterio.open(results["MEAN"]) as mean:
        assert mean.crs == CRS


def test_a_raster_that_processing_loads_keeps_its_whole_name(run, landscape, tmp_path):
    with zipfile.ZipFile(tmp_path / "climate.zip", "w") as archive:
        archive.write(landscape.heat, "wc2.1_bio_1.tif")
    run("fit", COVARIATES=[f"/vsizip/{tmp_path}/climate.zip/wc2.1_bio_1.tif"])
    assert "\nwc2.1_bio_1," in (tmp_path / "out" / "covariates.csv").read_text()


def test_a_temporary_raster_is_pointed_out(run, landscape):
    path = QgsProcessingUtils.generateTempFilename("step.tif")
    run("fit", COVARIATES=[write_raster(path, read_map(landscape.heat))])
    assert "'step' is temporary" in run.log


def test_an_output_never_replaces_a_file_behind_a_virtual_raster(run, landscape, tmp_path):
    tile = write_raster(tmp_path / "tile.tif", read_map(landscape.heat))
    rasterio.shutil.copy(tile, tmp_path / "mosaic.vrt", driver="VRT")
    with pytest.raises(QgsProcessingException, match="would overwrite an input"):
        run("fit", COVARIATES=[str(tmp_path / "mosaic.vrt")], MEAN=tile)


def test_unusable_layers_are_refused_by_name(run, project, landscape, tmp_path):
    tiles = f"type=xyz&url={tmp_path.as_uri()}/{{z}}/{{x}}/{{y}}.png"
    web = project.addMapLayer(QgsRasterLayer(tiles, "street map", "wms"))
    moved = project.addMapLayer(QgsRasterLayer(str(tmp_path / "gone.tif"), "moved away"))
    lines = memory_layer("LineString", ["LineString(0 0, 1 1)"])
    filtered = QgsProcessingFeatureSourceDefinition(landscape.records, featureLimit=50)
    for changes, message in [
        ({"COVARIATES": [landscape.heat, web.id()]}, "'street map' is a web service"),
        ({"COVARIATES": [landscape.heat, moved.id()]}, "'moved away' could not be loaded"),
        ({"COVARIATES": [landscape.heat, "absent.tif"]}, "'absent.tif' could not be loaded"),
        ({"OCCURRENCES": "absent.csv"}, "'absent.csv' could not be loaded"),
        ({"OCCURRENCES": lines}, "'my layer' holds lines or polygons"),
        ({"STUDY_AREA": lines}, "'my layer' is not a layer of polygons"),
        ({"STUDY_AREA": "absent.gpkg"}, "'absent.gpkg' could not be loaded"),
        ({"DROPPED": landscape.records}, "would overwrite an input"),
        ({"OCCURRENCES": filtered, "REPORT": landscape.records}, "would overwrite an input"),
        ({"MEAN": str(tmp_path / "mean.asc")}, "must end in .tif"),
    ]:
        with pytest.raises(QgsProcessingException, match=message):
            run("fit", **changes)
        assert not (tmp_path / "out").exists()


def test_a_loaded_sheet_is_read_below_its_title_and_the_run_can_be_repeated(run, tmp_path):
    late = [["Survey"], [], ["lon", "lat", "presence"], *awkward.marked([1], [0])]
    book = awkward.workbook(tmp_path / "book.xlsx", early=late[:9], late=late)
    sheet = QgsVectorLayer(f"{book}|layername=late", "late")
    results = run("fit", **awkward.inputs(tmp_path, OCCURRENCES=sheet))
    again = run_fit(load_settings(Path(results["OUTPUT_FOLDER"], "settings.json"))[1])
    assert results["OCCURRENCES_USED"] == again.numbers["OCCURRENCES_USED"] == awkward.PRESENCES


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_points_and_polygons_are_found_among_a_files_layers(run, tmp_path):
    folders = {"west": [ring(-60, -10, -50, 10)], "seen": awkward.SEEN}
    whole = awkward.kml(tmp_path / "all.kml", **folders, east=[ring(-50, -10, -40, 10)])
    given = awkward.inputs(tmp_path, OCCURRENCES=whole, STUDY_AREA=whole)
    assert np.isfinite(read_map(run("fit", **given)["MEAN"])).sum() == 400
    layers = str(tmp_path / "all.gpkg")
    gdal.VectorTranslate(layers, whole)
    assert run("fit", **given | {"OCCURRENCES": layers})["OCCURRENCES_USED"] == awkward.PRESENCES
    with pytest.raises(QgsProcessingException, match="holds polygons in 2 layers"):
        run("fit", **given | {"STUDY_AREA": layers})


def test_a_selection_a_filter_and_a_limit_hold_together(run, project, landscape):
    layer = project.addMapLayer(QgsVectorLayer(landscape.records, "records"))
    layer.selectByIds(list(range(1, 41)))
    part = QgsProcessingFeatureSourceDefinition(layer.id(), True, filterExpression="$id > 10")
    assert run("fit", OCCURRENCES=part)["OCCURRENCES_USED"] == 30
    part.featureLimit = 20
    assert run("fit", OCCURRENCES=part)["OCCURRENCES_USED"] == 20

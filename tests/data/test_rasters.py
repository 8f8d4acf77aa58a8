"""Raster files as users bring them."""

from dataclasses import replace

import numpy as np
import pytest
import rasterio
import rasterio.shutil
from rasterio.transform import Affine

from habitatmc.core.common.errors import InputError
from habitatmc.core.data.rasters.covariates import covariate_names
from habitatmc.core.settings.sources import PointSource, RasterSource
from habitatmc.tests.data.helper import (
    DEGREES,
    LEFT,
    TOP,
    UTM,
    WGS84,
    cells_of,
    points_in,
    ramp,
    raster,
    study,
    survey,
    told,
    whole,
)


def test_origins_that_differ_by_a_hair_are_the_same_grid(tmp_path, in_degrees):
    other = raster(tmp_path / "b.tif", ramp(), cells_of(1 + 1e-12, -70 + 1e-9, -1e-9), WGS84)
    landscape = survey(in_degrees, other)
    assert [c.alignment for c in landscape.covariates] == ["Same grid"] * 2
    np.testing.assert_array_equal(whole(landscape.stack), [ramp(), ramp()])


def test_rectangular_cells(tmp_path):
    source = raster(tmp_path / "a.tif", ramp(), cells_of(100, down=40))
    points = PointSource(
        columns={"x": LEFT + np.array([50, 250, 50]), "y": TOP - np.array([5, 50, 130])}
    )
    found = study(points, source)
    assert found.occurrences.values[0].tolist() == [0, 32, 90]
    assert found.landscape.area_km2 == pytest.approx(600 * 0.004, rel=1e-3)


@pytest.mark.parametrize("first", [True, False])
def test_south_up(tmp_path, plain, first):
    flipped = raster(tmp_path / "up.tif", ramp()[::-1], Affine(100, 0, LEFT, 0, 100, TOP - 2000))
    stack = survey(*((flipped, plain) if first else (plain, flipped))).stack
    assert stack.grid == survey(plain).stack.grid
    np.testing.assert_array_equal(whole(stack), [ramp(), ramp()])


@pytest.mark.parametrize(
    ("driver", "name"),
    [("AAIGrid", "a.asc"), ("VRT", "a.vrt"), ("netCDF", "a.nc"), ("HFA", "a.img")],
)
@pytest.mark.parametrize("crs", [UTM, WGS84])
def test_other_formats_equal_geotiff(tmp_path, driver, name, crs):
    values = np.where(ramp() == 7, -9999, ramp() / 4).astype(np.float32)
    tiff = raster(
        tmp_path / "t.tif", values, DEGREES if crs == WGS84 else cells_of(100), crs, nodata=-9999
    )
    rasterio.shutil.copy(tiff.path, tmp_path / name, driver=driver)
    stack = survey(tiff, RasterSource(str(tmp_path / name))).stack
    assert stack.alignments == ("Same grid", "Same grid")
    np.testing.assert_array_equal(*whole(stack))
    assert survey(RasterSource(str(tmp_path / name))).cell_count == 599


def test_netcdf_variables_alone_or_all_together(tmp_path):
    tiff = raster(tmp_path / "t.tif", np.array([ramp(), -ramp()]), DEGREES, WGS84)
    rasterio.shutil.copy(tiff.path, tmp_path / "a.nc", driver="netCDF")
    one = survey(RasterSource(f'NETCDF:"{tmp_path / "a.nc"}":Band2')).stack
    assert one.names == ("Band2",)
    np.testing.assert_array_equal(whole(one)[0], -ramp())
    both = survey(RasterSource(str(tmp_path / "a.nc"))).stack
    assert both.names == ("Band1", "Band2")
    np.testing.assert_array_equal(whole(both), [ramp(), -ramp()])


def test_bands_of_a_stack_are_named_by_description(tmp_path):
    bands = np.array([ramp(), ramp() * 2, ramp() * 3])
    source = raster(tmp_path / "env.tif", bands, set_up={"descriptions": ("heat", None, "rain")})
    assert covariate_names([source]) == ("heat", "env_2", "rain")
    np.testing.assert_array_equal(whole(survey(source).stack), bands)


def test_an_integer_layer_first_truncates_nothing(tmp_path):
    first = raster(tmp_path / "a.tif", ramp().astype(np.int16))
    second = raster(tmp_path / "b.tif", ramp() / 8)
    np.testing.assert_array_equal(whole(survey(first, second).stack)[1], ramp() / 8)


def test_scale_and_offset_give_real_units(tmp_path):
    stored = (2881 + ramp()).astype(np.uint16)
    stored[-1, -1] = 65535
    scaling = {"scales": (0.1,), "offsets": (-273.15,)}
    found = study(
        points_in([0, 1, 2]), raster(tmp_path / "t.tif", stored, nodata=65535, set_up=scaling)
    )
    assert found.occurrences.values[0, 0] == np.float32(14.95)
    assert found.landscape.covariates[0].minimum == pytest.approx(14.95)
    assert found.landscape.cell_count == 599


def test_the_mask_is_joint_and_losses_are_told_by_layer(tmp_path, progress):
    first = raster(tmp_path / "a.tif", np.where(ramp() < 3, -1, ramp()), nodata=-1)
    second = raster(tmp_path / "b.tif", np.where(np.isin(ramp(), (0, 9)), -1, ramp()), nodata=-1)
    landscape = survey(first, second, progress=progress)
    assert landscape.cell_count == 596
    assert [c.cells_lost for c in landscape.covariates] == [2, 1]
    assert "a 2, b 1" in told(progress)
    assert np.isnan(landscape.stack.values_at(np.array([1, 9, -1]))).all()


def test_nan_and_infinity_are_masked(tmp_path):
    values = ramp()
    values[0, :3] = np.nan, np.inf, -np.inf
    landscape = survey(raster(tmp_path / "a.tif", values))
    assert (landscape.cell_count, landscape.covariates[0].minimum) == (597, 3)


def test_no_data_set_only_on_the_layer(tmp_path):
    source = raster(tmp_path / "a.tif", ramp() / np.float32(10), nodata=0)
    assert survey(replace(source, nodata_ranges=((1, 0.7, 0.7), (1, 50, np.inf)))).cell_count == 498
    assert survey(replace(source, use_file_nodata=False)).cell_count == 600


def test_no_data_on_a_scaled_layer_is_in_the_units_shown(tmp_path):
    scaling = {"scales": (0.1,), "offsets": (-273.15,)}
    source = raster(tmp_path / "t.tif", (2881 + ramp()).astype(np.uint16), set_up=scaling)
    landscape = survey(replace(source, nodata_ranges=((1, 14.95, 14.95),)))
    assert (landscape.cell_count, landscape.sample.cells[0]) == (599, 1)


def test_a_mask_band_counts(tmp_path, plain):
    with rasterio.open(plain.path, "r+") as file:
        file.write_mask(ramp() >= 10)
    assert survey(plain).cell_count == 590


def test_large_integers_beside_the_no_data_value_survive(tmp_path):
    values = (ramp().astype(np.int64) * 1000 + 2_000_000_000).astype(np.int32)
    assert survey(raster(tmp_path / "a.tif", values, nodata=2_000_000_001)).cell_count == 600


@pytest.mark.parametrize(
    ("marker", "dtype"),
    [
        (-9999, "float32"),
        (-3.4e38, "float32"),
        (9.96921e36, "float32"),
        (-1.7e308, "float64"),
        (-32768, "int16"),
        (65535, "uint16"),
        (-2147483648, "int32"),
        (-9999.9, "float64"),
    ],
)
def test_untagged_markers_are_never_data(tmp_path, progress, marker, dtype):
    values = ramp().astype(dtype)
    values[3, 4] = marker
    landscape = survey(raster(tmp_path / "a.tif", values), progress=progress)
    summary = landscape.covariates[0]
    assert (landscape.cell_count, summary.minimum, summary.maximum) == (599, 0, 599)
    assert np.isnan(landscape.stack.values_at(np.array([94]))).all()
    assert "not tagged as no-data" in told(progress, warnings_only=True)


def test_a_marker_is_not_blended_into_resampled_or_scaled_cells(tmp_path, plain):
    fine = np.ones((40, 60), np.int16) + np.arange(60, dtype=np.int16)
    fine[5, 5] = -9999
    source = raster(tmp_path / "f.tif", fine, cells_of(50), set_up={"scales": (0.5,)})
    assert survey(plain, source).covariates[1].minimum == 0.75


def test_real_values_that_resemble_markers_are_kept(tmp_path):
    depth = np.linspace(-10_500, 0, 600, dtype=np.float32).reshape(20, 30)
    depth[5, 5] = -9999
    yes_or_no = np.where(ramp() < 300, 0, 255).astype(np.uint8)
    classes = np.where(ramp() < 500, ramp() % 3, 255).astype(np.uint8)
    sources = (
        raster(tmp_path / f"{n}.tif", v)
        for n, v in zip("abc", (depth, yes_or_no, classes), strict=True)
    )
    assert survey(*sources, categorical=("c",)).cell_count == 600


def test_no_crs_takes_the_layers_then_another_inputs(tmp_path, plain, progress):
    bare = raster(tmp_path / "bare.tif", ramp(), crs=None)
    assert "UTM zone 34N" in survey(replace(bare, crs="EPSG:32634")).stack.grid.crs
    assert "UTM zone 33N" in survey(bare, plain, progress=progress).stack.grid.crs
    assert "No CRS is set for bare: that of 'plain'" in told(progress)
    found = study(points_in([0, 1, 2]), bare, progress=progress)
    assert "UTM zone 33N" in found.landscape.stack.grid.crs
    assert "that of the occurrences" in told(progress)


def test_no_crs_anywhere_is_metres_or_degrees_by_its_look(tmp_path, progress):
    assert (
        survey(raster(tmp_path / "m.tif", ramp(), crs=None), progress=progress).stack.grid.crs == ""
    )
    assert "assumed to be metres" in told(progress)
    degrees = raster(tmp_path / "d.tif", ramp(), cells_of(0.5, -70, 0), crs=None)
    assert survey(degrees, progress=progress).stack.grid.is_geographic
    assert "look like degrees" in told(progress)


def test_metres_without_a_crs_are_never_taken_for_degrees(tmp_path, in_degrees):
    with pytest.raises(InputError, match=r"'bare' has no CRS.*not degrees"):
        survey(in_degrees, raster(tmp_path / "bare.tif", ramp(), crs=None))


def test_longitudes_from_0_to_360(tmp_path):
    longitudes = np.tile(np.arange(360, dtype=np.float32), (20, 1))
    source = raster(tmp_path / "a.tif", longitudes, cells_of(1, 0, 10), WGS84)
    points = PointSource(columns={"lon": [-100, 20.5, -0.5], "lat": [5, 5, 5]})
    found = study(points, source).occurrences
    assert found.values[0].tolist() == [260, 20, 359]
    assert found.x.tolist() == [260, 20.5, 359.5]
    usual = raster(tmp_path / "b.tif", longitudes, cells_of(1, -180, 10), WGS84)
    np.testing.assert_array_equal(
        whole(survey(usual, source).stack)[1], np.roll(longitudes, 180, 1)
    )


def test_a_constant_covariate_is_dropped_with_its_mask(tmp_path, plain, progress):
    flat = raster(tmp_path / "flat.tif", np.where(ramp() < 9, np.nan, 4))
    landscape = survey(flat, plain, progress=progress)
    assert (landscape.stack.names, landscape.cell_count) == (("plain",), 600)
    assert "'flat' is constant" in told(progress, warnings_only=True)
    with pytest.raises(InputError, match="No covariate varies"):
        survey(flat)


def test_a_model_gets_its_covariates_by_name_and_in_its_order(tmp_path, plain):
    flat = raster(tmp_path / "flat_2050.tif", np.full((20, 30), 4.0))
    spare = raster(tmp_path / "spare.tif", np.full((20, 30), np.nan))
    options = {"layers": {"flat": "flat_2050", "plain": "plain"}}
    stack = survey(plain, spare, flat, categorical=("flat",), options=options).stack
    assert (stack.names, stack.categorical) == (("flat", "plain"), (True, False))
    with pytest.raises(InputError, match="2 layers the name 'plain'"):
        survey(plain, flat, options={"layers": {"plain": "flat_2050"}})


def test_two_layers_with_one_name_are_told_apart_whatever_their_order(tmp_path, plain):
    now, later = (raster(tmp_path / folder / "bio1.tif", ramp()) for folder in ("now", "later"))
    assert covariate_names([now, later]) == ("bio1_now", "bio1_later")
    assert covariate_names([later, now]) == ("bio1_later", "bio1_now")
    assert covariate_names([plain, plain]) == ("plain",)


def test_layers_that_cannot_be_used_are_refused_by_name(tmp_path, plain):
    (tmp_path / "text.tif").write_text("not a raster")
    cut = raster(tmp_path / "cut.tif", ramp(200, 300), compress="deflate")
    data = (tmp_path / "cut.tif").read_bytes()
    (tmp_path / "cut.tif").write_bytes(data[: len(data) // 2])
    cases = {
        "'gone' cannot be read": RasterSource(str(tmp_path / "gone.tif")),
        "'text' cannot be read": RasterSource(str(tmp_path / "text.tif")),
        "'cut' cannot be read": cut,
        "'photo' has no position": raster(tmp_path / "photo.tif", ramp(), None, None),
        "'far'.*do not overlap": raster(tmp_path / "far.tif", ramp(), cells_of(100, 0, 4e6)),
        "no data in .*: void": raster(tmp_path / "void.tif", ramp() * np.nan),
        "'Tiles' is a web map.*GeoTIFF": RasterSource("type=xyz&url=file:///none", "Tiles"),
    }
    for message, source in cases.items():
        with pytest.raises(InputError, match=message) as error:
            survey(source, plain)
        assert "\n" not in str(error.value)


def test_layers_that_share_no_cell(tmp_path):
    north = raster(tmp_path / "north.tif", np.where(ramp() < 300, ramp(), np.nan))
    south = raster(tmp_path / "south.tif", np.where(ramp() < 300, np.nan, ramp()))
    with pytest.raises(InputError, match=r"No cell has data in every.*north 300, south 300"):
        survey(north, south)


def test_classes_are_listed_and_limited(tmp_path, plain):
    classes = raster(tmp_path / "c.tif", (ramp() % 3 * 10).astype(np.uint8))
    assert survey(classes, categorical=(" C",)).covariates[0].classes == (0, 10, 20)
    cases = {
        "fractions": ramp() / 2,
        "over 2,000 classes": ramp(50, 50),
        "codes beyond": ramp().astype(np.int32) + 2**25,
    }
    for message, values in cases.items():
        with pytest.raises(InputError, match=message):
            survey(raster(tmp_path / "bad.tif", values), categorical=("bad",))
    with pytest.raises(InputError, match=r"CATEGORICAL names 'soil'.*plain"):
        survey(plain, categorical=("soil",))


def test_class_codes_that_are_not_declared_draw_a_warning(tmp_path, plain, progress):
    survey(plain, raster(tmp_path / "soil.tif", ramp() % 4), progress=progress)
    assert [note.text[:29] for note in progress.notes] == ["'soil' holds only 4 whole num"]


def test_too_many_covariates_are_refused_before_any_is_opened():
    with pytest.raises(InputError, match="501 covariates; the limit is 500"):
        survey(*(RasterSource(f"missing{i}.tif") for i in range(501)))


def test_a_relative_path_is_read_from_any_directory(tmp_path, plain, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stack = survey(RasterSource("plain.tif")).stack
    monkeypatch.chdir(tmp_path.parent)
    np.testing.assert_array_equal(whole(stack)[0], ramp())


def test_spaces_and_accents_in_paths(tmp_path):
    source = raster(tmp_path / "données d'été" / "précip 2.1.tif", ramp())
    assert survey(source).stack.names == ("précip 2.1",)

"""Cells without data that a raster does not tag, and formats that GDAL misreads."""

import numpy as np
import pytest
import rasterio

from habitatmc.core.common.errors import InputError
from habitatmc.core.settings.sources import RasterSource
from habitatmc.tests.data.awkward import HEAT, R_GRID, ascii_grid, grd, netcdf
from habitatmc.tests.data.helper import READS_A_LEADING_NAN, ramp, raster, survey, told, whole

RANDOM = np.random.default_rng(0)
SHAPE = (60, 100)


def filled(low, high, *codes):
    """Whole numbers, with a row of each code."""
    values = RANDOM.integers(low, high + 1, SHAPE).astype(np.float32)
    values[: len(codes)] = np.array(codes)[:, None]
    return values


@pytest.mark.parametrize(
    ("low", "high", "codes"),
    [
        (0, 100, (200, 200, 200, 253)),
        (0, 100, (249, 250, 251, 252, 253, 254, 255)),
        (0, 200, (255,)),
        (0, 20_000, (32761, 32766, -32768)),
        (14_000, 15_500, (0,)),
        (0, 900, (-8888, -1000, 20_000)),
    ],
)
def test_repeated_values_far_beyond_the_others_are_masked_and_counted(
    tmp_path, progress, low, high, codes
):
    found = survey(raster(tmp_path / "a.tif", filled(low, high, *codes)), progress=progress)
    assert found.cell_count == 100 * (60 - len(codes))
    assert f"Masked: {100 * len(codes)} cells" in told(progress, warnings_only=True)


@pytest.mark.parametrize(
    "values",
    [
        np.round(RANDOM.lognormal(3, 2.5, SHAPE)),
        np.kron(RANDOM.pareto(0.7, (12, 20)), np.ones((5, 5))),
        np.maximum(RANDOM.normal(0, 50, SHAPE), 0),
        np.minimum(RANDOM.integers(0, 400, SHAPE), 255),
        filled(55, 100, *[0] * 30),
        RANDOM.choice([10, 11, 12, 20, 30, 210], SHAPE),
    ],
    ids=["long tail", "coarse outliers", "many zeros", "saturated", "canopy", "classes"],
)
def test_real_values_are_kept(tmp_path, values):
    assert survey(raster(tmp_path / "a.tif", values.astype(np.float32))).cell_count == 6000


@pytest.mark.parametrize(
    ("tags", "values", "cells"),
    [
        ({"valid_range": "{0,100}"}, filled(0, 100, 101, 110), 5800),
        ({"valid_min": "-2000"}, filled(-2000, 10_000, -3000), 5900),
        ({"valid_range": "7500, 65535"}, filled(270, 320), 6000),
        ({"valid_range": "0, 1"}, filled(0, 10_000), 6000),
    ],
)
def test_a_valid_range_counts_unless_it_is_in_other_units(tmp_path, tags, values, cells):
    source = raster(tmp_path / "a.tif", values)
    with rasterio.open(source.path, "r+") as file:
        file.update_tags(1, **tags)
    assert survey(source).cell_count == cells


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("dtype", ["float32", "uint16"])
def test_the_alpha_band_that_gdal_adds_to_a_stack_masks_every_band(tmp_path, dtype):
    bands = np.array([ramp(), ramp() * 2], dtype) * (ramp() >= 50)
    source, path = raster(tmp_path / "whole.tif", bands, nodata=0), str(tmp_path / "a.tif")
    pytest.importorskip("osgeo.gdal").Warp(path, source.path, dstAlpha=True)
    found = survey(RasterSource(path))
    assert (found.stack.names, found.cell_count) == (("a_1", "a_2"), 550)


def test_the_last_of_four_bands_of_bytes_is_alpha_only_if_it_looks_it(tmp_path):
    def stack(name, last):
        found = survey(raster(tmp_path / name, np.array([HEAT, HEAT, HEAT, last], np.uint8)))
        return len(found.stack.names), found.cell_count

    assert stack("cover.tif", ramp() // 50) == (4, 600)
    assert stack("clipped.tif", 255 * (ramp() >= 50)) == (3, 550)


def test_an_alpha_band_may_be_named(tmp_path):
    bands, names = np.array([HEAT, 255 * (ramp() >= 50)]), {"descriptions": ["heat", "Alpha"]}
    found = survey(raster(tmp_path / "a.tif", bands.astype(np.int16), alpha="YES", set_up=names))
    assert (found.stack.names, found.cell_count) == (("a",), 550)


@pytest.mark.parametrize("gap", ["nan", "NaN", "NA", "-nan", "*", "null", "NAN", "-1.#IND"])
def test_no_word_in_an_ascii_grid_is_read_as_zero(tmp_path, gap):
    source = RasterSource(ascii_grid(tmp_path / "a.asc", gap))
    if gap in ("nan", "NaN") and READS_A_LEADING_NAN:
        assert survey(source).cell_count == 400
    else:
        with pytest.raises(InputError, match=r"would be read as 0|cannot be read"):
            survey(source)


@pytest.mark.parametrize(
    ("order", "axes"), [("BIL", (1, 0, 2)), ("BSQ", (0, 1, 2)), ("BIP", (1, 2, 0))]
)
def test_an_r_grid_of_several_bands(tmp_path, order, axes):
    bands = np.array([HEAT / 4, -HEAT], ">f4")
    terms = {"datatype": "FLT4S", "byteorder": "big", "nbands": 2, "layername": "a:b"}
    path = grd(tmp_path / "e.grd", bands.transpose(axes), **R_GRID | terms, bandorder=order)
    stack = survey(RasterSource(path)).stack
    assert stack.names == ("a", "b") and stack.grid.bounds == (-70, -10, -40, 10)
    np.testing.assert_array_equal(whole(stack), bands)


def test_a_diva_grid_by_either_of_its_files(tmp_path):
    terms = {"Columns": 30, "Rows": 20, "MinX": -70, "MaxX": -40, "MinY": -10, "MaxY": 10}
    terms |= {"Projection": "GEOGRAPHIC", "Datum": "WGS84", "DataType": "INT2BYTES"}
    grd(tmp_path / "a.grd", HEAT, **terms, NoDataValue=0)
    for name in ("a.grd", "a.gri"):
        values = whole(survey(RasterSource(str(tmp_path / name))).stack)[0]
        np.testing.assert_array_equal(values, np.where(HEAT, HEAT, np.nan))
    (tmp_path / "a.gri").write_bytes(b"cut")
    with pytest.raises(InputError, match="shorter than its header says"):
        survey(RasterSource(str(tmp_path / "a.grd")))


def test_the_steps_of_a_netcdf_variable_must_be_chosen(tmp_path):
    path = netcdf(tmp_path, "depth", "m")
    with pytest.raises(InputError, match="2 steps of depth: 0, 3653"):
        survey(RasterSource(path))
    with pytest.raises(InputError, match="no band 3"):
        survey(RasterSource(f"{path}|bands=3"))
    first = survey(RasterSource(f"{path}|bands=1")).stack
    assert first.names == ("thetao",)
    np.testing.assert_array_equal(whole(first)[0], HEAT)
    assert len(survey(RasterSource(path, bands="all")).covariates) == 2
    assert len(survey(RasterSource(netcdf(tmp_path, "z", "unknown"))).covariates) == 2

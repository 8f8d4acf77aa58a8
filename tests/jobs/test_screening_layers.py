"""Screening's layers, given to the next run, are the covariates that it suggested."""

import numpy as np
import pytest

from habitatmc.core import InputError, RasterSource, RunSettings, run_screen_covariates
from habitatmc.tests.virtual import write_raster


def screened(covariates, folder, **changes):
    asked = {"covariates": covariates, "output_folder": folder, "outputs": {"REPORT": None}}
    return run_screen_covariates(RunSettings(**asked, **changes))


def test_plain_files_pass_as_plain_paths(world, tmp_path):
    twin = write_raster(tmp_path / "twin.tif", 3 * world.values[0])
    result = screened([twin, *world.paths], tmp_path / "a", always_keep="heat", categorical="soil")
    assert result.files["COVARIATES"] == world.paths


@pytest.mark.parametrize("bands", [[0, 0], [0, 0, 1], [0, 1]])
def test_bands_names_masks_and_a_crs_are_passed_on(world, tmp_path, bands):
    stack = write_raster(tmp_path / "stack.tif", world.values[bands], crs=None)
    sources = [
        RasterSource(stack, "climate", "EPSG:32632"),
        RasterSource(world.paths[2], "slope, in %", "", ((1, -np.finfo(float).max, 140.0),), False),
    ]
    first = screened(sources, tmp_path / "a", always_keep="climate_2")
    again = screened(first.files["COVARIATES"], tmp_path / "b")
    assert first.numbers["COVARIATES_SUGGESTED"] == len(set(bands)) + 1
    assert again.numbers == first.numbers and not again.result.dropped
    kept = [each for each in first.result.covariates if each.name in first.result.suggested]
    assert list(again.result.covariates) == kept


def test_damaged_options_in_a_path_are_refused():
    with pytest.raises(InputError, match="no-data options"):
        RasterSource("a.tif|nodata_ranges=[[1")

"""What the inputs do to the finished map."""

import numpy as np
import pytest
import rasterio
from scipy.stats import spearmanr

from habitatmc.core import InputError, RasterSource, RunSettings, run_monte_carlo
from habitatmc.core.jobs.sampledata.virtual_island import make_island
from habitatmc.core.settings.sources import PointSource
from habitatmc.tests.data.helper import raster

ISLAND = make_island(seed=0, size=200)


def layer(folder, name, values, **profile):
    return raster(folder / f"{name}.tif", values, ISLAND.grid.transform, ISLAND.grid.crs, **profile)


def layers(folder, **changed):
    names = ("temperature", "precipitation", "landcover")
    return tuple(layer(folder, n, changed.get(n, ISLAND.covariates[n])) for n in names)


def records(intensity, count, seed=0):
    chances = np.nan_to_num(intensity).ravel()
    cells = np.random.default_rng(seed).choice(chances.size, count, p=chances / chances.sum())
    return PointSource(columns=dict(zip("xy", ISLAND.grid.centres(cells), strict=True)))


def mean_map(folder, **settings):
    settings = {"iterations": 5, "categorical": ("landcover",), **settings}
    result = run_monte_carlo(
        RunSettings(output_folder=str(folder), outputs={"REPORT": None}, **settings)
    )
    with rasterio.open(result.files["MEAN"]) as file:
        values = file.read()[0]
        return np.where(values == file.nodata, np.nan, values)


@pytest.mark.parametrize("method", ["HEMI", "Maxent"])
def test_effort_and_target_groups_take_the_roads_out_of_the_map(tmp_path, method):
    temperature, rain = ISLAND.covariates["temperature"], ISLAND.covariates["precipitation"]
    roads = np.zeros((200, 200), bool)
    roads[::10] = roads[:, ::10] = True
    # Roads keep to the warm lowlands and to the dry side of the island.
    effort = 1 + 60.0 * (roads & ((temperature > 13.5) | (rain < 1150))) + 0 * rain
    surveys = [records(ISLAND.suitability * effort, 300, seed) for seed in range(3)]
    inputs = {"covariates": layers(tmp_path), "method": method}
    land = ~np.isnan(rain)

    def agreement(name, **background):
        maps = (mean_map(tmp_path / name, occurrences=s, **inputs, **background) for s in surveys)
        return np.mean([np.corrcoef(found[land], ISLAND.suitability[land])[0, 1] for found in maps])

    biased = agreement("biased")
    with_effort = agreement("effort", bias=layer(tmp_path, "effort", effort))
    with_group = agreement("group", background=records(effort, 2000, seed=9))
    print(f"{method}: {biased:.2f} biased, {with_effort:.2f} by effort, {with_group:.2f} by group")
    # The gap to a perfect map shrinks by at least a seventh.
    assert 1 - min(with_effort, with_group) < (1 - biased) * 6 / 7


@pytest.mark.parametrize(
    "method", ["HEMI", "Maxent", "GLM", "GAM", "BIOCLIM", "CART", "Random forest", "Boosted trees"]
)
def test_recoding_the_classes_leaves_the_map_as_it_was(tmp_path, method):
    codes = ISLAND.covariates["landcover"]
    recoded = np.array([np.nan, 30, 10, 50, 20, 40])[np.nan_to_num(codes).astype(int)]
    occurrences = records(ISLAND.suitability, 200)
    first, second = (
        mean_map(
            tmp_path / name,
            occurrences=occurrences,
            covariates=layers(tmp_path / name, landcover=values),
            method=method,
            iterations=2,
        )
        for name, values in (("first", codes), ("second", recoded))
    )
    np.testing.assert_allclose(first, second, atol=1e-4)


def test_scaled_integers_give_the_map_of_their_real_values(tmp_path):
    stored = np.nan_to_num(np.round((ISLAND.covariates["temperature"] + 273.15) * 10)).astype(
        np.uint16
    )
    scaling = {"scales": (0.1,), "offsets": (-273.15,)}
    real = layers(tmp_path, temperature=np.where(stored, stored * 0.1 - 273.15, np.nan))
    packed = layer(tmp_path / "packed", "temperature", stored, nodata=0, set_up=scaling)
    inputs = {"occurrences": records(ISLAND.suitability, 200), "covariate_noise_percent": 10}
    np.testing.assert_array_equal(
        mean_map(tmp_path / "a", covariates=real, **inputs),
        mean_map(tmp_path / "b", covariates=(packed, *real[1:]), **inputs),
    )


def test_a_class_and_a_covariate_that_one_fold_never_sees(tmp_path):
    occurrences = records(ISLAND.suitability, 60)
    row, column = divmod(int(ISLAND.grid.cells_at(*occurrences.columns.values())[0]), 200)
    codes, spike = ISLAND.covariates["landcover"].copy(), np.zeros((200, 200))
    codes[row, column], spike[row, column] = 99, 1.5
    covariates = (*layers(tmp_path, landcover=codes), layer(tmp_path, "spike", spike))
    found = mean_map(
        tmp_path / "out",
        occurrences=occurrences,
        covariates=covariates,
        validation="K-fold",
        folds=5,
        background_size=40_000,
    )
    assert np.isfinite(found).sum() == np.isfinite(codes).sum()
    assert spearmanr(found.ravel(), ISLAND.suitability.ravel(), nan_policy="omit")[0] > 0.7


def test_a_bad_layer_leaves_no_output(tmp_path):
    covariates = (*layers(tmp_path), RasterSource(str(tmp_path / "gone.tif")))
    with pytest.raises(InputError, match="'gone' cannot be read"):
        mean_map(
            tmp_path / "out", occurrences=records(ISLAND.suitability, 50), covariates=covariates
        )
    assert not (tmp_path / "out").exists()

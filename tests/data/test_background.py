import numpy as np
import pytest

from habitatmc.core.common.errors import InputError
from habitatmc.core.common.workers import thread_workers
from habitatmc.core.settings.sources import PointSource
from habitatmc.tests.data.helper import WGS84, cells_of, points_in, ramp, raster, study, told

CELLS = [65, 100, 333, 410]


@pytest.fixture
def large(tmp_path):
    values = ramp(300, 400)
    values[:, 100:110] = np.nan
    return raster(tmp_path / "large.tif", values)


def nearest(points, occurrences):
    return np.hypot(points.x[:, None] - occurrences.x, points.y[:, None] - occurrences.y).min(
        axis=1
    )


@pytest.mark.parametrize("size", [5000, 200_000])
def test_a_distance_takes_exactly_the_cells_within_it(large, size):
    points = points_in([0, 40_095, 119_000, 119_005], width=400)
    found = study(points, large, background_distance=1550, background_size=size)
    everything = study(points, large, background_size=200_000).background
    expected = everything.cells[nearest(everything, found.occurrences) <= 1550]
    np.testing.assert_array_equal(found.background.cells, expected)
    assert found.landscape.cell_count == 117_000
    assert "within 1,550 m of an occurrence" in found.background_rule


def test_a_large_vicinity_is_sampled_evenly_for_any_threads(large):
    points = points_in([60_250, 60_251, 60_252], width=400)
    settings = {"background_distance": 10_000, "background_size": 4000}
    found = study(points, large, **settings)
    distances = nearest(found.background, found.occurrences)
    assert len(np.unique(found.background.cells)) == 4000
    assert distances.max() <= 10_000
    assert np.mean(distances < 5000) == pytest.approx(0.25, abs=0.025)
    with thread_workers(3) as workers:
        again = study(points, large, workers=workers, **settings)
    np.testing.assert_array_equal(again.background.cells, found.background.cells)


def test_distance_is_on_the_ground_across_the_antimeridian(tmp_path):
    source = raster(tmp_path / "a.tif", ramp(100, 1440), cells_of(0.25, -180, 72.5), WGS84)
    points = PointSource(columns={"lon": [179.4, 179.6, 179.9], "lat": [60.1] * 3})
    background = study(points, source, background_distance=300_000).background
    assert background.x[background.x < 0].max() == pytest.approx(-174.7, abs=0.25)
    assert background.y.max() == pytest.approx(62.8, abs=0.25)


def test_a_distance_that_holds_too_few_cells(plain):
    with pytest.raises(InputError, match="only 4 cells within 20 m"):
        study(points_in(CELLS), plain, background_distance=20)


def test_own_points_are_cleaned_and_any_species_counts(plain, progress):
    cells = [*range(40), 3, 3, 900]
    own = points_in(cells, species=[f"s{cell}" for cell in cells])
    found = study(points_in(CELLS), plain, background=own, progress=progress)
    assert found.background.values[0].tolist() == list(range(40))
    assert (found.background.weights == 1).all() and not found.background.response.any()
    assert "BACKGROUND: 43 read, 0 invalid, 1 outside, 0 on no-data, 2 duplicate" in told(progress)
    assert len(study(points_in(CELLS), plain, background=own, background_size=25).background) == 25


def test_effort_weights_the_background(tmp_path, plain):
    effort = raster(tmp_path / "effort.tif", ramp() + 1)
    weights = study(points_in(CELLS), plain, bias=effort).background.weights
    np.testing.assert_allclose(weights, np.arange(1, 601) / 300.5, rtol=1e-5)


def test_unsurveyed_cells_count_only_as_far_as_records_lie_in_them(tmp_path, plain):
    effort = raster(
        tmp_path / "effort.tif", np.select([ramp() < 450, ramp() < 500], [2, 0], np.nan)
    )
    assert study(points_in(CELLS), plain, bias=effort).background.cells.max() == 449
    background = study(points_in([*CELLS, 590]), plain, bias=effort).background
    assert np.average(background.cells >= 450, weights=background.weights) == pytest.approx(0.2)


def test_effort_on_a_few_cells_is_not_missed(tmp_path, large):
    effort = np.ones((300, 400), np.float32)
    effort[20] = 1000
    bias = raster(tmp_path / "effort.tif", effort)
    background = study(
        points_in(CELLS, width=400), large, bias=bias, background_size=2000
    ).background
    on_road = background.cells // 400 == 20
    assert (len(background), on_road.sum()) == (2000, 390)
    assert np.average(on_road, weights=background.weights) == pytest.approx(1000 / 1299, abs=0.015)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (ramp() - 5, "cannot be negative"),
        (ramp() * 0, "no positive value"),
        (np.where(ramp() > 500, 1.0, 0), "zero or missing at every occurrence"),
        (np.array([ramp(), ramp()]), "2 bands"),
    ],
)
def test_effort_that_cannot_be_used(tmp_path, plain, values, message):
    with pytest.raises(InputError, match=message):
        study(points_in(CELLS), plain, bias=raster(tmp_path / "effort.tif", values))


def test_background_settings_with_absences_draw_a_warning(plain, progress):
    points = points_in(range(6), n=[0, 1] * 3)
    study(points, plain, response_field="n", background_distance=500, progress=progress)
    assert "are for presence-only records" in told(progress, warnings_only=True)

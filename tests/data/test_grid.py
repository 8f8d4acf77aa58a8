import numpy as np
import pytest
from rasterio.transform import Affine
from rasterio.warp import transform

from habitatmc.core.data.geometry.coordinates import as_wkt, transformed
from habitatmc.core.data.geometry.grid import Grid
from habitatmc.tests.data.helper import UTM, WGS84, cells_of

EARTH_KM2 = 510_065_622
PLACES = {
    "degrees at 60 N": (WGS84, 10, 60, 0.01),
    "feet": ("EPSG:2227", -122, 37.5, 1000),
    "Web Mercator at 60 N": ("EPSG:3857", 10, 60, 5000),
    "UTM far from its meridian": (UTM, 21, 65, 1000),
    "equal area": ("EPSG:6933", 100, -55, 1000),
    "polar": ("EPSG:3031", 120, -88, 5000),
    "grads": ("EPSG:4807", 3, 47, 0.01),
}


def grid_around(crs, longitude, latitude, size):
    (x,), (y,) = transform(WGS84, crs, [longitude], [latitude])
    grid = Grid(as_wkt(crs), cells_of(size, x - 130.5 * size, y + 70.5 * size), 200, 200)
    return grid, np.array([x]), np.array([y])


def on_the_ground(crs, longitude, latitude, x, y):
    """Metres east and north of a place, by PROJ's geodesics."""
    local = f"+proj=aeqd +lon_0={longitude} +lat_0={latitude} +datum=WGS84"
    return np.array(transform(crs, local, list(x), list(y)))


@pytest.mark.parametrize("place", PLACES)
def test_a_move_is_true_metres_in_a_true_direction(place):
    crs, longitude, latitude, _ = PLACES[place]
    grid, x, y = grid_around(*PLACES[place])
    east, north = np.array([100.0, 0, -60]), np.array([0.0, 100, -80])
    reached = on_the_ground(crs, longitude, latitude, *grid.moved(x, y, east, north))
    np.testing.assert_allclose(reached, [east, north], atol=0.3)


@pytest.mark.parametrize("place", PLACES)
def test_no_move_changes_no_digit(place):
    grid = grid_around(*PLACES[place])[0]
    x, y = grid.centres(np.arange(0, 40_000, 7))
    np.testing.assert_array_equal(grid.moved(x, y, 0.0, 0.0), (x, y))


@pytest.mark.parametrize("place", PLACES)
def test_cell_area_is_that_of_its_outline_on_the_ground(place):
    crs, longitude, latitude, _ = PLACES[place]
    grid, x, y = grid_around(*PLACES[place])
    corners = grid.coordinates_of(np.array([130, 131, 131, 130]), np.array([70, 70, 71, 71]))
    east, north = on_the_ground(crs, longitude, latitude, *corners)
    area = abs(east @ np.roll(north, 1) - north @ np.roll(east, 1)) / 2e6
    assert grid.cell_areas(grid.cells_at(x, y))[0] == pytest.approx(area, rel=1e-3)


def test_the_cells_of_a_global_grid_add_up_to_the_earth():
    grid = Grid(as_wkt(WGS84), cells_of(1, -180, 90), 360, 180)
    assert grid.cell_areas(np.arange(360 * 180)).sum() == pytest.approx(EARTH_KM2, rel=1e-6)


def test_corners_off_the_globe_do_not_spoil_a_world_map():
    grid = Grid(as_wkt("ESRI:54009"), cells_of(100_000, -18_100_000, 9_100_000), 362, 182)
    areas = grid.cell_areas(np.arange(362 * 182))
    assert np.isfinite(areas).all()
    assert np.median(areas) == pytest.approx(10_000, rel=0.01)


def test_a_move_can_cross_the_pole_and_the_antimeridian():
    grid = Grid(as_wkt(WGS84), cells_of(1, -180, 90), 360, 180)
    x, y = grid.moved(np.array([10.5, 179.999]), np.array([89.999, 0.5]), [0, 1000], [1000, 0])
    assert grid.cells_at(x, y).tolist() == [10, 89 * 360]


def test_steps_and_local_metres_shrink_with_latitude():
    grid = Grid(as_wkt(WGS84), cells_of(1, 0, 60.5), 10, 61)
    across, down = grid.ground_steps()
    np.testing.assert_allclose(across[[0, 60]], [55_800, 111_319], rtol=1e-4)
    np.testing.assert_allclose(down[[0, 60]], [111_412, 110_574], rtol=1e-4)
    east, _ = grid.ground_xy(np.array([5.0, 6.0]), np.array([60.0, 60.0]))
    np.testing.assert_allclose(east, [0, 55_800], rtol=1e-4)


def test_a_grid_without_a_crs_is_in_metres():
    grid = Grid("", cells_of(250), 4, 4)
    assert grid.cell_areas(np.array([3]))[0] == pytest.approx(0.0625)
    np.testing.assert_allclose(grid.moved([5.0], [7.0], 100, -50), [[105], [-43]])


def test_points_on_edges_outside_and_missing():
    grid = Grid(as_wkt(WGS84), cells_of(0.1, 0, 1), 10, 10)
    x, y = [0.3, 0, 1.01, np.nan, 0.5, np.inf], [0.7, 1, 0.5, 0.5, -0.01, 0.5]
    assert grid.cells_at(x, y).tolist() == [33, 0, -1, -1, -1, -1]


def test_points_that_a_crs_cannot_hold_do_not_take_the_others_with_them():
    longitude = np.tile([10.0, -170.0], 500)
    x, _ = transformed(WGS84, "+proj=ortho +lon_0=10 +datum=WGS84", longitude, np.zeros(1000))
    assert np.isnan(x[1::2]).all()
    np.testing.assert_allclose(x[::2], 0, atol=1e-6)


@pytest.mark.parametrize(
    ("crs", "unit"), [("EPSG:4326", "degrees"), ("EPSG:2263", "US survey feet"), ("", "metres")]
)
def test_a_grid_is_described_with_its_unit(crs, unit):
    grid = Grid(as_wkt(crs), Affine(2, 0, 0, 0, -2, 10), 3, 4)
    assert f"3 by 4 cells of 2 by 2 {unit}, " in grid.describe()

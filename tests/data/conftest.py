import pytest

from habitatmc.core.common.progress import Progress
from habitatmc.tests.data.helper import DEGREES, WGS84, ramp, raster


@pytest.fixture
def progress():
    return Progress()


@pytest.fixture
def plain(tmp_path):
    """30 by 20 cells of 100 m."""
    return raster(tmp_path / "plain.tif", ramp())


@pytest.fixture
def in_degrees(tmp_path):
    """From 70° W to 40° W, and from the equator to 20° S."""
    return raster(tmp_path / "degrees.tif", ramp(), DEGREES, WGS84)

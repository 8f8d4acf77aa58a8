import pytest

from habitatmc.tests.report import browsers
from habitatmc.tests.report.runs import Runs


@pytest.fixture(scope="session")
def runs(tmp_path_factory):
    return Runs(tmp_path_factory.mktemp("reports"))


@pytest.fixture(scope="module")
def chromium():
    with browsers.chromium() as browser:
        yield browser


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def tab(request):
    """A tab of each browser in turn."""
    if request.param == "chromium":
        yield browsers.ChromiumTab(request.getfixturevalue("chromium").new_page())
    else:
        with browsers.firefox() as driver:
            yield browsers.FirefoxTab(driver)

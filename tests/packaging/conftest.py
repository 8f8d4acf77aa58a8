import runpy
import zipfile

import pytest

from habitatmc.tests.qgis.helper import ROOT


@pytest.fixture(scope="session")
def unpacked(tmp_path_factory):
    """The folder into which the plugin's zip has been unpacked."""
    folder = tmp_path_factory.mktemp("zip")
    path = runpy.run_path(str(ROOT / ".ci" / "build_zip.py"))["build"](folder)
    with zipfile.ZipFile(path) as archive:
        archive.extractall(folder / "plugins")
    return folder / "plugins"

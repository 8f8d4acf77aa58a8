"""Ways out of the environment that the tests run in, and into the others."""

import os
import sys

from habitatmc.tests.qgis.helper import ROOT, install

ENVIRONMENT = sys.executable, ROOT / ".ci" / "environment.py"
OF_QGIS = ("PYTHONPATH", "PROJ_DATA", "GDAL_", "QGIS_", "QT_PLUGIN", "CONDA_")


def without_qgis():
    return {name: value for name, value in os.environ.items() if not name.startswith(OF_QGIS)}


def with_only_the_zip(plugin, profile, *options):
    """The start of a command, which variables may follow, for a new profile that has `plugin`."""
    install(profile, plugin)
    return (
        *(*ENVIRONMENT, *options),
        # Take back the link to the checkout, so that the zip is the only copy in sight.
        *("sh", "-c", 'PYTHONPATH="${PYTHONPATH%:*}" QGIS_PLUGINPATH= exec env "$@"', "sh"),
        f"QGIS_CUSTOM_CONFIG_PATH={profile}",
    )

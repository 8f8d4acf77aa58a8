"""The plugin's name, icon and file type."""

from pathlib import Path

from qgis.PyQt.QtGui import QIcon

TITLE = "Habitat Monte Carlo"
MODEL_FILES = "Habitat models (*.hmc);;All files (*.*)"
ICON_PATH = str(Path(__file__).resolve().parents[1] / "resources" / "icon.svg")


def icon() -> QIcon:
    return QIcon(ICON_PATH)

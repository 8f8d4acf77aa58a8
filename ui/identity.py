"""The plugin's name and icons."""

from pathlib import Path

from qgis.PyQt.QtGui import QIcon

TITLE = "Habitat Monte Carlo"
ICON_PATH = str(Path(__file__).resolve().parents[1] / "resources" / "icon.svg")


def icon() -> QIcon:
    return QIcon(ICON_PATH)


def editor_icon() -> QIcon:
    return QIcon(str(Path(ICON_PATH).with_name("editor.svg")))

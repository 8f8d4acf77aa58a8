"""What QGIS loads when its Python is too old for the plugin. It says what is needed."""

from __future__ import annotations

import platform
import sys
from typing import Any

from ..core.runtime.requirements import OLDEST_PYTHON

ADVICE = (
    f"Habitat Monte Carlo needs a QGIS with Python {'.'.join(map(str, OLDEST_PYTHON))} or later, "
    f"and this one has Python {platform.python_version()}. Install the current QGIS from qgis.org."
)


class OldPythonNotice:
    def __init__(self, iface: Any) -> None:
        self.iface = iface

    def initProcessing(self) -> None:
        if self.iface is None:
            print(ADVICE, file=sys.stderr)

    def initGui(self) -> None:
        self.iface.messageBar().pushMessage(ADVICE, duration=0)

    def unload(self) -> None:
        pass

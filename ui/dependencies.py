"""Makes sure that the core can run: it offers the set-up in the window, or else names it."""

from __future__ import annotations

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QCoreApplication, QThread, QTimer

from ..core.common.errors import InputError
from ..core.runtime.calls import SetupNeeded, chosen_python
from ..core.runtime.pins import NO_RUNTIME, has_pins, megabytes, read_pins
from ..core.runtime.requirements import REQUIREMENTS
from .identity import TITLE

SETUP_COMMAND = "qgis_process run habitatmc:setup"
# These are shown without a traceback.
EXPECTED_ERRORS = (InputError, ImportError, MemoryError)
# Not empty just after a refusal, since a batch checks each of its rows in turn.
_declined: list[bool] = []


def require_core(may_ask: bool = False) -> None:
    """Raise `InputError` unless some Python here can run the core.

    With `may_ask`, a user at the QGIS window is first offered the set-up.
    """
    try:
        chosen_python()
    except SetupNeeded as reason:
        if may_ask and _is_in_window() and not _declined and _offer_setup():
            return
        raise InputError(f"{TITLE} needs its runtime, since {reason}. {how_to_set_up()}") from None


def how_to_set_up() -> str:
    if not has_pins():
        return NO_RUNTIME
    in_window = QgsApplication.platform() == "desktop"
    how = f"choose Plugins → {TITLE} → Set Up" if in_window else f"run '{SETUP_COMMAND}'"
    size = f"It downloads {megabytes(read_pins())} MB, and changes nothing in QGIS."
    return f"To set up the runtime, {how}. {size}"


def cause_of(error: Exception) -> str:
    """One line for one of the `EXPECTED_ERRORS`, wherever the core runs."""
    if isinstance(error.__cause__, ModuleNotFoundError):
        error = error.__cause__
    packages = {wanted.module: wanted.package for wanted in REQUIREMENTS}
    if isinstance(error, ModuleNotFoundError) and error.name in packages:
        return f"This needs {packages[error.name]}, which is not installed. {how_to_set_up()}"
    if isinstance(error, ImportError):
        return f"A Python package is broken: {str(error).rstrip('.')}. {how_to_set_up()}"
    return "There is not enough memory for this." if isinstance(error, MemoryError) else str(error)


def _is_in_window() -> bool:
    is_main_thread = QThread.currentThread() == QCoreApplication.instance().thread()
    return QgsApplication.platform() == "desktop" and is_main_thread


def _offer_setup() -> bool:
    from .setup_window import offer_setup

    if offer_setup():
        return True
    _declined.append(True)
    QTimer.singleShot(0, _declined.clear)
    return False

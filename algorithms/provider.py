"""The Processing provider."""

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from ..ui.identity import ICON_PATH, TITLE, icon
from .attribution import Attribution
from .batch import Batch
from .fit import Fit
from .jackknife import Jackknife
from .montecarlo import MonteCarlo
from .outputs import GEOTIFF_EXTENSIONS
from .prepareoccurrences import PrepareOccurrences
from .project import Project
from .sampledata import SampleData
from .screencovariates import ScreenCovariates
from .sensitivity import Sensitivity

ALGORITHMS = (
    MonteCarlo,
    Fit,
    Project,
    Batch,
    Jackknife,
    Sensitivity,
    Attribution,
    PrepareOccurrences,
    ScreenCovariates,
    SampleData,
)


class HabitatProvider(QgsProcessingProvider):
    def id(self) -> str:
        return "habitatmc"

    def name(self) -> str:
        return TITLE

    def icon(self) -> QIcon:
        return icon()

    def svgIconPath(self) -> str:
        return ICON_PATH

    def loadAlgorithms(self) -> None:
        for algorithm in ALGORITHMS:
            self.addAlgorithm(algorithm())

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return GEOTIFF_EXTENSIONS

    def defaultRasterFileExtension(self) -> str:
        return GEOTIFF_EXTENSIONS[0]

"""Every output, declared once: how it is shown to QGIS, and where the user wants it."""

from __future__ import annotations

import itertools
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessing,
    QgsProcessingDestinationParameter,
    QgsProcessingOutputDefinition,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingOutputNumber,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterFolderDestination,
    QgsProcessingParameterRasterDestination,
    QgsProcessingUtils,
)

from ..core.common.errors import InputError, require
from ..ui.identity import MODEL_FILES
from .call import Call, on_command_line

GEOTIFF_EXTENSIONS = ["tif", "tiff"]


@dataclass(frozen=True)
class Value:
    """A result that the user gives no place for, such as a score."""

    name: str
    label: str
    kind: type[QgsProcessingOutputDefinition] = QgsProcessingOutputNumber


@dataclass(frozen=True)
class Output:
    """A file. One that is `by_default` is made unless the user declines it."""

    name: str
    label: str
    help: str
    file_filter: str = ""
    by_default: bool = True
    accepts = "file"

    def create(self) -> QgsProcessingDestinationParameter:
        return QgsProcessingParameterFileDestination(
            self.name, self.label, self.file_filter, None, True, self.by_default
        )

    def define(self) -> QgsProcessingDestinationParameter:
        definition = self.create()
        definition.setHelp(self.help)
        return definition

    def given(self, call: Call) -> Any:
        value = call.given(self.name)
        is_definition = isinstance(value, QgsProcessingOutputLayerDefinition)
        return call.evaluated(value.sink) if is_definition else value

    def read(self, call: Call) -> str | None:
        """A path, "" for the usual name in the output folder, or None if it is not wanted."""
        value = self.given(call)
        if value is None:
            # A batch starts with all its cells empty, so an empty one declines nothing.
            is_unmentioned = self.name not in call.parameters or call.in_batch
            return "" if self.by_default and is_unmentioned else None
        require(not isinstance(value, list), f"{self.name} is given more than once.")
        return "" if value == QgsProcessing.TEMPORARY_OUTPUT else str(Path(value).absolute())


class Map(Output):
    accepts = "raster"

    def create(self) -> QgsProcessingDestinationParameter:
        return QgsProcessingParameterRasterDestination(
            self.name, self.label, None, True, self.by_default
        )

    def read(self, call: Call) -> str | None:
        path = super().read(call)
        if not path:
            return path
        extension = Path(path).suffix[1:].lower()
        require(
            not extension or extension in GEOTIFF_EXTENSIONS,
            f"{self.name} is written as a GeoTIFF, so its name must end in .tif, not .{extension}.",
        )
        return path if extension else f"{path}.tif"


class Folder(Output):
    accepts = "folder"

    def create(self) -> QgsProcessingDestinationParameter:
        return QgsProcessingParameterFolderDestination(self.name, self.label, None, True, True)

    @contextmanager
    def claim(self, call: Call, others: Mapping[str, str | None]) -> Iterator[str]:
        """The folder for this run. `others` are the paths of its other outputs."""
        given, name = self.read(call), call.algorithm.name()
        stem, new = f"habitatmc-{name}", None
        if given:
            taken = _folders_of_earlier_steps(call)
            choices = itertools.chain([Path(given)], _numbered(Path(given, name)))
            folder = next(choice for choice in choices if str(choice) not in taken)
        elif call.in_model or not on_command_line():
            temporary = QgsProcessingUtils.tempFolder(call.context)
            folder = new = Path(tempfile.mkdtemp(prefix=f"{stem}-", dir=temporary))
        # qgis_process deletes its temporary folder when it exits.
        elif named := next((Path(path) for path in others.values() if path), None):
            folder = named.with_name(f"{stem}-{named.stem}")
        else:
            folder = new = _new_folder(Path(stem).absolute())
        if str(folder) != given:
            call.info(f"The output folder is {folder}.")
        try:
            yield str(folder)
        except BaseException:
            if new:
                with suppress(OSError):
                    new.rmdir()
            raise


def _folders_of_earlier_steps(call: Call) -> list[str]:
    """Two steps of a model that share a folder would replace each other's results."""
    steps = call.context.modelResult().childResults().values() if call.in_model else ()
    return [step.outputs().get(OUTPUT_FOLDER.name) for step in steps]


def _numbered(folder: Path) -> Iterator[Path]:
    return itertools.chain([folder], (Path(f"{folder}-{n}") for n in itertools.count(2)))


def _new_folder(first: Path) -> Path:
    """Making it at once keeps runs that start together out of each other's folders."""
    for folder in _numbered(first):
        try:
            folder.mkdir()
            break
        except FileExistsError:
            continue
        except OSError as error:
            raise InputError(
                f"{folder} cannot be made ({error.strerror}); give an OUTPUT_FOLDER."
            ) from error
    return folder


OUTPUT_FOLDER = Folder(
    "OUTPUT_FOLDER",
    "Output folder",
    "Receives the tables, the report's pages and every output without a path of its own. Without "
    "one, the QGIS window uses a temporary folder, and qgis_process makes a folder beside the "
    "first output that has a path, or else a new one in the current folder. A run replaces earlier "
    "results of its own algorithm, and goes into a subfolder if they are another's.",
)
FILES = {
    output.name: output
    for output in (
        Map("MEAN", "Mean suitability", "The mean of the iterations: the best single map."),
        Map(
            "UNCERTAINTY",
            "Uncertainty",
            "The standard deviation between iterations. For classes, how often they disagree.",
        ),
        Map("MINIMUM", "Minimum suitability", "The lowest of any iteration: habitat to rely on."),
        Map(
            "MAXIMUM", "Maximum suitability", "The highest of any iteration: all possible habitat."
        ),
        Map("LOWER", "Lower limit of suitability", "The 2.5th percentile of the iterations."),
        Map("UPPER", "Upper limit of suitability", "The 97.5th percentile of the iterations."),
        Map("AGREEMENT", "Agreement", "The share of the iterations that call the cell habitat."),
        Map("HABITAT", "Habitat classes", "Sure, possible and unlikely habitat."),
        Map(
            "MESS",
            "Similarity to fitted conditions (MESS)",
            "Negative where a covariate is outside the range that the model was fitted to.",
        ),
        Map(
            "CHANGE",
            "Habitat change",
            "Habitat gained, lost and kept. It is made only with baseline covariates.",
        ),
        Map("LEADING_SOURCE", "Leading source of error", "The largest source in each cell."),
        Map("SHARES", "Shares of the variance", "One band for each source of error."),
        Map("RICHNESS", "Species richness", "The expected number of species in each cell."),
        Map("RICHNESS_UNCERTAINTY", "Uncertainty of richness", "Its standard deviation."),
        Output(
            "REPORT",
            "Report",
            "What was found, and what to worry about. It works offline. To decline it on the "
            "command line, give REPORT= with no value.",
            "HTML files (*.html)",
        ),
        Output(
            "OUTPUT_MODEL",
            "Model",
            "The fit to all the data and every iteration's, to project or to edit.",
            MODEL_FILES,
        ),
        Output("TABLE", "Table", "The main findings, as CSV.", "CSV files (*.csv)"),
    )
}
OCCURRENCES_USED = Value("OCCURRENCES_USED", "Occurrences used")
SCORES = (
    Value("AUC", "AUC, on held-out records if there are any"),
    Value("AIC", "AIC, for methods that have one"),
    OCCURRENCES_USED,
    Value("ITERATIONS_RUN", "Iterations run"),
)
HABITAT_AREA = Value("HABITAT_AREA", "Habitat area (km²)")

"""What all the algorithms share: parameters in, one core call, outputs out."""

from __future__ import annotations

import html
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
)
from qgis.PyQt.QtGui import QIcon

from ..core.common.errors import Cancelled, InputError, require
from ..ui import dependencies
from ..ui.identity import ICON_PATH, icon
from .call import Call, on_command_line
from .outputs import OUTPUT_FOLDER, Output, Value
from .parameters.data import COORDINATES
from .parameters.kinds import Parameter
from .parameters.run import OPEN_REPORT
from .parameters.vectors import Unread
from .sinks import PointLayer


@dataclass(frozen=True)
class Finished:
    """`results` goes by output name, and `legends` names the codes of rasters with classes."""

    results: dict[str, Any]
    legends: Mapping[str, Mapping[int, str]] = field(default_factory=dict)


class HabitatAlgorithm(QgsProcessingAlgorithm):
    """A subclass's docstring is its help, whose first paragraph is its short description."""

    key: ClassVar[str]
    title: ClassVar[str]
    section: ClassVar[str]
    inputs: ClassVar[tuple[Parameter, ...]]
    outputs: ClassVar[tuple[Output, ...]]
    values: ClassVar[tuple[Value, ...]] = ()
    layer_name: ClassVar[str] = "{}"

    def work(self, inputs: dict[str, Any], paths: dict[str, Any], call: Call) -> Finished:
        """Do the job. `inputs` goes by parameter name in lower case, `paths` by output name."""
        raise NotImplementedError

    def name(self) -> str:
        return self.key

    def displayName(self) -> str:
        return self.title

    def group(self) -> str:
        return self.section

    def groupId(self) -> str:
        return self.section.lower()

    def icon(self) -> QIcon:
        return icon()

    def svgIconPath(self) -> str:
        return ICON_PATH

    def tags(self) -> list[str]:
        return ["species", "distribution", "habitat", "niche", "sdm", "maxent", "uncertainty"]

    @classmethod
    def paragraphs(cls) -> list[str]:
        return [" ".join(part.split()) for part in (cls.__doc__ or "").split("\n\n")]

    def shortDescription(self) -> str:
        return self.paragraphs()[0]

    def shortHelpString(self) -> str:
        return "\n".join(html.escape(paragraph, quote=False) for paragraph in self.paragraphs())

    def createInstance(self) -> HabitatAlgorithm:
        return type(self)()

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        for parameter in self.inputs:
            self.addParameter(parameter.define())
        for output in self.outputs:
            self.addParameter(output.define())
        for value in self.values:
            self.addOutput(value.kind(value.name, value.label))

    def validateInputCrs(self, parameters: dict[str, Any], context: QgsProcessingContext) -> bool:
        return True

    def preprocessParameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """The dialog leaves out an output that is set to be skipped, so mark it as declined."""
        skipped = () if on_command_line() else (output.name for output in self.outputs)
        return dict.fromkeys(skipped) | parameters

    def checkParameterValues(
        self, parameters: dict[str, Any], context: QgsProcessingContext
    ) -> tuple[bool, str]:
        """The stock check names no cause, and refuses tables that the core can read."""
        call = Call(self, parameters, context, QgsProcessingFeedback())
        if absent := dependencies.missing(dependencies.REQUIRED):
            return False, dependencies.advice(absent)
        try:
            with _one_line_errors():
                for parameter in self.inputs:
                    parameter.read(call)
                self._output_paths(call)
        except QgsProcessingException as error:
            return False, str(error)
        return True, ""

    def _output_paths(self, call: Call) -> dict[str, str | None]:
        quiet = replace(call, feedback=QgsProcessingFeedback())
        self.input_files = [file for p in self.inputs for file in p.files(quiet) if file]
        paths = {o.name: o.read(call) for o in self.outputs if o is not OUTPUT_FOLDER}
        _refuse_clashes(paths, self.input_files)
        return paths

    def read_inputs(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> Callable[[], dict[str, Any]]:
        """Open the inputs named in `parameters`, on the main thread.

        The function returned reads their features, on any thread, and gives the core's keywords.
        """
        call = Call(self, parameters, context, feedback)
        # The point parameters take in the coordinate settings.
        named = (p for p in self.inputs if p.name in parameters and p not in COORDINATES)
        opened = {p.name.lower(): p.read(call) for p in named if p is not OPEN_REPORT}
        return lambda: {
            name: value.read() if isinstance(value, Unread) else value
            for name, value in opened.items()
        }

    def prepareAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> bool:
        """Runs on the main thread, the only one that may look at a project's layers."""
        if absent := dependencies.missing(dependencies.REQUIRED):
            raise QgsProcessingException(dependencies.advice(absent))
        call = Call(self, parameters, context, feedback)
        for name in parameters:
            if self.parameterDefinition(name) is None or name != name.upper():
                call.warn(f"{name} is not a parameter of {self.key}, and is ignored.")
        with _one_line_errors():
            unset = dict.fromkeys(parameter.name for parameter in self.inputs)
            self._inputs = self.read_inputs(unset | parameters, context, feedback)
            self._paths = self._output_paths(call)
            self._opens_report = call.read(OPEN_REPORT.name) and call.has_user_waiting
        return True

    def processAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> dict[str, Any]:
        call = Call(self, parameters, context, feedback)
        with _one_line_errors(), OUTPUT_FOLDER.claim(call, self._paths) as folder:
            paths = {OUTPUT_FOLDER.name: folder, **self._paths}
            self._finished = self.work(self._inputs(), paths, call)
        self._to_load = {
            name: value
            for name, value in parameters.items()
            if isinstance(value, QgsProcessingOutputLayerDefinition) and value.destinationProject
        }
        return self._finished.results

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        """Runs on the main thread, after success."""
        if not on_command_line():
            self.present(self._finished, context)
        return {}

    def present(self, finished: Finished, context: QgsProcessingContext) -> None:
        """Have QGIS load the layers that the user ticked, and open the report."""
        from ..ui.results import load_on_completion, open_report

        for place, output in enumerate(self.outputs):
            wish, source = self._to_load.get(output.name), finished.results.get(output.name)
            if wish and source:
                name = wish.destinationName or self.layer_name.format(output.label)
                details = context.LayerDetails(name, wish.destinationProject, output.name)
                legend = finished.legends.get(output.name)
                # Points go on top, then any map of classes, which is the job's conclusion.
                tier = 3 if isinstance(output, PointLayer) else 2 if legend else 1
                details.layerSortKey = tier * len(self.outputs) - place
                load_on_completion(source, details, context, legend)
        if self._opens_report and finished.results.get("REPORT"):
            open_report(finished.results["REPORT"])


def _refuse_clashes(paths: dict[str, str | None], input_files: list[str]) -> None:
    """The core does not know the file behind a layer, nor where point layers are written."""
    taken = {Path(file).resolve(): "an input" for file in input_files}
    for name, path in paths.items():
        if path:
            holder = taken.setdefault(Path(path).resolve(), name)
            require(
                holder == name, f"{name} would overwrite {holder}, {path}; choose another path."
            )


@contextmanager
def _one_line_errors() -> Iterator[None]:
    """QGIS shows a traceback for any exception but its own."""
    try:
        yield
    except Cancelled:
        raise QgsProcessingException("Cancelled. Nothing unfinished was kept.") from None
    except (InputError, ModuleNotFoundError) as error:
        cause = error if isinstance(error, ModuleNotFoundError) else error.__cause__
        module = cause.name if isinstance(cause, ModuleNotFoundError) else None
        if module in dependencies.OPTIONAL:
            raise QgsProcessingException(dependencies.advice([module])) from None
        raise QgsProcessingException(str(error)) from None
    except ImportError as error:
        raise QgsProcessingException(f"A Python package is broken in this QGIS: {error}") from None
    except MemoryError:
        raise QgsProcessingException("There is not enough memory for this run.") from None

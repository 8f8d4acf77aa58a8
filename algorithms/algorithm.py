"""A job of the core as a Processing algorithm: parameters in, one call, outputs out."""

from __future__ import annotations

import html
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
)
from qgis.PyQt.QtGui import QIcon

from ..core.common.errors import Cancelled, InputError
from ..core.running.job import Host, Job
from ..core.settings.kinds import Flag, Setting
from ..core.settings.outputs import REPORT, Map, PointLayer
from ..core.settings.run import SETTINGS, RunSettings
from ..ui import dependencies
from ..ui.identity import ICON_PATH, icon
from .call import Call, on_command_line
from .output_folder import define_folder, output_folder
from .outputs import define_output, define_value, read_output
from .parameters import parameter_for
from .parameters.vectors import Unread
from .sinks import Sinks

OPEN_REPORT = Flag(
    "Open the report in the browser",
    "It never opens from qgis_process, a batch or a model.",
    name="open_report",
    default=True,
)


class JobAlgorithm(QgsProcessingAlgorithm):
    """It serves any job. A subclass is needed only to show results in a way of its own."""

    window_settings: tuple[Setting, ...] = ()

    def __init__(self, job: Job) -> None:
        super().__init__()
        self.job = job
        has_report = any(output.name == REPORT.name for output in job.outputs)
        settings = (*job.offered_settings, *self.window_settings, *[OPEN_REPORT] * has_report)
        self.inputs = {each.key: parameter_for(each) for each in settings}

    def name(self) -> str:
        return self.job.key

    def displayName(self) -> str:
        return self.job.title

    def group(self) -> str:
        return self.job.section

    def groupId(self) -> str:
        return self.job.section.lower()

    def icon(self) -> QIcon:
        return icon()

    def svgIconPath(self) -> str:
        return ICON_PATH

    def tags(self) -> list[str]:
        return ["species", "distribution", "habitat", "niche", "sdm", "maxent", "uncertainty"]

    def shortDescription(self) -> str:
        return self.job.paragraphs[0]

    def shortHelpString(self) -> str:
        return "\n".join(html.escape(paragraph, quote=False) for paragraph in self.job.paragraphs)

    def createInstance(self) -> JobAlgorithm:
        return type(self)(self.job)

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        for parameter in self.inputs.values():
            self.addParameter(parameter.define())
        self.addParameter(define_folder())
        for output in self.job.outputs:
            self.addParameter(define_output(output))
        for value in self.job.values:
            self.addOutput(define_value(value))

    def validateInputCrs(self, parameters: dict[str, Any], context: QgsProcessingContext) -> bool:
        return True

    def preprocessParameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """The dialog leaves out an output that is set to be skipped, so mark it as declined."""
        skipped = () if on_command_line() else (output.name for output in self.job.outputs)
        return dict.fromkeys(skipped) | parameters

    def checkParameterValues(
        self, parameters: dict[str, Any], context: QgsProcessingContext
    ) -> tuple[bool, str]:
        """The stock check names no cause, and refuses tables that the core can read."""
        try:
            self._open(Call(self, parameters, context, QgsProcessingFeedback()))
        except QgsProcessingException as error:
            return False, str(error)
        return True, ""

    def prepareAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> bool:
        """Runs on the main thread, the only one that may look at a project's layers."""
        call = Call(self, parameters, context, feedback)
        for name in parameters:
            if self.parameterDefinition(name) is None or name != name.upper():
                call.warn(f"{name} is not a parameter of {self.job.key}, and is ignored.")
        self._open(call)
        return True

    def _open(self, call: Call) -> None:
        if absent := dependencies.missing(dependencies.REQUIRED):
            raise QgsProcessingException(dependencies.advice(absent))
        with _one_line_errors():
            self._settings = self.read_inputs(
                dict.fromkeys(self.inputs) | call.parameters, call.context, call.feedback
            )
            quiet = replace(call, feedback=QgsProcessingFeedback())
            self._input_files = [f for each in self.inputs.values() for f in each.files(quiet) if f]
            self._paths = {
                o.name: read_output(o, call, self._input_files) for o in self.job.outputs
            }
            # What was asked of the window, if a user is waiting at it.
            self.wishes = {
                name: parameter.read(call) and call.has_user_waiting
                for name, parameter in self.inputs.items()
                if parameter.setting.name not in SETTINGS
            }

    def read_inputs(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> Callable[[], RunSettings]:
        """Open the inputs named in `parameters`, on the main thread.

        The function returned reads their features, on any thread, and gives the core's settings.
        """
        call = Call(self, parameters, context, feedback)
        opened = {
            parameter.setting.name: parameter.read(call)
            for name, parameter in self.inputs.items()
            if name in parameters and parameter.setting.name in SETTINGS
        }
        return lambda: RunSettings(
            **{name: v.read() if isinstance(v, Unread) else v for name, v in opened.items()}
        )

    def processAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> dict[str, Any]:
        call = Call(self, parameters, context, feedback)
        sinks = Sinks(self.job.outputs, call)
        temporary = QgsProcessingUtils.tempFolder(), QgsProcessingUtils.tempFolder(context)
        host = Host(self._input_files, temporary, sinks.write, sinks.own_layers)
        with _one_line_errors(), output_folder(call, self._paths.values()) as folder:
            settings = replace(self._settings(), output_folder=folder, outputs=self._paths)
            result = self.job.run(settings, call, host)
        self.results, self._legends = result.values | sinks.sources, result.legends
        self._to_load = {
            name: value
            for name, value in parameters.items()
            if isinstance(value, QgsProcessingOutputLayerDefinition) and value.destinationProject
        }
        return self.results

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        """Runs on the main thread, after success."""
        if not on_command_line():
            self.present(context)
        return {}

    def present(self, context: QgsProcessingContext) -> None:
        """Have QGIS load the layers that the user ticked, and open the report."""
        from ..ui.results import load_on_completion, open_report

        outputs = self.job.outputs
        for place, output in enumerate(outputs):
            wish, source = self._to_load.get(output.name), self.results.get(output.name)
            if wish and source:
                name = wish.destinationName or self.job.layer_name.format(output.label)
                details = context.LayerDetails(name, wish.destinationProject, output.name)
                legend = self._legends.get(output.name)
                # Points go on top, then any map of classes, which is the job's conclusion.
                tier = 3 if isinstance(output, PointLayer) else 2 if legend else 1
                details.layerSortKey = tier * len(outputs) - place
                look = (output.style, legend, output.is_ticked) if isinstance(output, Map) else ()
                load_on_completion(source, details, context, *look)
        if self.wishes.get(OPEN_REPORT.key) and self.results.get(REPORT.name):
            open_report(self.results[REPORT.name])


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

"""One run of an algorithm, as QGIS hands it over."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProperty,
)
from qgis.PyQt.QtCore import QCoreApplication, QThread, QVariant


def is_blank(value: Any) -> bool:
    is_null = isinstance(value, QVariant) and value.isNull()
    return value is None or is_null or (isinstance(value, str | list) and not value)


def on_command_line() -> bool:
    return QgsApplication.platform() == "qgis_process"


@dataclass(frozen=True)
class Call:
    """It is also the core's `Feedback`."""

    algorithm: QgsProcessingAlgorithm
    parameters: dict[str, Any]
    context: QgsProcessingContext
    feedback: QgsProcessingFeedback

    def given(self, name: str) -> Any:
        """What the user gave, with an expression evaluated; None for nothing."""
        return self.evaluated(self.parameters.get(name))

    def read(self, name: str) -> Any:
        """The core's form of an input; None if this algorithm has no such parameter."""
        found = (parameter for parameter in self.algorithm.inputs if parameter.name == name)
        return next((parameter.read(self) for parameter in found), None)

    def evaluated(self, value: Any) -> Any:
        if isinstance(value, QgsProperty):
            value = value.value(self.context.expressionContext())[0]
        return None if is_blank(value) else value

    @property
    def in_model(self) -> bool:
        return self.context.expressionContext().hasVariable("model_name")

    @property
    def in_batch(self) -> bool:
        return self.feedback.inherits("QgsProcessingBatchFeedback")

    @property
    def has_user_waiting(self) -> bool:
        """Whether this is a single run in the QGIS window."""
        return QgsApplication.platform() == "desktop" and not (self.in_model or self.in_batch)

    def set_progress(self, fraction: float) -> None:
        self.feedback.setProgress(100 * fraction)

    def info(self, message: str) -> None:
        self.feedback.pushInfo(message)

    def warn(self, message: str) -> None:
        self.feedback.pushWarning(message)

    def is_cancelled(self) -> bool:
        # qgis_process learns of Ctrl+C through its event loop, which is idle during a run.
        if on_command_line() and QThread.currentThread() == QCoreApplication.instance().thread():
            QCoreApplication.processEvents()
        return self.feedback.isCanceled()

"""Asks for the layers to fit a new model to, or to preview a saved one on."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingContext, QgsProject, QgsProviderRegistry
from qgis.gui import (
    QgsCollapsibleGroupBoxBasic,
    QgsGui,
    QgsProcessingContextGenerator,
    QgsProcessingGui,
    QgsProcessingMapLayerComboBox,
    QgsProcessingParameterWidgetContext,
    QgsScrollArea,
)
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from ...core.common.errors import InputError
from ...core.common.wording import listed
from .covariate_list import CovariateList
from .processing_link import algorithm_named, project_context

MORE = (
    *("SPECIES", "SPECIES_FIELD", "RESPONSE_FIELD", "X_FIELD", "Y_FIELD", "OCCURRENCES_CRS"),
    *("STUDY_AREA", "TARGET_GRID", "BACKGROUND", "BACKGROUND_DISTANCE", "BACKGROUND_SIZE", "BIAS"),
    *("HEMI_FIT", "REGULARIZATION", "SCALE", "SEED"),
)
MORE_FOR_PREVIEW = ("STUDY_AREA", "TARGET_GRID")


class _Contexts(QgsProcessingContextGenerator):
    def __init__(self) -> None:
        super().__init__()
        self._context = project_context()

    def processingContext(self) -> QgsProcessingContext:
        return self._context


class LayerDialog(QDialog):
    """It gives parameters of the `fit` algorithm, and starts from the `earlier` ones.

    With the names that a saved model `needs`, it asks only for what the preview uses.
    """

    def __init__(self, parent: QWidget, earlier: dict[str, Any], needs: Sequence[str] = ()) -> None:
        super().__init__(parent)
        self.setWindowTitle("Layers for the Preview" if needs else "New Model from Layers")
        self._algorithm, self._contexts = algorithm_named("fit"), _Contexts()
        self._asks_classes = not needs
        self.fields: dict[str, Any] = {}
        self.covariates = CovariateList(self._asks_classes)
        self._problem = _plain_label("")
        self.buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel
        )
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        self._lay_out(needs)
        self.covariates.itemChanged.connect(self._allow_ok)
        self._fill_in(earlier)
        self._allow_ok()

    def ask(self) -> dict[str, Any]:
        """Empty if the user cancels."""
        values = {}
        if self.exec():
            values = {name: field.parameterValue() for name, field in self.fields.items()}
            values["COVARIATES"] = self.covariates.sources
            if self._asks_classes:
                values["CATEGORICAL"] = ",".join(self.covariates.categorical)
        self.deleteLater()
        return values

    def _lay_out(self, needs: Sequence[str]) -> None:
        sheet = QWidget()
        body = QVBoxLayout(sheet)
        body.setContentsMargins(0, 0, 0, 0)
        if needs:
            body.addWidget(_plain_label(f"Layers are matched by name to: {listed(needs, 40)}."))
        else:
            body.addLayout(self._form(["OCCURRENCES"]))
        heading = QLabel("&Covariates")
        heading.setBuddy(self.covariates)
        body.addWidget(heading)
        body.addWidget(self.covariates, 1)
        body.addLayout(self._list_buttons())
        more = QgsCollapsibleGroupBoxBasic("More settings")
        more.setLayout(self._form(MORE_FOR_PREVIEW if needs else MORE))
        more.setCollapsed(True)
        body.addWidget(more)

        line = self.fontMetrics().height()
        self.covariates.setMinimumHeight(10 * line)
        scroller = QgsScrollArea()
        scroller.setFrameShape(QFrame.Shape.NoFrame)
        scroller.setWidgetResizable(True)
        scroller.setWidget(sheet)
        layout = QVBoxLayout(self)
        for widget in (scroller, self._problem, self.buttons):
            layout.addWidget(widget)
        self.resize(38 * line, 34 * line)

    def _form(self, names: Sequence[str]) -> QFormLayout:
        """The Processing dialog's own widgets, with their help."""
        form, surroundings = QFormLayout(), QgsProcessingParameterWidgetContext()
        surroundings.setProject(QgsProject.instance())
        for name in names:
            self.fields[name] = field = QgsGui.processingGuiRegistry().createParameterWidgetWrapper(
                self._algorithm.parameterDefinition(name), QgsProcessingGui.WidgetType.Standard
            )
            field.setParent(self)
            field.setWidgetContext(surroundings)
            field.registerProcessingContextGenerator(self._contexts)
            widget = field.createWrappedWidget(self._contexts.processingContext())
            form.addRow(field.createWrappedLabel(), widget)
            if isinstance(widget, QgsProcessingMapLayerComboBox):
                # Its one toggle, to run once for each feature, has no meaning here.
                for button in widget.findChildren(QToolButton):
                    button.setVisible(not button.isCheckable())
        return form

    def _list_buttons(self) -> QHBoxLayout:
        row = QHBoxLayout()
        for text, act in (
            ("&All", lambda: self.covariates.tick_all(True)),
            ("&None", lambda: self.covariates.tick_all(False)),
            ("Add &Files…", self._browse),
        ):
            button = QPushButton(text)
            button.setAutoDefault(False)
            button.clicked.connect(act)
            row.addWidget(button)
        row.addStretch()
        return row

    def _fill_in(self, earlier: dict[str, Any]) -> None:
        for field in self.fields.values():
            field.postInitialize(list(self.fields.values()))
        for name, field in self.fields.items():
            if name in earlier:
                field.setParameterValue(earlier[name], self._contexts.processingContext())
        sources = earlier.get("COVARIATES", [])
        self._add_files([source for source in sources if Path(source).is_absolute()])
        self.covariates.tick(sources, earlier.get("CATEGORICAL", "").split(","))

    def _browse(self) -> None:
        kinds = QgsProviderRegistry.instance().fileRasterFilters()
        self._add_files(QFileDialog.getOpenFileNames(self, "Add Covariates", "", kinds)[0])

    def _add_files(self, paths: Sequence[str]) -> None:
        problems = []
        for path in paths:
            try:
                self.covariates.add_file(path)
            except InputError as error:
                problems.append(str(error))
        self._problem.setText("\n".join(problems[:3]))
        self._problem.setVisible(bool(problems))

    def _allow_ok(self) -> None:
        ok = self.buttons.button(QDialogButtonBox.StandardButton.Ok)
        ok.setEnabled(bool(self.covariates.sources))


def _plain_label(text: str) -> QLabel:
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(True)
    return label

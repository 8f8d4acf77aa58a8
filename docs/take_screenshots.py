"""Follows the tutorial in the QGIS window and saves its pictures: `make screenshots`."""

import tempfile
from pathlib import Path

from processing.modeler.ModelerDialog import ModelerDialog
from qgis.core import QgsProject
from qgis.PyQt.QtWidgets import QDockWidget, QToolBar, QWidget
from qgis.utils import iface, plugins

from habitatmc.tests.editor import helper
from habitatmc.tests.qgis import window
from habitatmc.tests.qgis.helper import ROOT
from habitatmc.ui.editor import EditorWindow
from habitatmc.ui.editor.layer_dialog import LayerDialog

PICTURES = ROOT / "docs" / "tutorial"
COVARIATES = ("temperature", "precipitation", "slope", "radiation", "soil_ph", "landcover")


def save(widget: QWidget, name: str) -> None:
    window.pause(0.5)
    widget.grab().save(str(PICTURES / f"{name}.jpg"), quality=75)


def show_only(*names: str) -> None:
    main = iface.mainWindow()
    for bar in (*main.findChildren(QToolBar), *main.findChildren(QDockWidget)):
        bar.setVisible(bar.objectName() == "Layers")
    main.statusBar().hide()
    iface.layerTreeView().setMinimumWidth(250)
    window.pause(0.2)
    main.resize(760, 480)
    for node in QgsProject.instance().layerTreeRoot().findLayers():
        node.setItemVisibilityChecked(node.name() in names)
        node.setExpanded(node.name() in names)
    window.draw_canvas()


def ids(names: list[str]) -> list[str]:
    return [QgsProject.instance().mapLayersByName(name)[0].id() for name in names]


def run(algorithm: str, **parameters: object) -> dict:
    dialog = window.open_dialog(algorithm, **parameters)
    if algorithm == "montecarlo":
        dialog.resize(760, 560)
        save(dialog, "dialog")
    results = window.press_run(dialog)
    dialog.close()
    return results


def edit_a_curve() -> None:
    plugins["habitatmc"].editor_action.trigger()
    (editor,) = iface.mainWindow().findChildren(EditorWindow)

    def choose(dialog: LayerDialog) -> None:
        dialog.covariates.tick(ids(list(COVARIATES)), ["landcover"])
        dialog.accept()

    editor.resize(1060, 620)
    with helper.answering(choose):
        helper.click(editor, editor.commands.new)
    helper.drag(helper.plot_of(editor, "radiation"), 3, 1, 0.3)
    window.pause(0.5)
    editor.grab().save(str(ROOT / "docs" / "editor" / "window.png"))
    editor.hide()


def follow_tutorial() -> None:
    PICTURES.mkdir(exist_ok=True)
    main, folder = iface.mainWindow(), Path(tempfile.mkdtemp())
    window.Browser()

    sample = run("sampledata", OUTPUT_FOLDER=str(folder / "data"))
    show_only("occurrences", "temperature")
    save(main, "sample")
    edit_a_curve()

    present = ids(list(COVARIATES))
    (points,) = ids(["occurrences"])
    results = run("montecarlo", OCCURRENCES=points, COVARIATES=present, CATEGORICAL="landcover")
    for name, picture in (("Mean suitability", "mean"), ("Uncertainty", "uncertainty")):
        show_only(name)
        save(main, picture)

    future = ids([f"{name}_future" for name in COVARIATES])
    run("project", MODEL=results["OUTPUT_MODEL"], COVARIATES=future, BASELINE_COVARIATES=present)
    show_only("Habitat change (projected)")
    save(main, "change")

    model = {"MODEL": results["OUTPUT_MODEL"]}
    climates = {"SCENARIO_FOLDER": sample["SCENARIO_FOLDER"], "BASELINE_COVARIATES": present}
    run("scenarios", **model, **climates, CONSTANT_COVARIATES=",".join(COVARIATES[2:]))
    show_only("Habitat change (ssp585_2041-2060)")
    save(main, "scenarios")
    run("zones", **model, COVARIATES=present, ZONES=ids(["reserves"])[0])
    show_only("Habitat in zones", "Habitat classes")
    save(main, "zones")
    run("surveysites", **model, COVARIATES=present, MIN_DISTANCE=3000)
    show_only("Survey sites", "Uncertainty")
    save(main, "sites")

    modeler = ModelerDialog.create()
    modeler.loadModel(str(ROOT / "resources" / "future_habitat.model3"))
    modeler.show()
    for dock in modeler.findChildren(QDockWidget):
        dock.hide()
    modeler.resize(1060, 800)
    save(modeler, "model")


window.when_started(follow_tutorial)

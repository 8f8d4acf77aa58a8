"""A new user follows the tutorial in the QGIS window. It notes what it sees for the test."""

import json
import os
import sys
from pathlib import Path

from qgis.core import QgsProject
from qgis.PyQt.QtWidgets import QMessageBox
from qgis.utils import iface, plugins

import habitatmc

FOLDER = Path(os.environ["SESSION_FOLDER"])
# The zip has no tests, so their helpers are added to it.
habitatmc.__path__.append(str(FOLDER / "helpers"))

from habitatmc.core.jobs.sampledata import NAMES  # noqa: E402
from habitatmc.core.runtime import home  # noqa: E402
from habitatmc.tests.editor import helper  # noqa: E402
from habitatmc.tests.qgis import window  # noqa: E402

seen = {}


def ids(*names):
    return [QgsProject.instance().mapLayersByName(name)[0].id() for name in names]


def run(algorithm, folder, **parameters):
    dialog = window.open_dialog(algorithm, OUTPUT_FOLDER=str(FOLDER / folder), **parameters)
    results = window.press_run(dialog)
    dialog.close()
    return results


def first_run():
    def decline(setup):
        seen["offer"] = setup.text.text()
        setup.grab().save(str(FOLDER / "offer.png"))
        setup.leave.click()

    def agree(setup):
        setup.install.click()
        while setup.runner.is_busy:
            window.pause(0.1)
            seen.setdefault("progress", []).append(setup.bar.value())
            if 70 < setup.bar.value() < 75:
                setup.grab().save(str(FOLDER / "working.png"))
        seen["status"] = setup.status.text()
        setup.close()

    dialog = window.open_dialog("sampledata", OUTPUT_FOLDER=str(FOLDER / "data"))
    with helper.answering(decline, helper.button(QMessageBox.StandardButton.Ok)):
        window.press_run(dialog)
    seen["kept_after_declining"] = home.home().exists()
    with helper.answering(agree):
        dialog.runButton().click()
    window.wait_for_tasks()
    dialog.close()


def edit(model):
    plugins["habitatmc"].editor_action.trigger()
    editor = plugins["habitatmc"].editor

    def choose(dialog):
        dialog.covariates.tick(ids(*NAMES), ["landcover"])
        dialog.accept()

    with helper.answering(choose):
        helper.click(editor, editor.commands.new)
    helper.drag(helper.plot_of(editor, "radiation"), 3, 1, 0.3)
    for action in (editor.commands.refit, editor.commands.to_canvas):
        helper.click(editor, action)
    with helper.answering(helper.file_named(model)):
        helper.click(editor, editor.commands.save)
    editor.grab().save(str(FOLDER / "editor.png"))
    editor.close()


def remove():
    def answer(setup):
        setup.grab().save(str(FOLDER / "ready.png"))
        setup.remove.click()
        while setup.runner.is_busy:
            window.pause(0.1)
        setup.close()

    with helper.answering(answer):
        plugins["habitatmc"].setup_action.trigger()
    seen["kept_after_removing"] = [path.name for path in home.copies()]


def session():
    browser = window.Browser()
    first_run()
    (points,), present = ids("occurrences"), ids(*NAMES)
    data = {"OCCURRENCES": points, "COVARIATES": present, "CATEGORICAL": "landcover"}
    seen["main"] = run("montecarlo", "main", **data)
    edit(FOLDER / "edited.hmc")
    noise = {"COVARIATE_NOISE_PERCENT": 10, "OCCURRENCE_RADIUS_FIELD": "radius_m", "ITERATIONS": 10}
    seen["noisy"] = run("montecarlo", "noisy", **data, **noise)
    future = ids(*(f"{name}_future" for name in NAMES))
    model = seen["main"]["OUTPUT_MODEL"]
    run("project", "future", MODEL=model, COVARIATES=future, BASELINE_COVARIATES=present)
    seen["layers"] = [layer.name() for layer in QgsProject.instance().mapLayers().values()]
    seen["pages"] = browser.pages
    seen["loaded"] = sorted({"numba", "rasterio", "scipy"} & set(sys.modules))
    iface.mapCanvas().waitWhileRendering()
    remove()
    (FOLDER / "seen.json").write_text(json.dumps(seen, default=str))


window.when_started(session)

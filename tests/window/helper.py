"""Works the Monte Carlo window as a user does, with the mouse and keys."""

import time
from pathlib import Path

from qgis.core import QgsApplication, QgsProject, QgsRasterLayer, QgsVectorLayer
from qgis.PyQt.QtCore import QPoint, Qt
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QCheckBox

LEFT_BUTTON, NO_KEYS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def add_sample(sample):
    project = QgsProject.instance()
    for path in reversed(sample["COVARIATES"]):
        project.addMapLayer(QgsRasterLayer(path, Path(path).stem))
    uri = Path(sample["OCCURRENCES"]).as_uri() + "?xField=longitude&yField=latitude&crs=EPSG:4326"
    return project.addMapLayer(QgsVectorLayer(uri, "occurrences", "delimitedtext"))


def until(condition):
    deadline = time.monotonic() + 280
    QTest.qWait(5)
    while not condition():
        assert time.monotonic() < deadline
        # Sleeping lets the tasks have Python's lock.
        time.sleep(0.02)
        QTest.qWait(1)


def settle(window):
    checker = window.checker
    until(lambda: not window.launch and checker.is_settled and checker.inspected is not None)


def tasks_end():
    until(lambda: not QgsApplication.taskManager().countActiveTasks())


def click(widget):
    assert widget.isVisible()
    at = (
        QPoint(8, widget.height() // 2) if isinstance(widget, QCheckBox) else widget.rect().center()
    )
    QTest.mouseClick(widget, LEFT_BUTTON, NO_KEYS, at)


def open_tab(window, title):
    bar = window.form.tabBar()
    place = list(window.form.sheets).index(title)
    QTest.mouseClick(bar, LEFT_BUTTON, NO_KEYS, bar.tabRect(place).center())


def reach(window, name):
    """The widget of a setting, with its tab opened."""
    row = window.form.rows[name]
    title, sheet = next(item for item in window.form.sheets.items() if item[1].isAncestorOf(row))
    open_tab(window, title)
    sheet.unfold(row)
    assert row.isVisible(), f"{name} is not on show"
    return window.form.fields[name].widget


def type_into(box, text):
    box.setFocus()
    box.selectAll()
    QTest.keyClicks(box, text)
    QTest.keyClick(box, Qt.Key.Key_Tab)


def choose(box, start):
    """Go through a list with the arrow keys, to the entry that begins with `start`."""
    wanted = box.findText(start, Qt.MatchFlag.MatchStartsWith)
    assert wanted >= 0, [box.itemText(place) for place in range(box.count())]
    while box.currentIndex() != wanted:
        QTest.keyClick(box, Qt.Key.Key_Down if box.currentIndex() < wanted else Qt.Key.Key_Up)


def on_show(window):
    return {name for name, row in window.form.rows.items() if not row.isHidden()}


def run(window):
    """Press Run, and give the results."""
    earlier = window.outcome.run
    click(window.run)
    until(window.run.isVisible)
    assert window.outcome.run is not earlier, (window.status.text(), window.log.toPlainText())
    return window.outcome.run.results

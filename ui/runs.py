"""Each run's layers are a group in the Layers panel, which remembers what was asked and made."""

from __future__ import annotations

import itertools
import time
from dataclasses import dataclass, field
from typing import Any

from qgis.core import QgsLayerTreeGroup, QgsMapLayer, QgsProject

from ..core.settings.outputs import OUTPUT_MODEL

MAIN_JOB = "montecarlo"
PROPERTY = "habitatmc/run"


@dataclass(frozen=True)
class PastRun:
    """`parameters` and `results` are those of the algorithm `key`. Layers go by their ids."""

    title: str
    key: str
    parameters: dict[str, Any]
    results: dict[str, Any]
    ended: float = field(default_factory=time.time)

    @property
    def model(self) -> str:
        """The path of the model that it made, if it made one."""
        return self.results.get(OUTPUT_MODEL.name) or ""

    def mark(self, group: QgsLayerTreeGroup) -> None:
        """It is saved with the project."""
        group.setCustomProperty(PROPERTY, vars(self))


def past_runs(key: str = "") -> list[PastRun]:
    """Those in the project, of one algorithm or of all, with the latest first."""
    runs = (run for _, run in _groups(QgsProject.instance()) if key in ("", run.key))
    return sorted(runs, key=lambda run: -run.ended)


def mark_result(layer: QgsMapLayer, key: str = "other") -> None:
    """Being in a run's group is no sign of a result, since QGIS adds new layers to any group."""
    layer.setCustomProperty(PROPERTY, key)


def made_by(layer: QgsMapLayer) -> str:
    """The algorithm of which a layer is a result; empty for any other layer."""
    return layer.customProperty(PROPERTY) or ""


def group_title(project: QgsProject, title: str, key: str, folder: str) -> str:
    """A name for a run's group that no other has.

    A run into an earlier run's folder has replaced its files, so it takes over that run's group.
    """
    same = [
        g for g, run in _groups(project) if (run.key, run.results["OUTPUT_FOLDER"]) == (key, folder)
    ]
    taken = {g.name() for g in project.layerTreeRoot().findGroups(True) if g not in same[:1]}
    numbered = (f"{title} ({number})" for number in itertools.count(2))
    name = next(name for name in itertools.chain([title], numbered) if name not in taken)
    for group in same[:1]:
        group.setName(name)
    return name


def _groups(project: QgsProject) -> list[tuple[QgsLayerTreeGroup, PastRun]]:
    return [
        (group, PastRun(**saved | {"title": group.name()}))
        for group in project.layerTreeRoot().findGroups(True)
        if (saved := group.customProperty(PROPERTY))
    ]

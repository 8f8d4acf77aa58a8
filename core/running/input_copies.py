"""Copies the inputs that would not outlast a run, so that settings.json can repeat it."""

from __future__ import annotations

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..data.tables.snapshots import write_area, write_points
from ..settings.run import SETTINGS, RunSettings
from ..settings.sources import AreaSource, PointSource
from .job import Host


def copy_names(settings: RunSettings, host: Host, folder: str) -> dict[str, str]:
    """For each setting whose input is in memory or temporary, its copy's path within `folder`."""
    names = {}
    for name in SETTINGS:
        source = getattr(settings, name)
        if isinstance(source, PointSource) and source.columns is not None:
            names[name] = f"{folder}/{name}.csv"
        elif isinstance(source, AreaSource) and source.geometries is not None:
            names[name] = f"{folder}/{name}.geojson"
    model = Path(settings.model).absolute()
    is_temporary = settings.model and any(map(model.is_relative_to, host.temporary_folders))
    if is_temporary and not model.is_relative_to(settings.output_folder):
        names["model"] = f"{folder}/model{model.suffix}"
    return names


def copied(source: PointSource | AreaSource | str, name: str, path: Path) -> Any:
    """Write a copy of `source` at `path`, and return the source that reads it as `name`."""
    if isinstance(source, PointSource):
        write_points(source, path)
        return replace(source, path=name, columns=None)
    if isinstance(source, AreaSource):
        write_area(source, path)
        return replace(source, path=name, geometries=None)
    shutil.copyfile(source, path)
    return name

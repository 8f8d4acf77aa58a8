"""settings.json: all that is needed to repeat a run.

Paths in it are absolute, or relative to the file when they lie in its folder. To change a
field's name or meaning, raise `FORMAT_VERSION` and migrate the older forms in `load_settings`.
"""

from __future__ import annotations

import dataclasses
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..common.errors import InputError, require
from ..common.version import product_version
from ..settings.run import (
    PATH_FIELDS,
    RASTER_LIST_FIELDS,
    SOURCE_FIELDS,
    CovariateNoise,
    RunSettings,
)
from ..settings.sources import RasterSource

FORMAT = "habitatmc-settings"
FORMAT_VERSION = 1
IN_MEMORY = ("columns", "geometries")


def save_settings(
    algorithm: str, settings: RunSettings, path: Path, copies: dict[str, Any]
) -> None:
    """`copies` stand for the sources that were in memory, with paths within the output folder."""
    folder = Path(settings.output_folder).resolve()

    def portable(text: str, is_output: bool) -> str:
        # What is not a file, such as a GDAL connection string, stays as it is.
        if not is_output and not os.path.exists(text):  # noqa: PTH110 - never raises
            return text
        whole = Path(text).resolve()
        return whole.relative_to(folder).as_posix() if whole.is_relative_to(folder) else str(whole)

    def without_memory(items: list[tuple[str, Any]]) -> dict[str, Any]:
        return {name: value for name, value in items if name not in IN_MEMORY}

    saved = dataclasses.replace(with_paths(settings, portable), **copies)
    fields = dataclasses.asdict(saved, dict_factory=without_memory)
    header = {"format": FORMAT, "version": FORMAT_VERSION, "written_by": product_version()}
    content = {**header, "algorithm": algorithm, "settings": fields}
    text = json.dumps(content, indent=2, ensure_ascii=False, default=lambda number: number.item())
    path.write_text(text + "\n", encoding="utf-8")


def load_settings(path: str | Path) -> tuple[str, RunSettings]:
    """The algorithm's id and its settings."""
    folder = Path(path).resolve().parent

    def resolved(text: str, is_output: bool) -> str:
        is_here = is_output or os.path.exists(folder / text)  # noqa: PTH110 - never raises
        return str(folder / text) if is_here else text

    try:
        content = json.loads(Path(path).read_bytes())
        require(content["format"] == FORMAT, f"{path} is not a Habitat Monte Carlo settings file.")
        require(
            content["version"] <= FORMAT_VERSION,
            f"{path} was saved by a newer release (format {content['version']}); "
            "update Habitat Monte Carlo to open it.",
        )
        return content["algorithm"], with_paths(_settings(content["settings"]), resolved)
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{path} cannot be read as a settings file ({error}).") from error


def _settings(fields: dict[str, Any]) -> RunSettings:
    def source(kind: type, entry: Any) -> Any:
        if not isinstance(entry, dict):
            return entry
        if "nodata_ranges" in entry:
            entry["nodata_ranges"] = tuple(map(tuple, entry["nodata_ranges"]))
        return kind(**entry)

    defaults = vars(RunSettings())
    for name, value in fields.items():
        require(name in defaults, f"The settings file has an unknown setting, '{name}'.")
        kind = type(defaults[name])
        allowed: Any = {float: (int, float), tuple: list}.get(kind, kind)
        require(
            name in SOURCE_FIELDS or isinstance(value, allowed),
            f"The setting '{name}' is {json.dumps(value)}, "
            f"but must be like {json.dumps(defaults[name])}.",
        )
    for name, kind in SOURCE_FIELDS.items():
        fields[name] = source(kind, fields.get(name))
    lists = {**dict.fromkeys(RASTER_LIST_FIELDS, RasterSource), "covariate_noise": CovariateNoise}
    for name, kind in lists.items():
        fields[name] = [source(kind, entry) for entry in fields.get(name, ())]
    return RunSettings(**fields)


def with_paths(settings: RunSettings, convert: Callable[[str, bool], str]) -> RunSettings:
    def path(text: Any, is_output: bool = False) -> Any:
        return (
            convert(os.fspath(text), is_output)
            if text and not isinstance(text, int | float)
            else text
        )

    def source(given: Any) -> Any:
        return given and dataclasses.replace(given, path=path(given.path))

    changes: dict[str, Any] = {name: source(getattr(settings, name)) for name in SOURCE_FIELDS}
    changes |= {name: tuple(map(source, getattr(settings, name))) for name in RASTER_LIST_FIELDS}
    changes |= {
        name: path(getattr(settings, name), name == "output_folder") for name in PATH_FIELDS
    }
    changes["outputs"] = {name: path(where, True) for name, where in settings.outputs.items()}
    changes["covariate_noise"] = [
        dataclasses.replace(row, first=path(row.first), second=path(row.second))
        for row in settings.covariate_noise
    ]
    return dataclasses.replace(settings, **changes)

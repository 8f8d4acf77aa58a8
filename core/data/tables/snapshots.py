"""Saves inputs that exist only in memory, so that a run can be repeated from files."""

from __future__ import annotations

import csv
from pathlib import Path
from typing import Any

import numpy as np

from ...common.tables import as_csv_cell
from ...settings.sources import AreaSource, PointSource
from .polygon_tables import write_features
from .values import as_text


def write_points(source: PointSource, path: str | Path) -> None:
    """A CSV that gives the same results with the source's `crs`, `x_field` and `y_field`."""
    columns = source.columns or {}
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(as_csv_cell(" ".join(name.split())) for name in columns)
        writer.writerows(map(_cell, row) for row in zip(*columns.values(), strict=True))


def write_area(source: AreaSource, path: str | Path) -> None:
    write_features(source.geometries or (), source.crs, Path(path))


def _cell(value: Any) -> str:
    """Numbers keep every digit. A missing value is NA, since a blank row would not count."""
    if isinstance(value, np.floating):
        value = float(value)
    text = as_text(value) or "NA"
    return as_csv_cell(text) if isinstance(value, str) else text

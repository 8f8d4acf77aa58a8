"""A table of points as arrays, before any record is dropped."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...common.errors import InputError, require
from ...common.progress import Progress
from ...common.wording import counted, listed
from ...settings.sources import PointSource
from ..geometry.coordinates import as_wkt, is_geographic, within_degrees
from ..tables.columns import (
    PRESENCE_COLUMNS,
    RADIUS_COLUMNS,
    SPECIES_COLUMNS,
    STATUS_COLUMNS,
    VAGUE_STATUS_COLUMNS,
    Column,
    Wanted,
    is_longitude,
    read_columns,
)
from ..tables.values import CELLS_TO_JUDGE, as_categories, as_text, decimal_mark, parse_column
from .responses import ABSENT_WORDS, ZEROS, is_yes_or_no


@dataclass(frozen=True)
class Records:
    """`x` and `y` are NaN where they are missing or unreadable. `label` names the input.

    `in_degrees` says that the columns are named as longitude and latitude, and hold such.
    `absent` marks records that the table itself, in `absent_by`, calls absences.
    `binary_columns` start with nothing but 0 and 1.
    """

    label: str
    crs: str
    x: np.ndarray
    y: np.ndarray
    in_degrees: bool
    radius: np.ndarray
    absent: np.ndarray
    absent_by: str
    species: Column | None
    response: Column | None
    binary_columns: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.x)


def read_records(
    source: PointSource,
    label: str,
    progress: Progress,
    species_field: str = "",
    response_field: str = "",
    radius_field: str = "",
    fields_are_required: bool = True,
    find_radius: bool = False,
) -> Records:
    radii = RADIUS_COLUMNS if find_radius else ()
    wanted = {
        "species": Wanted("SPECIES_FIELD", species_field, SPECIES_COLUMNS, fields_are_required),
        "response": Wanted("RESPONSE_FIELD", response_field, (), fields_are_required),
        "radius": Wanted("OCCURRENCE_RADIUS_FIELD", radius_field, radii, fields_are_required),
        "status": Wanted(usual=STATUS_COLUMNS),
        "vague status": Wanted(usual=VAGUE_STATUS_COLUMNS),
        "presence": Wanted(usual=() if response_field else PRESENCE_COLUMNS),
    }
    crs = as_wkt(source.crs)
    columns, starts = read_columns(source, label, wanted, progress)
    count = len(columns["x"].cells)
    require(count, f"{label} has no records; check its selection and filter.")
    require(
        all(len(column.cells) == count for column in columns.values()),
        f"The columns of {label} differ in length.",
    )
    mark = decimal_mark(columns["x"].cells, columns["y"].cells)
    for key, column in columns.items():
        if any(isinstance(cell, str) for cell in column.cells[:CELLS_TO_JUDGE]):
            columns[key] = replace(column, mark=mark)
    named_as_degrees = is_longitude(columns["x"].name)
    x, y = (
        _numbers(columns[axis], label, "invalid", progress, named_as_degrees or is_geographic(crs))
        for axis in "xy"
    )
    known = np.count_nonzero(np.isfinite(x + y))
    fitting = np.count_nonzero(within_degrees(x, y) | within_degrees(y, x))
    species, response = columns.get("species"), columns.get("response")
    if species and response and species.name == response.name:
        species = None
    return Records(
        label,
        crs,
        x,
        y,
        named_as_degrees and bool(2 * fitting >= known),
        _radii(columns["radius"], label, progress)
        if "radius" in columns
        else np.full(count, np.nan),
        *_absences(columns, count),
        species,
        response,
        tuple(column.name for column in starts if is_zero_or_one(column.cells)),
    )


def count_located(source: PointSource) -> int:
    """How many records have coordinates; 0 if the table cannot be read."""
    try:
        records = read_records(source, "", Progress())
    except InputError:
        return 0
    return int(np.count_nonzero(np.isfinite(records.x + records.y)))


def _numbers(
    column: Column, label: str, counts_as: str, progress: Progress, in_degrees: bool = False
) -> np.ndarray:
    name = f"the column '{column.name}' of {label}"
    numbers = parse_column(column.cells, name, in_degrees, column.mark)
    if numbers.unreadable:
        first = numbers.unreadable[0]
        problem = (
            f"The column '{column.name}' of {label} is not a number in "
            f"{counted(len(numbers.unreadable), 'record')}, such as "
            f"'{listed([column.cells[first]])}' in record {first + 1}"
        )
        require(np.isfinite(numbers.values).any(), f"{problem}.")
        progress.warn(f"{problem}; counted as {counts_as}.")
    return numbers.values


def _radii(column: Column, label: str, progress: Progress) -> np.ndarray:
    radius = _numbers(column, label, "unknown", progress)
    if negative := np.count_nonzero(radius < 0):
        progress.warn(
            f"'{column.name}' is negative in {counted(negative, 'record')}; counted as unknown."
        )
    return np.where(radius >= 0, radius, np.nan)


def is_zero_or_one(cells: Iterable[Any]) -> bool:
    return set(map(as_text, set(cells))) - {""} == {"0", "1"}


def _absences(columns: dict[str, Column], count: int) -> tuple[np.ndarray, str]:
    """A column called just "status" may be about anything, so only the word itself counts there."""
    absent, names = np.zeros(count, bool), []
    for key in ("status", "vague status", "presence"):
        if key not in columns:
            continue
        texts, places = as_categories(columns[key].cells)
        words = {"absent", "absence"}
        if key != "vague status":
            words |= ABSENT_WORDS if is_yes_or_no(texts) else ZEROS
        is_absent = np.array([text.casefold() in words for text in texts])
        if is_absent.any():
            absent |= is_absent[places]
            names.append(columns[key].name)
    return absent, listed(names)

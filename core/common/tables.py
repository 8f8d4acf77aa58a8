"""Result tables, and writing them as CSV in which users' text stays text."""

import csv
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
NUMBER = "{:.12g}"


@dataclass(frozen=True)
class Table:
    """Columns of equal length, by name. NaN and None mean that there is no value."""

    columns: dict[str, Any]

    @classmethod
    def of_rows(cls, rows: Sequence[dict[str, Any]]) -> "Table":
        names = dict.fromkeys(name for row in rows for name in row)
        return cls({name: [row.get(name) for row in rows] for name in names})

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def numbers(self, name: str) -> np.ndarray:
        return np.asarray(self.columns[name], dtype=float)

    def rows(self) -> Iterable[tuple[Any, ...]]:
        columns = (c.tolist() if isinstance(c, np.ndarray) else c for c in self.columns.values())
        return zip(*columns, strict=True)

    def row(self, place: int) -> dict[str, Any]:
        return {name: column[place] for name, column in self.columns.items()}

    def take(self, places: Iterable[int]) -> "Table":
        return Table.of_rows([*map(self.row, places)])

    def write(self, path: Path) -> None:
        with path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow(map(_cell, self.columns))
            writer.writerows(zip(*map(_cells, self.columns.values()), strict=True))


def write_rows(path: Path, names: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    """For a table that is too large to hold."""
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(map(_cell, row) for row in chain([names], rows))


def _cells(column: Any) -> Iterable[Any]:
    if not isinstance(column, np.ndarray):
        return map(_cell, column)
    # Long columns are arrays of plain numbers, which need no look at each cell.
    if column.dtype.kind in "iu":
        return column.tolist()
    if column.dtype.kind == "f" and not np.isnan(column).any():
        return map(NUMBER.format, column.tolist())
    return map(_cell, column.tolist())


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        # A spreadsheet would run these as formulas.
        return f"'{value}" if value.startswith(FORMULA_STARTS) else value
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else NUMBER.format(value)
    return value

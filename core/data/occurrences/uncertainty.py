"""How far each record may be from where the species was."""

from __future__ import annotations

import re
from functools import partial

import numpy as np

from ...common.progress import Progress
from ...common.wording import counted, listed
from ..tables.columns import Column, PointColumns
from ..tables.values import parse_number
from ..vocabulary import OBSCURED_METRES, OBSCURING, plain_name
from .coordinates import read_numbers

DISTANCE = re.compile(r"(\d+(?:\.\d+)?) ?(km|m|metres|meters|°|degrees?)(?![a-z])")
METRES = {"km": 1000, "°": 111_320, "degree": 111_320, "degrees": 111_320}


def read_radii(column: Column, label: str, progress: Progress) -> np.ndarray:
    """Read a column of position errors as metres, NaN where unknown."""
    radius = read_numbers(column, label, "unknown", progress)
    if negative := np.count_nonzero(radius < 0):
        progress.warn(
            f"'{column.name}' is negative in {counted(negative, 'record')}; counted as unknown."
        )
    is_in_km = re.search(r"(?<![a-z])km\W*$", column.name, re.IGNORECASE)
    return np.where(radius >= 0, radius, np.nan) * (1000 if is_in_km else 1)


def find_radii(
    table: PointColumns, named: Column | None, label: str, progress: Progress
) -> np.ndarray | None:
    """Give each record's largest stated error in metres, allowing for obscured places.

    The `named` column stands for those that the portals use. None if the table has no such column.
    """
    stated = [named] if named else table.with_role("uncertainty")
    radii = [read_radii(column, label, progress) for column in stated]
    for column in table.with_role("obscured"):
        blur = column.each(partial(_blur, column.name))
        if not np.isnan(blur).all():
            stated.append(column)
            radii.append(blur)
    if not radii:
        return None
    progress.say(f"Position errors are read from: {listed(column.name for column in stated)}.")
    # A blur of unstated size is -1, and gives way to a stated error that is large enough to be it.
    radius = np.fmax.reduce(radii)
    is_hidden = np.any([one == -1 for one in radii], axis=0) & (radius < OBSCURED_METRES / 3.2)
    return np.where(is_hidden, OBSCURED_METRES, radius)


def _blur(column: str, text: str) -> float:
    if plain_name(column).endswith("metres"):
        return parse_number(text) or np.nan
    start = text.casefold()[:500]
    if not re.search(OBSCURING, start):
        return np.nan
    size = DISTANCE.search(start)
    return float(size[1]) * METRES.get(size[2], 1) if size else -1

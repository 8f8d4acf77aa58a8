"""The target group: the places where species that are collected in the same way were recorded."""

import numpy as np

from ...common.errors import require
from ...common.progress import Progress
from ...common.wording import counted
from ...settings.data import DataSettings
from ..points import Points, some_points
from ..rasters.stack import Stack
from .selection import FEW_BACKGROUND, MIN_BACKGROUND, at_most
from .vicinity import Vicinity


def choose_target_group(
    visited: Points, occurrences: Points, settings: DataSettings, stack: Stack, progress: Progress
) -> Points:
    """Those of the `visited` cells that BACKGROUND_DISTANCE and BACKGROUND_SIZE leave a species."""
    where = f"in {stack.WHERE}"
    if distance := settings.background_distance:
        where = f"within {distance:,.8g} m of an occurrence"
        near = Vicinity(stack.grid, occurrences, distance).contains(visited.x, visited.y)
        visited = some_points(visited, near)
    others = np.count_nonzero(~np.isin(visited.cells, occurrences.cells))
    problem = f"TARGET_GROUP has {counted(others, stack.SITE)} {where} without the species itself"
    require(
        others >= MIN_BACKGROUND,
        f"{problem}; it needs at least {MIN_BACKGROUND}. Give it the records of other species too.",
    )
    if others < FEW_BACKGROUND:
        progress.warn(f"{problem}, too few to show where people looked.")
    return at_most(visited, settings.background_size, settings.seed)

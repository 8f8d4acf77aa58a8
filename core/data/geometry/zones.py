"""Named polygons, checked and laid on the target grid."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...common.errors import require
from ...common.progress import Progress
from ...common.tables import Table
from ...common.wording import counted, listed
from ..vocabulary import find_columns
from .coverage import Coverage, cover, enclosed, ring_edges
from .grid import Grid
from .study_area import Polygons, in_cells, on_grid

# A fault in less than this share of a zone is a sliver, such as digitising leaves.
SLIVER = 1e-3


@dataclass(frozen=True, eq=False)
class Zones:
    """`each` has an owner for each zone, and `union` one for all. `sizes` are areas in cells."""

    each: Coverage
    union: Coverage
    sizes: np.ndarray


def zone_fields(polygons: Polygons) -> Table:
    return Table.of_rows([each.get("properties") or {} for each in polygons.features])


def zone_names(fields: Table, field: str, count: int) -> list[str]:
    """The text in `field`, or in a field of names. A zone that has none goes by its number."""
    known = list(fields.columns)
    if field:
        found = [name for name in known if name.casefold() == field.casefold()]
        require(found, f"ZONE_FIELD is '{field}', but ZONES has: {listed(known) or 'no fields'}.")
    else:
        found = [known[place] for place in find_columns(known, "name")]
    cells: list[Any] = fields.columns[found[0]] if found else [None] * count
    texts = (f"{c:.15g}" if isinstance(c, float) else "" if c is None else str(c) for c in cells)
    return [text.strip() or f"Zone {number}" for number, text in enumerate(texts, 1)]


def lay_zones(grid: Grid, polygons: Polygons, names: list[str], progress: Progress) -> Zones:
    """Refuse zones whose inside is in doubt, and warn of those that are broken in other ways."""
    shapes, owners = in_cells(grid, polygons.shapes, polygons.crs), np.array(polygons.owners)
    edges, shape = ring_edges(shapes)
    sizes = enclosed(edges, owners[shape], len(names))
    copies = [
        (n, copy) for n, each in zip(owners, shapes, strict=True) for copy in on_grid(grid, each)
    ]
    edges, shape = ring_edges([copy for _, copy in copies])
    owner = np.array([number for number, _ in copies], int)[shape]
    del shapes, copies
    each = cover(grid, edges, owner, len(names), progress)
    inside_out, doubled = each.faults > SLIVER * np.abs(sizes) + 1e-9
    require(
        not inside_out.any(),
        f"ZONES has an outline that crosses itself, or a hole outside its polygon, in "
        f"{named(names, inside_out)}. Repair the layer with Fix geometries in QGIS.",
    )
    if doubled.any():
        progress.warn(f"Parts overlap, and are counted once, in {named(names, doubled)}.")
    return Zones(each, cover(grid, edges, 0 * owner, 1, progress), sizes - each.faults[1])


def named(names: list[str], chosen: np.ndarray) -> str:
    """Such as "2 zones (North, South)"."""
    which = [names[place] for place in np.flatnonzero(chosen)]
    return f"{counted(len(which), 'zone')} ({listed(which, 8)})"

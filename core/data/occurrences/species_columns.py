"""Site-by-species tables, in which each species has a column of its own."""

from __future__ import annotations

from collections.abc import Sequence

from ...common.errors import require
from ...common.progress import Progress
from ...common.wording import listed
from ...settings.data import ALL_SPECIES
from ...settings.sources import PointSource
from ..tables.columns import UNUSED_ROLES, Column
from ..tables.point_rows import column_names, find_named
from ..tables.values import parse_number
from ..vocabulary import role_of
from .responses import is_yes_or_no


def named_columns(source: PointSource, label: str, wanted: Sequence[str]) -> dict[str, str]:
    """The column of each `wanted` species that has one. OCCURRENCES must have them all.

    For * these are all but the coordinates and the covariates.
    """
    names = column_names(source, label)
    if tuple(wanted) == (ALL_SPECIES,):
        taken = {place for field in source.covariate_columns for place in find_named(names, field)}
        taken |= {place for place, name in enumerate(names) if role_of(name) in UNUSED_ROLES[1:]}
        return {name.strip(): name for place, name in enumerate(names) if place not in taken}
    found = {name: names[places[0]] for name in wanted if (places := find_named(names, name))}
    require(
        label != "OCCURRENCES" or len(found) == len(set(wanted)),
        f"SPECIES_COLUMNS names {listed(name for name in wanted if name not in found)}, but the "
        f"columns of {label} are: {listed(names, 30)}.",
    )
    return found


def of_presence(columns: dict[str, Column], progress: Progress) -> dict[str, Column]:
    """Those that hold only 0 and 1, or the like. The rest describe the sites, or are counts."""
    numbers = {name: set(map(parse_number, filter(None, c.texts))) for name, c in columns.items()}
    others = [
        name
        for name, column in columns.items()
        if not (numbers[name] and (is_yes_or_no(column.texts) or numbers[name] <= {0, 1}))
    ]
    advice = "If they are species, name them, and any number above 0 is a presence"
    require(
        len(others) < len(columns),
        f"SPECIES_COLUMNS is *, but no column holds only 0 and 1: {listed(others)}. {advice}.",
    )
    if others:
        may_be_counts = any(0 in numbers[name] for name in others)
        tell = progress.warn if may_be_counts else progress.note
        tell(f"Left out for holding more than 0 and 1: the columns {listed(others)}. {advice}.")
    return {name: column for name, column in columns.items() if name not in others}

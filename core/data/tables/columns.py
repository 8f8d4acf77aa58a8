"""Finds the columns of a table of points that bear on its records, and reads only those."""

from __future__ import annotations

from array import array
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress, islice
from operator import itemgetter
from typing import Any

import numpy as np

from ...common.errors import require
from ...common.progress import Progress
from ...common.wording import listed
from ...settings.sources import GEOMETRY_X, GEOMETRY_Y, PointSource
from ..vocabulary import find_columns, role_of
from .clues import Interest
from .covariate_columns import CovariateColumns
from .point_rows import ROWS_AT_A_TIME, Batch, find_named, open_rows, require_unique
from .values import CELLS_TO_JUDGE, Coded, as_field, decimal_mark, extended, widest_type

UNUSED_ROLES = ("flag", "longitude", "latitude", "easting", "northing")
VAGUE_ROLES = ("", "other")


@dataclass(frozen=True)
class Column:
    """`mark` is the decimal mark of its table, where that is known."""

    name: str
    cells: Sequence[Any]
    mark: str = ""


@dataclass(frozen=True)
class PointColumns:
    """`named` holds the columns that settings name, by setting. `crs` may be empty.

    `others` are those whose names or values may change what a record means. `values` is
    float32 [covariate, row], if the source has `covariate_columns`.
    """

    x: Column
    y: Column
    crs: str
    named: dict[str, Column]
    others: list[Column]
    values: np.ndarray | None

    def with_role(self, role: str) -> list[Column]:
        """Give the `others` with this role in the vocabulary, the likeliest first."""
        return [self.others[i] for i in find_columns([c.name for c in self.others], role)]


def read_columns(
    source: PointSource,
    label: str,
    fields: Mapping[str, str],
    progress: Progress,
    fields_are_required: bool = True,
) -> PointColumns:
    """Read a table of points in one pass.

    Args:
        label: The setting that gave the table, for messages.
        fields: The column that each setting names, such as {"SPECIES_FIELD": "taxon"}.
        fields_are_required: Whether it is an error that the table lacks one of them.
    """
    with open_rows(source, label, progress) as table:
        names, named = table.names, {}
        for setting, field in fields.items():
            if found := find_named(names, field):
                named[setting] = require_unique(names, found[0], label)
            require(
                found or not (field and fields_are_required),
                f"{setting} is '{field}', but the columns of {label} are: {listed(names, 30)}.",
            )
        covariates = CovariateColumns(names, source.covariate_columns, label)
        for setting, place in named.items():
            require(place not in covariates.places, f"{setting} is also among the covariates.")
        batches = covariates.passing(table.batches, (table.x, table.y))
        cells = _gather(names, batches, (table.x, table.y), named.values(), covariates.places)
    require(cells[table.x], f"{label} has no records; check its selection and filter.")
    mark = decimal_mark(cells[table.x], cells[table.y])
    columns = {
        place: Column(
            names[place].strip() or f"column {place + 1}",
            values,
            mark if any(isinstance(cell, str) for cell in values[:CELLS_TO_JUDGE]) else "",
        )
        for place, values in cells.items()
    }
    others = [column for place, column in columns.items() if place not in (table.x, table.y)]
    chosen = {setting: columns[place] for setting, place in named.items()}
    numbers = covariates.values(progress) if source.covariate_columns else None
    return PointColumns(columns[table.x], columns[table.y], table.crs, chosen, others, numbers)


def _gather(
    names: Sequence[str],
    batches: Iterable[Batch],
    coordinates: Sequence[int],
    named: Collection[int],
    skipped: Collection[int] = (),
) -> dict[int, Sequence[Any]]:
    """Collect, by place, the coordinates, the `named` columns, and all others that may matter."""
    whole: dict[int, Any] = {place: array("d") for place in coordinates}
    coded = {
        place: Coded()
        for place, name in enumerate(names)
        if place not in (*whole, *skipped) and (place in named or role_of(name) not in UNUSED_ROLES)
    }
    watched = {p: Interest() for p in coded if p not in named and role_of(names[p]) in VAGUE_ROLES}
    for batch in batches:
        places = [*whole, *coded]
        # Two more are picked, since itemgetter gives no tuple for a single place.
        for place, cells in zip(places, zip(*map(itemgetter(*places, 0, 0), batch))):  # noqa: B905
            if place in whole:
                whole[place] = extended(whole[place], cells)
                continue
            new = coded[place].extend(cells)
            if new and place in watched and not watched[place].lasts_through(new, cells):
                del coded[place]
    return dict(sorted({**whole, **coded}.items()))


def fields_that_matter(columns: Mapping[str, Sequence[Any]], named: Collection[str]) -> list[str]:
    """Give the columns that `read_columns` could use, judging by these rows.

    They are all given if the coordinates or a `named` one are missing, for the error to list.
    """
    names = list(columns)
    places = [find_named(names, field) for field in named]
    wanted = {place for found in places for place in found}
    wanted |= {place for place, name in enumerate(names) if role_of(name) in UNUSED_ROLES[1:]}
    if not (wanted and all(places)):
        return names
    rows = zip(*columns.values(), strict=True)
    batches: Iterator[Batch] = iter(lambda: list(islice(rows, ROWS_AT_A_TIME)), [])
    return [names[place] for place in sorted({*wanted, *_gather(names, batches, (), ())})]


def in_memory(source: PointSource, label: str, progress: Progress) -> PointSource:
    """Read a file's columns for a Python that lacks the package to read it. Numbers are typed."""
    with open_rows(replace(source, crs=""), label, progress) as table:
        cells = list(zip(*chain.from_iterable(table.batches), strict=True))
    require(cells, f"{label} has no records.")
    mark = decimal_mark(cells[table.x], cells[table.y])
    columns = {
        name: list(as_field(cells[place], mark) if table.is_text else cells[place])
        for name, place in _distinct_names(table.names).items()
    }
    source = replace(source, path="", layer="", crs=table.crs or source.crs, columns=columns)
    if table.names[table.x] == GEOMETRY_X:
        return replace(source, x_field=GEOMETRY_X, y_field=GEOMETRY_Y)
    return source


def _distinct_names(names: Sequence[str]) -> dict[str, int]:
    places: dict[str, int] = {}
    for place, name in enumerate(map(str.strip, names)):
        name = name or f"column {place + 1}"
        while name in places:
            name = f"{name}_{place + 1}"
        places[name] = place
    return places


def read_fields(
    source: PointSource, label: str, is_wanted: Sequence[bool], progress: Progress
) -> tuple[dict[str, type], Iterator[dict[str, Sequence[Any]]]]:
    """Give the type of every column, and then the wanted records in batches of columns.

    The table is read twice, so that a large one is never held whole. A repeated name gets a number.
    """
    with open_rows(source, label, Progress()) as table:
        places = {n: i for n, i in _distinct_names(table.names).items() if table.names[i].strip()}
        seen: dict[str, set[type]] = {name: set() for name in places}
        mark, flags, done = None, iter(is_wanted), 0
        for batch in table.batches:
            done += len(batch)
            progress.reach(done / len(is_wanted))
            if mark is None:
                mark = decimal_mark(*([row[i] for row in batch] for i in (table.x, table.y)))
            rows = list(compress(batch, flags))
            for name in (name for name, kinds in seen.items() if str not in kinds):
                cells = list(set(map(itemgetter(places[name]), rows)))
                seen[name] |= set(map(type, as_field(cells, mark) if table.is_text else cells))
    types = {name: widest_type(kinds) for name, kinds in seen.items()}

    def batches() -> Iterator[dict[str, Sequence[Any]]]:
        with open_rows(source, label, Progress()) as table:
            flags = iter(is_wanted)
            for batch in table.batches:
                if columns := list(zip(*compress(batch, flags), strict=True)):
                    yield {
                        name: as_field(columns[place], mark or "")
                        if table.is_text and types[name] is not str
                        else columns[place]
                        for name, place in places.items()
                    }

    return types, batches()

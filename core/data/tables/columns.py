"""Finds the columns of a table of points by name, and reads only those."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, compress, islice
from operator import itemgetter
from pathlib import Path
from typing import Any

from ...common.errors import InputError, require
from ...common.progress import Progress
from ...common.wording import counted, listed
from ...settings.sources import PointSource
from ..geometry.coordinates import is_projected
from .text_tables import (
    DELIMITERS,
    HEAD_LINES,
    SPACES,
    Header,
    Line,
    Row,
    open_table,
    plain_name,
    split_line,
)
from .values import as_field, decimal_mark, field_type, widest_type

ROWS_AT_A_TIME = 1000
SUFFIXES = ("", "dd", "deg", "wgs84")
LONGITUDES = tuple(
    name + suffix
    for name in ("decimallongitude", "longitude", "lon", "long", "lng")
    for suffix in SUFFIXES
)
LATITUDES = tuple(
    name + suffix for name in ("decimallatitude", "latitude", "lat") for suffix in SUFFIXES
)
EASTINGS = ("x", "easting", "xcoord", "xcoordinate", "coordx", "pointx", "utmx", "east")
NORTHINGS = ("y", "northing", "ycoord", "ycoordinate", "coordy", "pointy", "utmy", "north")
SPECIES_COLUMNS = (
    *("species", "speciesname", "scientificname", "sciname", "taxon", "taxonname", "binomial"),
    *("latinname", "spid", "speciesid", "speciescode", "sp", "spp", "commonname"),
)
STATUS_COLUMNS = ("occurrencestatus",)
PRESENCE_COLUMNS = (
    *("presence", "present", "pa", "presabs", "presenceabsence", "occurrence", "occ"),
    *("detected", "detection", "pres", "individualcount", "count", "abundance"),
)
VAGUE_STATUS_COLUMNS = ("status",)
RADIUS_COLUMNS = ("coordinateuncertaintyinmeters", "coorduncertaintym", "radiusm")


@dataclass(frozen=True)
class Wanted:
    """A column that the `parameter` names as `given`; failing that, one with a `usual` name."""

    parameter: str = ""
    given: str = ""
    usual: tuple[str, ...] = ()
    is_required: bool = True


@dataclass(frozen=True)
class Column:
    """`mark` is the decimal mark of its table, where that is known."""

    name: str
    cells: Sequence[Any]
    mark: str = ""


def read_columns(
    source: PointSource, label: str, wanted: Mapping[str, Wanted], progress: Progress
) -> tuple[dict[str, Column], list[Column]]:
    """The columns "x" and "y" and those of `wanted` that exist; and the start of every column."""
    if source.columns is not None:
        names = list(source.columns)
        require(_coordinate_places(names, source), _no_coordinates(label, names, source))
        places = _places(names, source, label, wanted)
        whole = [Column(name, cells) for name, cells in source.columns.items()]
        starts = [Column(column.name, column.cells[:HEAD_LINES]) for column in whole]
        return {key: whole[place] for key, place in places.items()}, starts
    with _open_table(source, label) as (names, first, rows):
        places = _places(names, source, label, wanted)
        cells = _gather(rows, names, list(places.values()), Path(source.path).name, progress)
    found = zip(places.items(), cells, strict=True)
    starts = [Column(name, [row[place] for row in first]) for place, name in enumerate(names)]
    return {key: Column(names[place].strip(), column) for (key, place), column in found}, starts


def read_fields(
    source: PointSource, label: str, is_wanted: Sequence[bool], progress: Progress
) -> tuple[dict[str, type], Iterator[dict[str, Sequence[Any]]]]:
    """The type of every named column, and then its wanted rows of `read_columns`, in batches.

    A text file is read twice, so that a large one is never held whole.
    """
    if source.columns is not None:
        whole: dict[str, Sequence[Any]] = {
            name: list(compress(cells, is_wanted)) for name, cells in source.columns.items()
        }
        return {name: field_type(cells) for name, cells in whole.items()}, iter([whole])
    with _open_table(source, label) as (names, first, _):
        places = _coordinate_places(names, source).values()
        mark = decimal_mark(*([row[place] for row in first] for place in places))
    seen: dict[str, set[type]] = {}
    for batch in _text_batches(source, label, is_wanted, progress):
        for name, cells in batch.items():
            if str not in seen.setdefault(name, set()):
                seen[name] |= set(map(type, as_field(cells, mark)))
    types = {name: widest_type(kinds) for name, kinds in seen.items()}
    batches = (
        {n: cells if types[n] is str else as_field(cells, mark) for n, cells in batch.items()}
        for batch in _text_batches(source, label, is_wanted, Progress())
    )
    return types, batches


def _text_batches(
    source: PointSource, label: str, is_wanted: Sequence[bool], progress: Progress
) -> Iterator[dict[str, Sequence[str]]]:
    """A repeated name gets a number."""
    with _open_table(source, label) as (names, _, rows):
        named: dict[str, int] = {}
        for place, name in enumerate(map(str.strip, names)):
            while name in named:
                name = f"{name}_{place + 1}"
            if name:
                named[name] = place
        places = [_coordinate_places(names, source)["x"], *named.values()]
        flags, done = iter(is_wanted), 0
        for batch in _batches(rows, names, places, []):
            done += len(batch)
            progress.reach(done / len(is_wanted))
            if columns := list(zip(*compress(batch, flags), strict=True))[1:]:
                yield dict(zip(named, columns, strict=True))


@contextmanager
def _open_table(
    source: PointSource, label: str
) -> Iterator[tuple[list[str], list[list[str]], Iterator[Row]]]:
    """The columns' names, the first rows, and all rows with their line numbers."""
    require(source.path, f"{label} has neither a path nor any records.")
    with open_table(source.path, lambda head: _find_header(head, source, label)) as (names, rows):
        first = list(islice(rows, HEAD_LINES))
        yield names, [row for _, row in first], chain(first, rows)


def is_known_column(name: str) -> bool:
    """Whether a column of this name may be used without any parameter naming it."""
    coordinates = LONGITUDES + LATITUDES + EASTINGS + NORTHINGS
    others = SPECIES_COLUMNS + PRESENCE_COLUMNS + STATUS_COLUMNS + VAGUE_STATUS_COLUMNS
    return plain_name(name) in coordinates + others + RADIUS_COLUMNS


def is_longitude(name: str) -> bool:
    return plain_name(name) in LONGITUDES


def _find_header(head: list[Line], source: PointSource, label: str) -> Header:
    """The first line that names both coordinates. A title may use the same words between spaces."""
    for delimiters in (DELIMITERS[:-1], (SPACES,)):
        for number, line in head:
            for delimiter in delimiters:
                names = split_line(line, delimiter)
                if places := _coordinate_places(names, source):
                    return Header(names, delimiter, head[number:], places["x"])
    widest = max((split_line(line, d) for _, line in head[:10] for d in DELIMITERS[:-1]), key=len)
    raise InputError(_no_coordinates(label, widest, source))


def _no_coordinates(label: str, names: Sequence[str], source: PointSource) -> str:
    expected = (
        f"{source.x_field} and {source.y_field}"
        if source.x_field
        else "lon and lat, longitude and latitude, decimalLongitude and decimalLatitude, or x and y"
    )
    return (
        f"{label} needs a header with coordinate columns named {expected}. It has: {listed(names)}."
    )


def _coordinate_places(names: Sequence[str], source: PointSource) -> dict[str, int]:
    pairs: list[tuple[Wanted, Wanted]] = [
        (Wanted(usual=LONGITUDES), Wanted(usual=LATITUDES)),
        (Wanted(usual=EASTINGS), Wanted(usual=NORTHINGS)),
    ]
    if source.x_field or source.y_field:
        pairs = [(Wanted(given=source.x_field), Wanted(given=source.y_field))]
    elif is_projected(source.crs):
        pairs.reverse()
    for pair in pairs:
        x, y = (_matches(names, wanted) for wanted in pair)
        if x and y:
            # R writes its row numbers under the name X, to the left of any real x.
            alike = [i for i in x if names[i].islower() == names[y[0]].islower()]
            return {"x": (alike or x)[0], "y": y[0]}
    return {}


def _matches(names: Sequence[str], wanted: Wanted) -> list[int]:
    if wanted.given and wanted.given in names:
        return [i for i, name in enumerate(names) if name == wanted.given]
    plain = [plain_name(name) for name in names]
    for candidate in (plain_name(wanted.given),) if wanted.given else wanted.usual:
        if candidate and candidate in plain:
            return [i for i, name in enumerate(plain) if name == candidate]
    return []


def _places(
    names: Sequence[str], source: PointSource, label: str, wanted: Mapping[str, Wanted]
) -> dict[str, int]:
    places = _coordinate_places(names, source)
    for key, column in wanted.items():
        if found := _matches(names, column):
            places[key] = found[0]
        require(
            found or not (column.given and column.is_required),
            f"{column.parameter} is '{column.given}', but the columns of {label} are: "
            f"{listed(names, 30)}.",
        )
    for place in places.values():
        require(
            names.count(names[place]) == 1,
            f"{label} has several columns called '{names[place]}'; rename all but one.",
        )
    return places


def _gather(
    rows: Iterator[Row],
    names: list[str],
    places: list[int],
    file: str,
    progress: Progress,
) -> list[list[str]]:
    columns: list[list[str]] = [[] for _ in places]
    slipped: list[tuple[int, int]] = []
    seen: dict[str, str] = {}
    for batch in _batches(rows, names, places, slipped):
        progress.check()
        for position, cells in enumerate(zip(*batch, strict=True)):
            # Beyond the coordinates, values repeat: one copy of each is enough.
            columns[position] += cells if position < 2 else map(seen.setdefault, cells, cells)
    if slipped:
        problem = (
            f"Line {slipped[0][0]} of {file} has {slipped[0][1]} values under {len(names)} column "
            "names; a decimal comma or a comma in a name may need quotes"
        )
        require(2 * len(slipped) < len(columns[0]), f"{problem}.")
        progress.warn(f"{problem}. Counted as invalid: {counted(len(slipped), 'such row')}.")
    return columns


def _batches(
    rows: Iterator[Row],
    names: list[str],
    places: list[int],
    slipped: list[tuple[int, int]],
) -> Iterator[list[tuple[str, ...]]]:
    """A row with too many values has slipped sideways, so it is kept as an empty record."""
    pick, empty = itemgetter(*places), [""] * len(names)
    batch = []
    for number, row in rows:
        if len(row) > len(names):
            slipped.append((number, len(row)))
            batch.append(pick(empty))
        else:
            batch.append(pick(row))
        if len(batch) == ROWS_AT_A_TIME:
            yield batch
            batch = []
    yield batch

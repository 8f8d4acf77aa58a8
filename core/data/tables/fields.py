"""Reads all the fields of a table again, so that a job can write them with more of its own."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import compress
from typing import Any

import numpy as np

from ...common.progress import Progress
from ...common.tables import Table
from ...settings.sources import PointSource
from .point_rows import open_rows
from .point_tables import PointTable
from .values import FIELD_TYPES, NO_TYPE, as_field, decimal_mark, type_of


class Fields:
    """The named columns of the records that `is_wanted` flags. `types` has the type of each.

    The table is read for the types and again for the cells, so that it is never held whole.
    """

    def __init__(
        self, source: PointSource, label: str, is_wanted: np.ndarray, progress: Progress
    ) -> None:
        self._source, self._label, self._is_wanted = source, label, is_wanted
        with open_rows(source, label, Progress()) as table:
            places = {n: i for i, n in enumerate(table.titles) if table.names[i].strip()}
            types: dict[str, type] = dict.fromkeys(places, NO_TYPE)
            stop = 0
            for batch in table.batches:
                if not stop:
                    self._mark = decimal_mark(batch[table.x], batch[table.y])
                start, stop = stop, stop + len(batch[0])
                progress.reach(stop / len(is_wanted))
                flags = is_wanted[start:stop].tolist()
                for name in (name for name, kind in types.items() if kind is not str):
                    cells = list(set(compress(batch[places[name]], flags)))
                    kind = type_of(as_field(cells, self._mark) if table.is_text else cells)
                    types[name] = max(types[name], kind, key=FIELD_TYPES.index)
        self._places = places
        self.types = {name: str if kind is NO_TYPE else kind for name, kind in types.items()}

    def as_points(
        self, names: Mapping[str, str], added: Mapping[str, np.ndarray], x: str, y: str, crs: str
    ) -> PointTable:
        """The fields in `names`, under the new names that it gives, and then the `added` ones."""
        types = {new: self.types[old] for old, new in names.items()}
        types |= {name: float if cells.dtype.kind == "f" else str for name, cells in added.items()}
        return PointTable(types, self._parts(names, added), int(self._is_wanted.sum()), x, y, crs)

    def _parts(self, names: Mapping[str, str], added: Mapping[str, np.ndarray]) -> Iterator[Table]:
        read = written = 0
        with open_rows(self._source, self._label, Progress()) as table:
            for batch in table.batches:
                flags = self._is_wanted[read : read + len(batch[0])].tolist()
                rows = slice(written, written + sum(flags))
                read, written = read + len(flags), rows.stop
                columns: dict[str, Any] = {}
                for old, new in names.items():
                    cells = list(compress(batch[self._places[old]], flags))
                    is_number = table.is_text and self.types[old] is not str
                    columns[new] = as_field(cells, self._mark) if is_number else cells
                yield Table(columns | {name: cells[rows] for name, cells in added.items()})

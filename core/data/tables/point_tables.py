"""Points with fields, handed to a writer a part at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...common.progress import Progress
from ...common.tables import Table, write_rows

# QGIS is handed these tables, and may have no package but numpy.
if TYPE_CHECKING:
    from ..occurrences.ledger import Ledger

ROWS_AT_A_TIME = 1000


@dataclass(frozen=True)
class PointTable:
    """`parts` can be read once, and have `count` rows.

    `x` and `y` name two of the fields, or are empty if the rows have no place.
    """

    types: dict[str, type]
    parts: Iterable[Table]
    count: int
    x: str
    y: str
    crs: str

    @classmethod
    def of_dropped(cls, ledger: Ledger) -> PointTable:
        table = ledger.dropped_records
        types = {"record": int, "x": float, "y": float, "reason": str}
        return cls(types, [table], len(table), "x", "y", ledger.crs)

    @property
    def geopackage_names(self) -> dict[str, str]:
        """Each field's name in a GeoPackage, which has its own fid and geom, and ignores case."""
        names: dict[str, str] = {}
        for name in self.types:
            taken = {"fid", "geom", *map(str.lower, names.values())}
            names[name] = f"{name}_{len(names) + 1}" if name.lower() in taken else name
        return names

    def batches(self, progress: Progress) -> Iterator[list[tuple[Any, ...]]]:
        done = 0
        for part in self.parts:
            rows = iter(part.rows())
            while batch := list(islice(rows, ROWS_AT_A_TIME)):
                yield batch
                done += len(batch)
                progress.reach(done / self.count)

    def write_csv(self, path: Path, progress: Progress) -> None:
        write_rows(path, self.types, chain.from_iterable(self.batches(progress)))

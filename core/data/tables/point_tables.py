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

"""Keeps account of why each record is dropped."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...common.tables import Table
from ..tables.point_tables import PointTable
from .placing import Placed
from .records import Records

OTHER_SPECIES = "other species"
INVALID = "invalid"
ABSENT = "absent"
TOO_UNCERTAIN = "too uncertain"
OUTSIDE = "outside"
ON_NO_DATA = "on no-data"
DUPLICATE = "duplicate"
THINNED = "thinned"
IN_TRAINING_CELL = "in a training cell"
REASONS = (
    *(OTHER_SPECIES, INVALID, ABSENT, TOO_UNCERTAIN, OUTSIDE, ON_NO_DATA, DUPLICATE, THINNED),
    IN_TRAINING_CELL,
)
ALWAYS_LISTED = (INVALID, OUTSIDE, ON_NO_DATA, DUPLICATE)


@dataclass(frozen=True)
class Ledger:
    """Where every record went: `read` is `used` plus all of `dropped`.

    `dropped` counts by reason. `dropped_records` has the columns record, x, y and reason, with
    x and y in `crs`. `preparations` say how the used records had been thinned beforehand.
    """

    read: int
    used: int
    dropped: dict[str, int]
    dropped_records: Table
    crs: str
    preparations: tuple[str, ...] = ()

    @property
    def dropped_points(self) -> PointTable:
        types = {"record": int, "x": float, "y": float, "reason": str}
        return PointTable(types, [self.dropped_records], self.read - self.used, "x", "y", self.crs)


class Tally:
    """`kept` holds the places of the records still in use, in the table's order."""

    def __init__(self, members: np.ndarray) -> None:
        self.kept = members
        self._read = len(members)
        self._dropped: dict[str, np.ndarray] = {}

    def drop(self, reason: str, is_dropped: np.ndarray) -> None:
        """`is_dropped` has a flag for each kept record. Each reason is given once."""
        self._dropped[reason] = self.kept[is_dropped]
        self.kept = self.kept[~is_dropped]

    def drop_unplaced(self, placed: Placed) -> None:
        self.drop(OUTSIDE, placed.cells[self.kept] < 0)
        self.drop(ON_NO_DATA, ~placed.has_data[self.kept])

    def drop_repeats(self, same: tuple[np.ndarray, ...], best: tuple[np.ndarray, ...]) -> None:
        """Of records alike in all of `same`, keep the lowest in `best`, then the earliest."""
        alike = [key[self.kept] for key in same]
        order = np.lexsort([*(key[self.kept] for key in reversed(best)), *alike])
        is_repeat = np.zeros(len(order), bool)
        is_repeat[order[1:]] = np.all([key[order[1:]] == key[order[:-1]] for key in alike], axis=0)
        self.drop(DUPLICATE, is_repeat)

    def counts(self) -> dict[str, int]:
        counts = {reason: len(self._dropped.get(reason, ())) for reason in REASONS}
        return {reason: n for reason, n in counts.items() if n or reason in ALWAYS_LISTED}

    def summary(self) -> str:
        parts = {"read": self._read, **self.counts(), "used": len(self.kept)}
        return ", ".join(f"{count:,} {name}" for name, count in parts.items())

    def ledger(self, records: Records, crs: str) -> Ledger:
        """Records are numbered from 1, not counting the header or blank rows."""
        places = np.concatenate(list(self._dropped.values()))
        sizes = [len(dropped) for dropped in self._dropped.values()]
        reasons = np.repeat(np.array(list(self._dropped), dtype=object), sizes)
        order = np.argsort(places)
        places = places[order]
        table = Table(
            {
                "record": places + 1,
                "x": records.x[places],
                "y": records.y[places],
                "reason": reasons[order].tolist(),
            }
        )
        preparations: tuple[str, ...] = ()
        if column := records.preparation:
            own = (column.texts[place] for place in np.unique(column.places[self.kept]))
            preparations = tuple(filter(None, own))
        return Ledger(self._read, len(self.kept), self.counts(), table, crs, preparations)

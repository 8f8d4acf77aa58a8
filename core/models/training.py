"""The points that one fit may learn from."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from ..settings.data import PRESENCE_ONLY
from ..settings.response_kinds import RESPONSE_KINDS, ResponseKind
from .domain import Domain

if TYPE_CHECKING:
    from .model import Model

Derived = TypeVar("Derived")


@dataclass(frozen=True, eq=False)
class Weighted:
    """`units` is float32 [covariate, point]; `weights` is positive float64."""

    units: np.ndarray
    weights: np.ndarray


@dataclass(frozen=True, eq=False)
class Training:
    """Records and background together; background and absences have a response of 0.

    A record's weight is the number of times that it was drawn. A background point's also holds
    cell area and effort. A method uses only `columns`, none of which is constant here.
    `start` is a saved model whose locked parts the fit must keep.
    `counts` is the number of times that each point was drawn. `squares` numbers the square of
    the map that each point lies in, and is None for points without coordinates.
    """

    domain: Domain
    units: np.ndarray
    response: np.ndarray
    weights: np.ndarray
    response_type: str
    columns: tuple[int, ...]
    counts: np.ndarray
    start: Model | None = None
    squares: np.ndarray | None = None
    _derived: dict[Any, Any] = field(default_factory=dict, repr=False)

    @classmethod
    def of(
        cls,
        domain: Domain,
        units: np.ndarray,
        response: np.ndarray,
        weights: np.ndarray,
        response_type: str = PRESENCE_ONLY,
        start: Model | None = None,
        counts: np.ndarray | None = None,
        squares: np.ndarray | None = None,
    ) -> Training:
        """Leave out the points without weight, and the covariates that do not vary in the rest."""
        kept = np.flatnonzero(weights > 0)
        units = units.take(kept, axis=1)
        columns = tuple(np.flatnonzero(units.max(axis=1) > units.min(axis=1)).tolist())
        return cls(
            domain,
            units,
            response[kept],
            weights[kept],
            response_type,
            columns,
            np.ones(len(kept)) if counts is None else counts[kept],
            start,
            None if squares is None else squares[kept],
        )

    def using(self, columns: Sequence[int]) -> Training:
        """The same points with fewer covariates, sharing what has been derived from them."""
        return replace(self, columns=tuple(c for c in self.columns if c in columns))

    def derived(self, derive: Callable[[Training], Derived]) -> Derived:
        """`derive(self)`, worked out once for all subsets. It must not depend on `columns`."""
        if derive not in self._derived:
            self._derived[derive] = derive(self)
        return self._derived[derive]

    @property
    def kind(self) -> ResponseKind:
        return RESPONSE_KINDS[self.response_type]

    @property
    def presence(self) -> Weighted:
        return self.derived(Training._presence)

    @property
    def background(self) -> Weighted:
        """What was available to the species. In a survey with absences that is every site."""
        if self.kind.has_background:
            return self.derived(Training._background)
        return Weighted(self.units, self.weights)

    def _presence(self) -> Weighted:
        return self._select(self.response > 0)

    def _background(self) -> Weighted:
        return self._select(self.response == 0)

    def _select(self, chosen: np.ndarray) -> Weighted:
        return Weighted(self.units.compress(chosen, axis=1), self.weights[chosen])

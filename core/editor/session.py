"""An editing session: one HEMI model's curves, the changes made to them, and their scores."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

import numpy as np

from ..common.errors import InputError
from ..common.randomness import Purpose, generator
from ..common.wording import counted, listed
from ..models.ensembles.mixed import parts_of
from ..models.hemi.method import HemiCurves, fit_hemi
from ..models.history import EDIT, LOCKS, Event, lock_events
from ..models.model import Model
from ..models.model_file import save_model
from ..models.saved import SavedModel
from ..publishing.workspace import replacing
from .axes import axes_of
from .moved_shapes import moved_shapes
from .scores import Scorer, thinned

# During a move, the scores use at most this many records and this many other points.
POINTS_WHILE_MOVING = 20_000


@dataclass(frozen=True)
class Step:
    """`label` says what led to `curves`, and `by_hand` which of them were shaped by moves."""

    label: str
    curves: HemiCurves
    by_hand: frozenset[int] = frozenset()


class Editing:
    """Any number of `move` calls make one step of the history when `finish_move` ends them.

    `opened` is the model that was given, and `saved` its HEMI part, which is what is edited.
    """

    def __init__(self, saved: SavedModel) -> None:
        self.opened = saved
        self.saved = saved = _hemi_part(saved)
        curves = cast(HemiCurves, saved.model.predictor)
        self.domain = saved.domain
        self.start = curves
        self._training = saved.training()
        self.axes = axes_of(self._training)
        self._exact = self._quick = Scorer(saved, self._training)
        if len(self._training.weights) > POINTS_WHILE_MOVING:
            self._quick = Scorer(saved, thinned(self._training, POINTS_WHILE_MOVING))
        self._done = [Step("", curves)]
        self._undone: list[Step] = []
        self._moving: Step | None = None
        self._on_disk = curves

    @property
    def curves(self) -> HemiCurves:
        return (self._moving or self._done[-1]).curves

    @property
    def samples(self) -> tuple[str, str]:
        """What each of the two histograms counts."""
        others = "background point" if self._training.kind.has_background else "site"
        found, available = self._training.presence, self._training.background
        return counted(len(found.weights), "occurrence"), counted(len(available.weights), others)

    @property
    def is_edited(self) -> bool:
        return not _alike(self.curves, self.start)

    @property
    def has_unsaved_edits(self) -> bool:
        return not _alike(self.curves, self._on_disk)

    @property
    def undo_label(self) -> str:
        """Empty when there is nothing to undo."""
        return self._done[-1].label

    @property
    def redo_label(self) -> str:
        return self._undone[-1].label if self._undone else ""

    def points(self, column: int) -> np.ndarray:
        return self.axes[column].points(self.curves.numbers[column])

    def move(self, column: int, point: int, x: float, y: float) -> int | None:
        """Move a point and lock it. Return the other point that this locks, if any.

        The likelihood is blind to a curve's overall height, so a refit would undo the move by
        scaling all the other points to match. Locking one of them too prevents that. No scaling
        can undo a move to the floor.
        """
        before, axis = self._done[-1].curves, self.axes[column]
        numbers = axis.moved(before.numbers[column], point, x, y)
        locked, also = before.locked[column].copy(), None
        if not np.array_equal(numbers, before.numbers[column]):
            locked[point] = True
            reference = axis.reference(numbers, point)
            if axis.points(numbers)[point, 1] > 0 and not locked[reference]:
                locked[reference], also = True, reference
        label = f"move {axis.labels[point].lower()} of {axis.name}"
        curves = _with_curve(before, column, numbers, locked)
        self._moving = Step(label, curves, self._done[-1].by_hand | {column})
        return also

    def finish_move(self) -> None:
        moved, self._moving = self._moving, None
        if moved is not None:
            self._take(moved)

    def cancel_move(self) -> None:
        self._moving = None

    def lock(self, column: int, points: Sequence[int], is_locked: bool) -> None:
        locked = self.curves.locked[column].copy()
        locked[list(points)] = is_locked
        curves = _with_curve(self.curves, column, self.curves.numbers[column], locked)
        self.change(f"{'lock' if is_locked else 'unlock'} in {self.axes[column].name}", curves)

    def reset(self, column: int) -> None:
        """Put one curve back as it was at the start."""
        curve = self.start.numbers[column], self.start.locked[column]
        self.change(f"reset {self.axes[column].name}", _with_curve(self.curves, column, *curve))

    def refitted(self, curves: HemiCurves) -> HemiCurves:
        """`curves` with all but the locked points fitted anew. Any thread may call this."""
        training = replace(self._training, start=replace(self.saved.model, predictor=curves))
        return cast(
            HemiCurves, fit_hemi(training, self.saved.options, generator(0, Purpose.FIT)).predictor
        )

    def take_refit(self, curves: HemiCurves) -> list[str]:
        """Take refitted curves, and say where they make up for an edit in another covariate."""
        before, edited = self.curves, sorted(self._done[-1].by_hand)
        self.change("refit", curves)
        return moved_shapes(self._training, self.start, before, curves, edited)

    def change(self, label: str, curves: HemiCurves) -> None:
        """Take other curves. A move outlasts that if its curve is unchanged or still locked."""
        self.finish_move()
        now = self._done[-1]
        lasting = frozenset(
            column
            for column in now.by_hand
            if curves.locked[column].any() or _same_curve(curves, now.curves, column)
        )
        self._take(Step(label, curves, lasting))

    def undo(self) -> None:
        self.finish_move()
        if len(self._done) > 1:
            self._undone.append(self._done.pop())

    def redo(self) -> None:
        self.finish_move()
        if self._undone:
            self._done.append(self._undone.pop())

    def model(self) -> Model:
        return self._scorer.model(self.curves)

    def scores(self, model: Model) -> dict[str, tuple[float, float]]:
        """Each training score of `model`, and its change since the start."""
        start = self._scorer.start_scores
        return {name: (now, now - start[name]) for name, now in self._scorer.scores(model).items()}

    def to_save(self) -> SavedModel:
        """A new or edited model is its own only iteration: any others describe other curves."""
        if self.opened.iterations and not self.is_edited:
            return self.opened
        model = self._exact.model(self.curves)
        thresholds = self._exact.thresholds(model)
        history = self._history(model)
        return replace(
            self.saved, model=model, iterations=(model,), thresholds=thresholds, history=history
        )

    def write_copy(self, path: str | Path) -> None:
        with replacing(path) as staged:
            save_model(self.to_save(), staged)

    def save(self, path: str | Path) -> None:
        self.finish_move()
        self.write_copy(path)
        self._on_disk = self.curves

    def _take(self, step: Step) -> None:
        if not _alike(step.curves, self.curves):
            self._done.append(step)
            self._undone.clear()

    def _history(self, model: Model) -> tuple[Event, ...]:
        events = [event for event in self.saved.history if event.kind != LOCKS]
        by_hand = sorted((self._moving or self._done[-1]).by_hand)
        if columns := [c for c in by_hand if not _same_curve(self.curves, self.start, c)]:
            names = listed((self.domain.names[column] for column in columns), len(columns), 300)
            before, after = self._exact.start_scores["auc"], self._exact.scores(model)["auc"]
            text = (
                f"The response to {names} was edited by hand, which took the training AUC from "
                f"{before:.3f} to {after:.3f}."
            )
            events.append(Event(EDIT, text))
        return *events, *lock_events(model)

    @property
    def _scorer(self) -> Scorer:
        return self._quick if self._moving else self._exact


def _hemi_part(saved: SavedModel) -> SavedModel:
    """A HEMI model as it is, and of a mixture the HEMI fit to all the data."""
    whole = saved.model
    if isinstance(whole.predictor, HemiCurves):
        return saved
    for part in parts_of(whole):
        if isinstance(part.predictor, HemiCurves):
            model = Model.of_density(
                part.method, part.predictor, saved.options.scale, saved.training()
            )
            options = replace(saved.options, method=part.method)
            return replace(saved, model=model, iterations=(), options=options)
    raise InputError(
        f"This is a {whole.method} model, and only HEMI and Mixture models have curves to edit. "
        "Fit one with METHOD HEMI, or start from the layers."
    )


def _with_curve(
    curves: HemiCurves, column: int, numbers: np.ndarray, locked: np.ndarray
) -> HemiCurves:
    return replace(
        curves,
        numbers=(*curves.numbers[:column], numbers, *curves.numbers[column + 1 :]),
        locked=(*curves.locked[:column], locked, *curves.locked[column + 1 :]),
    )


def _same_curve(first: HemiCurves, second: HemiCurves, column: int) -> bool:
    return np.array_equal(first.numbers[column], second.numbers[column])


def _alike(first: HemiCurves, second: HemiCurves) -> bool:
    pairs = zip(first.numbers + first.locked, second.numbers + second.locked, strict=True)
    return all(a is b or np.array_equal(a, b) for a, b in pairs)

"""The calls that the editor's window makes. They take handles, and give what is in `views`."""

from __future__ import annotations

from typing import Any

from ..common.progress import Progress
from ..models.hemi.method import HemiCurves
from ..models.model import Model
from ..settings.run import RunSettings
from . import files
from .preview import Preview
from .session import Editing
from .views import DrawnCurves, Frame, Opened, PreviewLayout, State


class Snapshot:
    """The model at one moment, for work in the background. No dataclass, so it stays here."""

    def __init__(self, curves: HemiCurves, model: Model) -> None:
        self.curves, self.model = curves, model


def fit(settings: RunSettings, progress: Progress) -> Opened:
    return _opened(*files.fit_to_layers(settings, progress))


def open_file(path: str, progress: Progress) -> Opened:
    return _opened(files.open_model(path, progress), None)


def read_preview(editing: Editing, settings: RunSettings, progress: Progress) -> PreviewLayout:
    return _layout(files.read_preview(editing.saved, settings, progress))


def act(editing: Editing, method: str, *arguments: Any) -> tuple[Any, State]:
    """Call a method of `editing`, and give its result with the state that follows."""
    return getattr(editing, method)(*arguments), _state(editing)


def frame(editing: Editing, preview: Preview | None, shows_change: bool) -> Frame:
    model = editing.model()
    if preview is None:
        return Frame(editing.scores(model), None)
    picture = preview.change if shows_change else preview.suitability
    return Frame(editing.scores(model), picture(model))


def snapshot(editing: Editing) -> Snapshot:
    return Snapshot(editing.curves, editing.model())


def refit(editing: Editing, before: Snapshot) -> Snapshot:
    return Snapshot(editing.refitted(before.curves), before.model)


def take_refit(editing: Editing, refitted: Snapshot) -> tuple[list[str], State]:
    return act(editing, "take_refit", refitted.curves)


def write_map(shown: Snapshot, preview: Preview, path: str, progress: Progress) -> None:
    files.write_map(shown.model, preview.stack, path, progress)


def _opened(editing: Editing, preview: Preview | None) -> Opened:
    nodes = [editing.domain.node_units(column) for column in range(len(editing.axes))]
    facts = editing.saved.species, editing.samples, editing.axes, nodes
    return Opened(editing, *facts, _state(editing), _layout(preview) if preview else None)


def _layout(preview: Preview) -> PreviewLayout:
    return PreviewLayout(preview, preview.aspect, preview.dots, preview.may_be_fitted)


def _state(editing: Editing) -> State:
    curves = editing.curves
    heights = tuple(curves.heights(editing.domain, c) for c in range(len(curves.numbers)))
    return State(
        DrawnCurves(curves.columns, curves.numbers, curves.locked, heights),
        editing.is_edited,
        editing.has_unsaved_edits,
        editing.undo_label,
        editing.redo_label,
    )

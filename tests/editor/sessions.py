"""Editing sessions without a window, with the core in this process."""

import tempfile
from pathlib import Path

from habitatmc.core import load_model
from habitatmc.core.common.progress import Progress
from habitatmc.core.editor.files import open_model
from habitatmc.core.editor.session import Editing
from habitatmc.core.runtime.values import find


def session_of(opened):
    return Editing(opened, lambda function, *arguments: find(function)(*arguments))


def edit(path):
    return session_of(open_model(path, Progress()))


def refit(editing):
    """Give what the refit has to say."""
    curves, told = editing.refitter()()
    editing.change("refit", curves)
    return told


def model_of(editing):
    return editing.opened.handle.model(editing.curves)


def as_saved(editing):
    with tempfile.TemporaryDirectory() as folder:
        editing.write_copy(path := Path(folder, "copy.hmc"))
        return load_model(path)

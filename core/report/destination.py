"""Where a report goes."""

import os
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from ..settings.outputs import REPORT
from ..settings.run import RunSettings


@dataclass(frozen=True)
class Destination:
    """The path of a page, and of the files that go with it.

    `side_file` turns a name such as "figures/roc.svg" into a path. Without it, only the page is
    written. `index_link` is the address of the batch's page, if this page is one species of it.
    `ignored` names the settings that the run did not use, which the page must not list.
    """

    page: Path
    side_file: Callable[[str], Path] | None = None
    index_link: str = ""
    ignored: Collection[str] = ()


def index_path(settings: RunSettings) -> Path:
    """Where the page of a batch with these settings will be."""
    return Path(settings.outputs.get(REPORT.name) or Path(settings.output_folder, REPORT.file_name))


def link(source: Path, target: Path, folder: Path) -> str:
    """The address of the page `target` as seen from `source`.

    If both are inside `folder` it is relative, so that the folder can be moved.
    """
    if source.is_relative_to(folder) and target.is_relative_to(folder):
        return quote(Path(os.path.relpath(target, source.parent)).as_posix())
    return target.as_uri()

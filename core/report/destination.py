"""Where a report goes."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Destination:
    """The path of a page, and of the files that go with it.

    `side_file` turns a name such as "figures/roc.svg" into a path. Without it, only the page is
    written.
    """

    page: Path
    side_file: Callable[[str], Path] | None = None

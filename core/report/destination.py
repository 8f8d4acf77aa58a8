"""Where a report goes."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Destination:
    """`side_file` gives the path at which to write a file such as "figures/roc.svg".

    Without it, only the page is written.
    """

    page: Path
    side_file: Callable[[str], Path] | None = None

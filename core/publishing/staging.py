"""Outputs are written aside and take their final names together, once all are complete."""

from __future__ import annotations

import errno
import shutil
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from types import TracebackType

from ..common.errors import InputError, require


class Staging:
    """A context in which `path(final)` gives the place to write each output.

    Leaving it normally moves every output into place. Leaving it by an exception removes
    what it made and nothing else, so earlier results stay whole.
    """

    def __init__(self, inputs: Iterable[str | Path] = ()) -> None:
        self._inputs = [Path(path) for path in inputs if path]
        self._hidden_folders: dict[Path, Path] = {}
        self._new_folders: list[Path] = []
        self._staged: dict[Path, Path] = {}

    def path(self, final: str | Path) -> Path:
        """Reserve `final`. Call this before long work, so that a bad path is refused early."""
        final = Path(final).resolve()
        require(final not in self._staged, f"Two outputs have the same path: {final}.")
        require(not final.is_dir(), f"The output {final} is a folder; give a file name.")
        require(
            not self.is_input(final),
            f"The output {final} would overwrite an input; choose another path or folder.",
        )
        if final.parent not in self._hidden_folders:
            self._new_folders += [folder for folder in final.parents if not folder.exists()]
            final.parent.mkdir(parents=True, exist_ok=True)
            # Beside the destination, because a rename is atomic only within one file system.
            hidden = tempfile.mkdtemp(prefix=".unfinished-", dir=final.parent)
            self._hidden_folders[final.parent] = Path(hidden)
        self._staged[final] = self._hidden_folders[final.parent] / final.name
        return self._staged[final]

    def is_input(self, path: Path) -> bool:
        return path.exists() and any(s.exists() and path.samefile(s) for s in self._inputs)

    def __enter__(self) -> Staging:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        try:
            if error is None:
                self._publish()
        except OSError as failure:
            error = failure
        finally:
            self._tidy()
        if isinstance(error, OSError):
            cause = "the disk is full" if error.errno == errno.ENOSPC else str(error)
            raise InputError(f"The results could not be written: {cause}.") from error

    def _publish(self) -> None:
        """Move all outputs into place, or none: a file open in another program may refuse."""
        moves: list[tuple[Path, Path]] = []
        try:
            for final, staged in self._staged.items():
                if not staged.exists():
                    continue
                # GDAL's sidecars would describe the earlier raster: its statistics and overviews.
                for earlier in (final, Path(f"{final}.aux.xml"), Path(f"{final}.ovr")):
                    if earlier.exists():
                        aside = staged.with_name(f"{earlier.name}.earlier")
                        moves.append((earlier, earlier.replace(aside)))
                moves.append((staged, staged.replace(final)))
        except OSError:
            for origin, destination in reversed(moves):
                destination.replace(origin)
            raise

    def _tidy(self) -> None:
        for hidden in self._hidden_folders.values():
            shutil.rmtree(hidden, ignore_errors=True)
        for folder in sorted(self._new_folders, reverse=True):
            with suppress(OSError):
                folder.rmdir()

"""Whether a species' folder already holds the results that this batch would make."""

from __future__ import annotations

import dataclasses
import hashlib
import json
import zlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ...common.progress import Progress
from ...common.version import product_version
from ...data.rasters.file_stamps import file_stamps
from ...data.study import Landscape, Study
from ...settings.kinds import File, Raster, Rows
from ...settings.run import RunSettings

RECEIPT = "finished.json"
BYTES_A_READ = 2**24


@dataclass(frozen=True)
class Receipt:
    """Written last in a species' folder. `checksums` are those of its main files, by name.

    `row` is its row of the summary table. `not_a_share` says why its map cannot count towards
    richness, and is empty if it can.
    """

    fingerprint: str
    checksums: dict[str, int]
    row: dict[str, Any]
    not_a_share: str

    def write(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=2), encoding="utf-8")


def earlier_receipt(folder: Path, fingerprint: str, progress: Progress) -> Receipt | None:
    """The folder's receipt, if it is for these inputs and its files are as they were left."""
    try:
        receipt = Receipt(**json.loads((folder / RECEIPT).read_bytes()))
        is_current = receipt.fingerprint == fingerprint and all(
            checksum(folder / name, progress) == value for name, value in receipt.checksums.items()
        )
    except (OSError, ValueError, TypeError, AttributeError):
        return None
    return receipt if is_current else None


def checksum(path: Path, progress: Progress) -> int:
    value = 0
    with path.open("rb") as file:
        while chunk := file.read(BYTES_A_READ):
            progress.check()
            value = zlib.crc32(chunk, value)
    return value


def batch_fingerprint(settings: RunSettings, landscape: Landscape) -> str:
    """Of all that the species share, but for what changes no result.

    The records are left to each species, so that correcting one repeats that one alone.
    """
    essential = replace(settings, threads=0, scheduler="", tile_size=0, output_folder="")
    stamps = [file_stamps(path) for path in settings.input_paths((File, Raster, Rows))]
    found = landscape.covariates, landscape.cell_count, landscape.sample
    return digest(product_version(), essential, stamps, landscape.stack.covariates, found)


def species_fingerprint(of_batch: str, study: Study) -> str:
    own = [getattr(study, f.name) for f in dataclasses.fields(study) if f.name != "landscape"]
    return digest(of_batch, own)


def digest(*values: Any) -> str:
    total = hashlib.sha256()
    for piece in _pieces(values):
        total.update(piece)
    return total.hexdigest()


def _pieces(value: Any) -> Iterator[bytes]:
    """Dataclasses count by the fields that their equality does."""
    if dataclasses.is_dataclass(value):
        value = [getattr(value, f.name) for f in dataclasses.fields(value) if f.compare]
    elif isinstance(value, dict):
        value = list(value.items())
    elif isinstance(value, frozenset):
        value = sorted(value)
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        yield f"{value.dtype}{value.shape}".encode()
        yield value.tobytes()
    elif isinstance(value, tuple | list | np.ndarray):
        yield b"("
        for item in value:
            yield from _pieces(item)
        yield b")"
    else:
        # 1 from a script and 1.0 from a settings file are the same setting.
        is_whole = isinstance(value, float) and value.is_integer()
        yield f"{int(value) if is_whole else value!a},".encode()

"""Finds the climates in a folder, and groups them by what their names say."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import astuple, dataclass, replace
from itertools import groupby
from pathlib import Path

from ...common.errors import require
from ...common.progress import Progress
from ...common.wording import listed
from ...settings.sources import RasterSource
from .climate_names import read_climate_name
from .files import describe_rasters
from .formats import GRID_ENDINGS

MOST_FILES = 20_000
LONGEST_FOLDER_NAME = 80


@dataclass(frozen=True)
class Climate:
    """The rasters of one climate. `model`, `pathway` and `period` are empty where no name says."""

    name: str
    sources: tuple[RasterSource, ...]
    model: str
    pathway: str
    period: str

    @property
    def group(self) -> str:
        """Empty for a climate that stands alone: two of one year need not be alternatives."""
        is_comparable = self.pathway or (self.period and self.model)
        return "_".join(filter(None, (self.pathway, self.period))) if is_comparable else ""


def find_climates(folder: Path, skipped: Collection[Path], progress: Progress) -> list[Climate]:
    """The climates in `folder` and its subfolders, but for the `skipped` ones, group by group."""
    require(folder.is_dir(), f"SCENARIO_FOLDER is {folder}, which is not a folder.")
    files = sorted(_rasters_in(folder, {each.resolve() for each in skipped}, progress))
    require(
        len(files) <= MOST_FILES, f"SCENARIO_FOLDER holds over {MOST_FILES:,} rasters, the limit."
    )
    has_subfolders = any(file.parent != folder for file in files)
    climates, loose = [], []
    for parent, group in groupby(sorted(files, key=lambda file: file.parent), lambda f: f.parent):
        progress.check()
        parts = _divided(list(group), parent == folder)
        is_whole = len(parts) == 1 and (parent != folder or ("" in parts and not has_subfolders))
        if not is_whole:
            loose += [file.name for file in parts.pop("", [])]
        for label, own in parts.items():
            place = parent.relative_to(folder).parts
            clues = [*(file.stem for file in own if label), *reversed(place), folder.name]
            said = zip(*(astuple(read_climate_name(clue))[1:] for clue in clues), strict=True)
            model, pathway, period = (next(filter(None, each), "") for each in said)
            name = "/".join(place if is_whole else (*place, label)) or folder.name
            sources = tuple(RasterSource(str(file)) for file in own)
            climates.append(Climate(name, sources, model, pathway, period))
    require(
        climates,
        f"SCENARIO_FOLDER, {folder}, holds no climate. Each climate is a subfolder of rasters, or "
        "one raster with a band for each covariate. Unpack any archives.",
    )
    if loose:
        progress.warn(f"These rasters belong to no climate, and are not used: {listed(loose)}.")
    uses = Counter(Path(climate.name).name for climate in climates)
    short = [replace(c, name=n) if uses[n := Path(c.name).name] == 1 else c for c in climates]
    return sorted(short, key=lambda c: (not c.group, c.period * bool(c.group), c.group, c.name))


def folder_names(groups: Collection[str]) -> list[str]:
    """A name for each group's folder, which is safe on every system and differs from the others."""
    names = [re.sub(r"[^\w-]+", "_", group)[:LONGEST_FOLDER_NAME] for group in groups]
    is_unique = len(set(map(str.casefold, names))) == len(names)
    return [name if is_unique else f"{n}_{name}" for n, name in enumerate(names, 1)]


def _rasters_in(folder: Path, skipped: set[Path], progress: Progress) -> Iterator[Path]:
    """Links are followed, and no folder is read twice."""
    progress.check()
    skipped.add(folder.resolve())
    for path in sorted(folder.glob("[!.]*")):
        if path.is_dir():
            if path.resolve() not in skipped:
                yield from _rasters_in(path, skipped, progress)
        elif path.suffix.lower() in GRID_ENDINGS.split():
            yield path


def _divided(files: list[Path], is_top: bool) -> dict[str, list[Path]]:
    """One folder's files, by the climate that each names. Those that name none go under ""."""
    bands = {
        file: tuple(
            b.description for r in describe_rasters(RasterSource(str(file))) for b in r.bands
        )
        for file in files
    }
    alike = Counter(bands.values())
    parts: dict[str, list[Path]] = {}
    for file in files:
        name = read_climate_name(file.stem)
        label = "_".join(filter(None, astuple(name)[1:])) if name.model or name.pathway else ""
        if len(bands[file]) > 1 and not name.model and (is_top or alike[bands[file]] > 1):
            label = file.stem
        parts.setdefault(label, []).append(file)
    if not is_top and len(parts.keys() - {""}) == 1:
        return {max(parts): sorted(files, key=lambda file: file in parts.get("", ()))}
    return {own[0].stem if label and len(own) == 1 else label: own for label, own in parts.items()}

"""A small landscape with several species, and ways to follow and compare runs."""

import csv
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import rasterio

from habitatmc.core import RunSettings
from habitatmc.tests.data.helper import LEFT, TOP, raster

ROWS, COLUMNS = 48, 64
NAMES = ("Abies alba", "Betula nana", "Carex flava")


def write_covariates(folder, shift=0):
    down, across = np.mgrid[:ROWS, :COLUMNS].astype(np.float32)
    heat = across + 3 * np.sin(down / 5) + shift
    heat[:4, :9] = np.nan
    return [raster(folder / "heat.tif", heat), raster(folder / "rain.tif", down)]


def records_of(name, seed, count=40, optimum=None):
    """In the order of their cells, as exports often are."""
    stream = np.random.default_rng(seed)
    down, across = np.mgrid[:ROWS, :COLUMNS]
    optimum = stream.uniform(20, 44) if optimum is None else optimum
    liking = np.exp(-(((across - optimum) / 9) ** 2) - ((down - 26) / 12) ** 2).ravel()
    cells = np.sort(stream.choice(liking.size, count, False, liking / liking.sum()))
    return [(name, LEFT + 100 * (c % COLUMNS) + 50, TOP - 100 * (c // COLUMNS) - 50) for c in cells]


def some_records(names=NAMES):
    return [row for seed, name in enumerate(names) for row in records_of(name, seed)]


def write_records(folder, rows, header=("taxon", "x", "y")):
    with (folder / "records.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return folder / "records.csv"


def settings_in(folder, rows=None, **changes):
    settings = RunSettings(
        occurrences=write_records(folder, rows or some_records()),
        covariates=write_covariates(folder),
        species_field="taxon",
        iterations=8,
        background_size=600,
        tile_size=32,
        threads=2,
        output_folder=folder / "out",
        outputs={"REPORT": None},
    )
    return replace(settings, **changes)


def read_map(path):
    with rasterio.open(path) as file:
        return file.read(masked=True).astype(float).filled(np.nan).squeeze()


def read_table(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def assert_same_maps(first, second):
    maps = sorted(path.relative_to(first) for path in Path(first).rglob("*.tif"))
    assert maps
    for name in maps:
        np.testing.assert_array_equal(read_map(first / name), read_map(second / name), str(name))


@dataclass
class Log:
    """Feedback that calls `react` with each message and fraction, and cancels if it says so."""

    react: object = lambda event: False
    messages: list = field(default_factory=list)
    warnings: list = field(default_factory=list)
    fractions: list = field(default_factory=list)
    cancelled: bool = False

    def set_progress(self, fraction):
        self._add(self.fractions, fraction)

    def info(self, message):
        self._add(self.messages, message)

    def warn(self, message):
        self._add(self.warnings, message)

    def is_cancelled(self):
        return self.cancelled

    def finished(self):
        return [m[9:].rpartition(" (")[0] for m in self.messages if m.startswith("Finished ")]

    def _add(self, events, event):
        events.append(event)
        self.cancelled |= bool(self.react(event))

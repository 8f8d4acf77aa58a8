import csv

import numpy as np
import pytest

from habitatmc.core import load_model, run_monte_carlo


class Fitted:
    """A run on the virtual world, and each of its iterations' habitat by brute force."""

    def __init__(self, world, folder, seed=0):
        self.run = run_monte_carlo(world.settings(folder, method="HEMI", iterations=70, seed=seed))
        self.model = self.run.files["OUTPUT_MODEL"]
        self.saved = load_model(self.model)

    def predictions(self, values):
        """[iteration, row, column], from `values` [covariate, row, column]."""
        rows = values.reshape(len(values), -1).T
        each = [model.predict(rows) for model in self.saved.iterations]
        return np.reshape(each, (-1, *values.shape[1:]))

    def habitat(self, values):
        thresholds = self.saved.thresholds["Max TSS"].astype(np.float32)
        return self.predictions(values) >= thresholds[:, None, None]


@pytest.fixture(scope="session")
def fitted(world, tmp_path_factory):
    return Fitted(world, tmp_path_factory.mktemp("fitted"))


@pytest.fixture
def rows_of():
    """Reads a CSV file's rows, with floats for what are numbers."""

    def cell(text):
        try:
            return float(text or "nan")
        except ValueError:
            return text

    def read(path):
        with open(path, encoding="utf-8", newline="") as file:  # noqa: PTH123
            return [
                {name: cell(text) for name, text in row.items()} for row in csv.DictReader(file)
            ]

    return read

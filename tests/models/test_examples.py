"""The examples in the docstrings of the public functions run."""

import doctest
import shutil
from pathlib import Path

import numpy as np
import pytest

from habitatmc.core import fit, load_model
from habitatmc.core.models.model import Model
from habitatmc.core.models.saved import SavedModel


@pytest.mark.parametrize("public", [fit, load_model, Model.predict, SavedModel])
def test_the_example_gives_what_it_shows(public, tmp_path, monkeypatch):
    shutil.copy(Path(__file__).parents[1] / "formats/model-1/hemi.hmc", tmp_path / "model.hmc")
    monkeypatch.chdir(tmp_path)
    names = {"np": np, "fit": fit, "load_model": load_model}
    example = doctest.DocTestParser().get_doctest(public.__doc__, names, public.__name__, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed

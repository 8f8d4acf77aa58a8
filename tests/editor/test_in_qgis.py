"""One session with the editor in the real QGIS window, on a virtual screen."""

import json
from pathlib import Path

import pytest

from habitatmc.core import load_model
from habitatmc.tests.qgis.helper import as_users_have_it, run_in_window


@pytest.fixture(scope="module")
def seen(tmp_path_factory, sample):
    folder = tmp_path_factory.mktemp("editor")
    (folder / "sample.json").write_text(json.dumps(sample))
    return run_in_window(Path(__file__).with_name("qgis_session.py"), folder, as_users_have_it)


@pytest.mark.parametrize("algorithm", ["montecarlo", "sensitivity"])
def test_an_algorithm_opens_with_the_model_and_layers_filled_in(seen, algorithm):
    assert seen[algorithm]["OCCURRENCES_USED"] == seen["occurrences"] > 200
    curves = load_model(seen[algorithm]["OUTPUT_MODEL"]).model.predictor
    assert curves.numbers[seen["column"]][5] == seen["right_end"] == pytest.approx(1.6, abs=0.02)


def test_monte_carlo_refits_around_the_locked_point(seen):
    iterations = load_model(seen["montecarlo"]["OUTPUT_MODEL"]).iterations
    curves = [model.predictor.numbers[seen["column"]] for model in iterations]
    assert [numbers[5] for numbers in curves] == [seen["right_end"]] * 4
    assert len({numbers.tobytes() for numbers in curves}) == 4


def test_quitting_qgis_asks_about_unsaved_edits(seen):
    assert seen["open_after_declining_to_quit"]

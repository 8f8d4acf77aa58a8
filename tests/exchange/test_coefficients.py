"""coefficients.csv, read as a formula."""

import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.interpolate import BSpline
from scipy.special import expit

from habitatmc.core import load_model, run_fit, run_monte_carlo
from habitatmc.core.settings.fitting import FEATURE_CLASSES
from habitatmc.tests.exchange.helper import numbers, read_table, sites, with_absences, write_table
from habitatmc.tests.virtual import NAMES


def link_by_formula(table, rows):
    def spline(values):
        return np.nan_to_num(BSpline.basis_element(range(-2, 3), extrapolate=False)(values))

    known = {**dict(zip(NAMES, rows.T, strict=True)), "max": np.maximum, "spline": spline}
    terms = (re.sub("^intercept$", "1", t).replace("^", "**") for t in table["term"])
    values = (eval(term.replace("=", "=="), known) for term in terms)
    return sum(c * v for c, v in zip(numbers(table["coefficient"]), values, strict=True))


@pytest.mark.parametrize(
    ("method", "has_absences", "inverse"),
    [
        ("Maxent", False, lambda link: 1 - np.exp(-np.exp(link))),
        ("Maxent", True, expit),
        ("GLM", False, expit),
        ("GAM", True, expit),
        ("Linear", True, lambda link: link.clip(0, 1)),
    ],
)
def test_the_table_gives_the_predictions(world, tmp_path, method, has_absences, inverse):
    settings = world.settings(tmp_path / "run", method=method, feature_classes=FEATURE_CLASSES)
    if has_absences:
        settings = replace(
            settings, occurrences=with_absences(world, tmp_path), response_field="seen"
        )
    saved = load_model(run_fit(settings).files["OUTPUT_MODEL"])
    rows, table = saved.values.T.astype(float), read_table(tmp_path / "run" / "coefficients.csv")
    predicted = inverse(link_by_formula(table, rows))
    np.testing.assert_allclose(predicted, saved.model.predict(rows), atol=5e-4)
    assert (tmp_path / "run" / "model.lambdas").exists() == (method == "Maxent")


def test_a_regressions_intervals_match_its_standard_errors(world, tmp_path):
    cells, table = sites(world, 600)
    heat, rain, *_, soil = world.values[:, cells[0], cells[1]].astype(float)
    height = 3 + 0.5 * heat + 4 * (soil == 3) + np.random.default_rng(2).normal(0, 2, 600)
    settings = world.settings(
        tmp_path / "run",
        occurrences=write_table(tmp_path / "a.csv", {**table, "height": height}),
        covariates=[world.paths[i] for i in (0, 1, 5)],
        response_field="height",
        method="Linear",
        validation="Bootstrap",
        iterations=300,
    )
    run_monte_carlo(settings)
    found = read_table(tmp_path / "run" / "coefficients.csv")
    used = np.flatnonzero(numbers(found["coefficient"]))
    classes = [soil == float(found["term"][row].removeprefix("soil=")) for row in used[3:]]
    design = np.column_stack([np.ones(600), heat, rain, *classes])
    exact, residual = np.linalg.lstsq(design, height, rcond=None)[:2]
    errors = np.sqrt(np.linalg.inv(design.T @ design).diagonal() * residual / 595)
    np.testing.assert_allclose(numbers(found["coefficient"])[used], exact, atol=2e-3)
    np.testing.assert_allclose(numbers(found["uncertainty"])[used], errors, rtol=0.25)
    width = numbers(found["upper"]) - numbers(found["lower"])
    np.testing.assert_allclose(width[used], 3.92 * errors, rtol=0.25)


def test_a_method_without_coefficients_writes_none(world, tmp_path):
    run_fit(world.settings(tmp_path, method="BIOCLIM"))
    assert not [*tmp_path.glob("coefficients*"), *tmp_path.glob("*.lambdas")]

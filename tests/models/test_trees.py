import sys
from dataclasses import replace

import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

from habitatmc.core import InputError, fit
from habitatmc.core.models.out_of_bag import out_of_bag
from habitatmc.core.models.registry import method_named
from habitatmc.core.models.trees.bins import levels_of
from habitatmc.core.models.trees.trees import Trees
from habitatmc.core.settings.data import CLASSES, CONTINUOUS, PRESENCE_ABSENCE, PRESENCE_ONLY
from habitatmc.tests.models.species import (
    SOIL,
    fit_to,
    presence_and_background,
    sites,
    stacked,
    survey,
    training_of,
)

TREE_METHODS = ("CART", "Random forest", "Boosted trees")


@pytest.fixture
def grown(monkeypatch):
    """What the latest fit gave to `Trees.of`."""
    seen, original = {}, Trees.of

    def spy(columns, binned, trees, **combination):
        seen.update(binned=binned, trees=trees, **combination)
        return original(columns, binned, trees, **combination)

    monkeypatch.setattr(Trees, "of", spy)
    return seen


@pytest.mark.parametrize("trees", [1, 64, 75])
@pytest.mark.parametrize(
    ("method", "response_type"),
    [(method, kind) for method in TREE_METHODS for kind in method_named(method).response_types],
)
def test_maps_match_scikit_learn(grown, method, response_type, trees):
    training = training_of(*survey(response_type), response_type)
    model = fit_to(training, method, trees=trees, scale="Cloglog")  # not calibrated
    # More than two blocks, with values beyond the fitted range and an unknown class.
    rows = sites(4500, seed=9) * [1.2, 1.2, 1.2, 1]
    rows[::50, SOIL] = 99
    units = model.domain.encode(rows.T)
    levels = [*map(levels_of, units[:SOIL]), units[SOIL]]
    pairs = zip(grown["binned"], levels, strict=True)
    bins = np.column_stack([b.bins[np.searchsorted(b.ends, at, side="right")] for b, at in pairs])
    each = np.array([tree.predict(bins) for tree in grown["trees"]])
    if response_type == CLASSES:
        votes = (each == np.arange(3)[:, None, None]).sum(axis=1)
        np.testing.assert_array_equal(model.link(units), grown["codes"][votes.argmax(axis=0)])
    else:
        expected = grown["offset"] + grown["factor"] * each.sum(axis=0)
        tolerance = 1e-5 * np.ptp(expected)
        np.testing.assert_allclose(model.link(units), expected, rtol=1e-6, atol=tolerance)


def test_cart_equals_a_tree_grown_on_the_values_themselves():
    random = np.random.default_rng(0)
    rows = random.integers(0, 200, (400, 3)) * [0.1, 7, 1000]
    response = np.sin(rows[:, 0] / 3) + (rows[:, 1] > 700) + random.normal(0, 0.1, 400)
    theirs = DecisionTreeRegressor(min_samples_leaf=7, ccp_alpha=0.01 * response.var())
    ours = fit("CART", rows, response=response, response_type=CONTINUOUS)
    np.testing.assert_allclose(
        ours.predict(rows), theirs.fit(rows, response).predict(rows), atol=1e-5
    )


def test_cart_keeps_the_balance_when_it_thins_a_huge_background():
    background = np.random.default_rng(0).random((150_000, 1))
    model = fit("CART", background[:200] / 2, background)
    np.testing.assert_allclose(model.predict([[0.25], [0.75]]), [2 / 3, 0], atol=0.02)


def test_a_very_skewed_covariate_is_still_resolved():
    rows = np.exp(np.random.default_rng(0).normal(0, 4, (2000, 1)))
    response = rows[:, 0] > 1
    model = fit("CART", rows, response=response, response_type=PRESENCE_ABSENCE)
    assert ((model.predict(rows) > 0.5) == response).mean() > 0.99


@pytest.mark.parametrize("response_type", [CONTINUOUS, CLASSES])
def test_one_split_parts_classes_in_any_order(response_type):
    rows = np.tile(np.arange(12.0), 10)[:, None]
    model = fit("CART", rows, None, [0], response=rows[:, 0] % 2, response_type=response_type)
    assert model.predictor.sizes.tolist() == [1]
    np.testing.assert_allclose(model.predict(rows), rows[:, 0] % 2, atol=1e-6)


def test_a_forest_down_samples_the_background_for_each_tree(grown):
    fit("Random forest", *presence_and_background(60, 3000), trees=5)
    assert [tree.tree_.weighted_n_node_samples[0] for tree in grown["trees"]] == [90] * 5


@pytest.mark.parametrize("method", ["Random forest", "Boosted trees", "Ensemble"])
def test_out_of_bag_predictions_are_like_those_at_new_records(method):
    presence, background = presence_and_background(1100)
    training = training_of(*stacked(presence[:100], background))
    model = fit_to(training, method, trees=200)
    predicted = model.evaluate(training.units)
    fair, new = out_of_bag(model, training, predicted), model.predict(presence[100:]).mean()
    assert abs(fair[:100].mean() - new) < min(0.1, predicted[:100].mean() - new)
    np.testing.assert_array_equal(fair[100:], predicted[100:])
    other = training_of(*stacked(presence[100:200], background))
    assert out_of_bag(model, other, predicted) is predicted


@pytest.mark.parametrize(
    ("field", "damage"),
    [
        ("columns", lambda old: old + 1),
        ("ends", lambda old: old[::-1]),
        ("bins", lambda old: old[1:]),
        ("sizes", lambda old: old + 1),
        ("covariates", lambda old: old + 4),
        ("leaves", lambda old: np.full_like(old, -1)),
        ("leaves", np.zeros_like),
    ],
)
def test_damaged_trees_are_refused(field, damage):
    model = fit_to(training_of(*survey(PRESENCE_ONLY)), "Random forest")
    model.predictor.check(model.domain)
    damaged = replace(model.predictor, **{field: damage(getattr(model.predictor, field))})
    with pytest.raises(ValueError, match="its trees"):
        damaged.check(model.domain)


def test_without_scikit_learn_trees_say_how_to_get_it_and_still_map(monkeypatch):
    data = presence_and_background()
    model = fit("CART", *data)
    expected = model.predict(data[1])
    for name in [name for name in sys.modules if name.split(".")[0] == "sklearn"]:
        monkeypatch.setitem(sys.modules, name, None)
    for method in (*TREE_METHODS, "Ensemble"):
        with pytest.raises(InputError, match=r"needs scikit-learn.*pip.*conda.*OSGeo4W.*Debian"):
            fit(method, *data)
    np.testing.assert_array_equal(model.predict(data[1]), expected)
    assert fit("ESM", *data).predict(data[1]).std() > 0


@pytest.mark.parametrize("method", TREE_METHODS)
@pytest.mark.parametrize("has_signal", [False, True])
def test_many_small_classes_count_only_if_they_hold_a_signal(method, has_signal):
    random = np.random.default_rng(0)
    rows = np.column_stack([random.normal(size=20_000), random.integers(0, 200, 20_000)])
    is_habitat = rows[:, 1] % 10 == 0 if has_signal else random.random(20_000) < (rows[:, 0] > 0.5)
    model = fit(method, rows[is_habitat][:150], rows[:5000], [1], trees=50)
    predicted = model.predict(rows[10_000:])
    inside, outside = predicted[is_habitat[10_000:]], predicted[~is_habitat[10_000:]]
    assert (inside[:900] > outside[:900]).mean() > 0.97

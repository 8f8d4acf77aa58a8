"""CART, random forests and boosted trees. scikit-learn grows every tree."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..common.workers import checkpoint
from ..data.settings import CLASSES, CONTINUOUS, COUNTS, PRESENCE_ABSENCE, PRESENCE_ONLY
from .feature_kernels import BINOMIAL, GAUSSIAN
from .method import Method
from .model import Model
from .options import FitOptions
from .regression import FAMILIES, INVERSE_LINKS, link_of_mean
from .scales import Scale
from .training import Training
from .tree_bins import bin_covariates, class_indices
from .tree_kernels import MOST_DEPTH
from .trees import Trees
from .weighting import balanced_weights

# As in R's rpart: a split must explain this share of the variation, and leave this many records.
CART_COMPLEXITY = 0.01
CART_LEAF = 7
FOREST_TREES = 300
FOREST_REGRESSION_LEAF = 5
BOOSTED_TREES = 300
BOOSTED_DEPTH = 3
BOOSTED_LEAF = 10
# Bounds a tree's size and cost; different trees still see different points.
MOST_DRAWS = 5000
# Newton steps on the link scale are cut to this length, as in LogitBoost.
LONGEST_STEP = 4.0


class _Grower:
    """The binned training points, and the scikit-learn trees grown on them so far."""

    def __init__(self, training: Training, random: np.random.Generator) -> None:
        self.training = training
        self.trees: list[Any] = []
        # Without covariates the trees see one constant column, and stay single leaves.
        self._columns = training.columns or (0,)
        self._binned = [training.derived(bin_covariates)[column] for column in self._columns]
        self.points = np.column_stack([each.points for each in self._binned]).astype(np.float32)
        self.points *= bool(training.columns)
        self.codes, self.response = None, training.response
        if training.response_type == CLASSES:
            self.codes, self.response = class_indices(training.response)
        self._random = random
        self._state = np.random.RandomState(random.integers(2**32))

    def draws(self, trees: int, share: float = 1.0) -> np.ndarray:
        """[tree, draw]: points drawn with replacement, as much background as records."""
        training = self.training
        if training.response_type == PRESENCE_ONLY:
            groups = [np.flatnonzero(training.response > 0), np.flatnonzero(training.response == 0)]
        else:
            groups = [np.arange(len(training.weights))]
        wanted = math.ceil(share * training.weights[groups[0]].sum())
        shape = trees, min(wanted, MOST_DRAWS // len(groups))
        chances = [training.weights[group] / training.weights[group].sum() for group in groups]
        drawn = zip(groups, chances, strict=True)
        return np.hstack([self._random.choice(group, shape, p=p) for group, p in drawn])

    def grow(
        self,
        chosen: np.ndarray | slice,
        target: np.ndarray,
        weights: np.ndarray | None,
        is_classifier: bool,
        **settings: Any,
    ) -> Any:
        import sklearn
        from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

        checkpoint()
        kind = DecisionTreeClassifier if is_classifier else DecisionTreeRegressor
        tree = kind(random_state=self._state, **{"max_depth": MOST_DEPTH, **settings})
        # Checking the arguments takes longer than growing a small tree.
        with sklearn.config_context(skip_parameter_validation=True):
            tree.fit(self.points[chosen], target, weights, check_input=False)
        self.trees.append(tree)
        return tree

    def model(self, method: str, scale: str = "Identity", **combination: float) -> Model:
        trees = Trees.of(self._columns, self._binned, self.trees, codes=self.codes, **combination)
        return Model(method, self.training.domain, trees, Scale(scale))


def fit_cart(training: Training, options: FitOptions, random: np.random.Generator) -> Model:
    grower, weights = _Grower(training, random), training.derived(balanced_weights)
    response, is_classifier = grower.response, grower.codes is not None
    if is_classifier:
        impurity = 1 - ((np.bincount(response, weights) / weights.sum()) ** 2).sum()
    else:
        mean = np.average(response, weights=weights)
        impurity = np.average((response - mean) ** 2, weights=weights)
    grower.grow(
        slice(None),
        response,
        weights,
        is_classifier,
        min_weight_fraction_leaf=min(CART_LEAF / weights.sum(), 0.2),
        ccp_alpha=CART_COMPLEXITY * options.regularization * impurity,
    )
    return grower.model("CART")


def fit_forest(training: Training, options: FitOptions, random: np.random.Generator) -> Model:
    """With Breiman's (2001) defaults. Trees on presences or classes are grown out, and vote."""
    grower, count = _Grower(training, random), options.trees or FOREST_TREES
    covariates, is_classifier = grower.points.shape[1], grower.codes is not None
    settings = (
        {"max_features": max(math.isqrt(covariates), 1)}
        if is_classifier or training.has_presences
        else {
            "max_features": max(covariates // 3, 1),
            "min_samples_split": FOREST_REGRESSION_LEAF + 1,
        }
    )
    for chosen in grower.draws(count):
        tree = grower.grow(chosen, grower.response[chosen], None, is_classifier, **settings)
        if training.has_presences:
            # On 0 and 1 a regression tree makes the Gini splits, at less cost. Only points that no
            # split can part leave a leaf mixed; the majority gets its vote.
            np.rint(tree.tree_.value, out=tree.tree_.value)
    return grower.model("Random forest", factor=1 / count)


def fit_boosted(training: Training, options: FitOptions, random: np.random.Generator) -> Model:
    """Stochastic boosting by Newton steps (Friedman 2002). More records allow a closer fit."""
    grower, count = _Grower(training, random), options.trees or BOOSTED_TREES
    family, response = FAMILIES[training.response_type], training.response
    weights = training.derived(balanced_weights)
    reach = math.sqrt(weights.sum()) / 3 / max(options.regularization, 1e-3)
    rate = min(reach / count, 0.2)
    start = link_of_mean(family, response, weights)
    links = np.full(len(response), start)
    for chosen in grower.draws(count, share=0.75):
        if family == GAUSSIAN:
            steps, variances = response[chosen] - links[chosen], None
        else:
            odds = np.exp(links[chosen].clip(-30, 30))
            means = odds / (1 + odds) if family == BINOMIAL else odds
            variances = means / (1 + odds) if family == BINOMIAL else means
            steps = (response[chosen] - means) / variances
        leaf = max(min(BOOSTED_LEAF, len(chosen) // 5), 1)
        tree = grower.grow(
            chosen, steps, variances, False, max_depth=BOOSTED_DEPTH, min_samples_leaf=leaf
        )
        values = tree.tree_.value
        if family != GAUSSIAN:
            values.clip(-LONGEST_STEP, LONGEST_STEP, out=values)
        links += rate * values[:, 0, 0][tree.tree_.apply(grower.points)]
    return grower.model("Boosted trees", INVERSE_LINKS[family], offset=start, factor=rate)


EVERY_RESPONSE = (PRESENCE_ONLY, PRESENCE_ABSENCE, COUNTS, CONTINUOUS, CLASSES)
CART = Method(
    name="CART",
    fit=fit_cart,
    response_types=EVERY_RESPONSE,
    options=("regularization",),
    has_parameters=False,
    is_quick=False,
    description=lambda options: (
        "One classification or regression tree (Breiman et al. 1984), grown by scikit-learn and "
        f"pruned at a complexity of {CART_COMPLEXITY * options.regularization:g}, with any "
        "background weighing as much as the records."
    ),
    needs="sklearn",
)
FOREST = Method(
    name="Random forest",
    fit=fit_forest,
    response_types=EVERY_RESPONSE,
    options=("trees",),
    has_parameters=False,
    is_quick=False,
    description=lambda options: (
        f"A random forest (Breiman 2001) of {options.trees or FOREST_TREES} trees grown by "
        "scikit-learn, with any background down-sampled to the number of records for each tree."
    ),
    needs="sklearn",
)
BOOSTED = Method(
    name="Boosted trees",
    fit=fit_boosted,
    response_types=tuple(FAMILIES),
    options=("trees", "regularization"),
    has_parameters=False,
    is_quick=False,
    description=lambda options: (
        f"Stochastic gradient boosting (Friedman 2002) of {options.trees or BOOSTED_TREES} trees of "
        f"depth {BOOSTED_DEPTH} grown by scikit-learn, with a learning rate set by the number of "
        "records, and any background down-sampled to that number for each tree."
    ),
    needs="sklearn",
)

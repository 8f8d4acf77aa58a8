"""CART, random forests and boosted trees. scikit-learn grows every tree."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, cast

import numpy as np

from ...common.workers import checkpoint
from ...settings.fitting import FitOptions
from ...settings.response_kinds import RESPONSE_KINDS
from ..curves.feature_kernels import BINOMIAL, GAUSSIAN
from ..method import Method
from ..model import Model
from ..regression.methods import FAMILIES, INVERSE_LINKS, link_of_mean
from ..scales import Scale
from ..training import Training
from ..weighting import balanced_weights, record_flags
from .bins import bin_covariates, class_indices
from .calibration import calibrated, is_calibrated, links_in_folds
from .kernels import MOST_DEPTH
from .trees import Trees, fingerprint

# As in R's rpart: a split must explain this share of the variation, and leave this many records.
CART_COMPLEXITY = 0.01
CART_LEAF = 7
# Growing one tree cannot be cancelled, so it must not take long.
CART_BACKGROUND = 100_000
FOREST_TREES = 500
# Background points are not absences, yet a grown-out tree cuts a hole in the habitat around each.
# So a tree gets fewer of them than of records.
FOREST_BACKGROUND = 0.5
FOREST_REGRESSION_LEAF = 5
BOOSTED_TREES = 300
BOOSTED_DEPTH = 3
BOOSTED_LEAF = 10
BOOSTED_SHARE = 0.75
HIGHEST_RATE = 0.2
# Bounds a tree's size and cost; different trees still see different points.
MOST_DRAWS = 4000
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
        if training.kind.has_classes:
            self.codes, self.response = class_indices(training.response)
        self._records = np.flatnonzero(record_flags(training))
        self._record_points = self.points[self._records]
        self._unseen_sums, self._unseen_counts = np.zeros((2, len(self._records)))
        self._random = random
        self._state = np.random.RandomState(random.integers(2**32))

    def draws(self, trees: int, share: float, background_share: float) -> Iterator[np.ndarray]:
        """Each tree's points, drawn with replacement. Both shares are of the number of records."""
        training, is_record = self.training, record_flags(self.training)
        count = min(training.weights[is_record].sum(), MOST_DRAWS)
        groups = []
        for members, part in ((is_record, share), (~is_record, background_share)):
            if members.any():
                rising = training.weights[members].cumsum()
                groups.append(
                    (np.flatnonzero(members), rising / rising[-1], math.ceil(part * count))
                )
        for _ in range(trees):
            yield np.concatenate(
                [
                    points[rising.searchsorted(self._random.random(size))]
                    for points, rising, size in groups
                ]
            )

    def grow(
        self,
        chosen: np.ndarray,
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

    def note_out_of_bag(self, chosen: np.ndarray) -> None:
        """Keep the latest tree's predictions at the records that it was not grown on."""
        if self.training.kind.has_presences:
            tree, is_unseen = self.trees[-1].tree_, np.ones(len(self.points), bool)
            is_unseen[chosen] = False
            is_unseen = is_unseen[self._records]
            self._unseen_sums += is_unseen * tree.value[tree.apply(self._record_points), 0, 0]
            self._unseen_counts += is_unseen

    def model(
        self, method: str, scale: str = "", offset: float = 0.0, factor: float = 1.0
    ) -> Model:
        domain, counts = self.training.domain, self._unseen_counts
        trees = Trees.of(
            self._columns, self._binned, self.trees, offset=offset, factor=factor, codes=self.codes
        )
        if counts.any():
            units = self.training.units.take(self._records, axis=1)
            links = offset + factor * len(self.trees) * self._unseen_sums / counts.clip(1)
            links = np.where(counts > 0, links, trees.link(domain, units)).astype(np.float32)
            trees = replace(trees, out_of_bag=links, grown_on=fingerprint(units))
        plain = "Share" if self.training.kind.has_presences else "Identity"
        return Model(method, domain, trees, Scale(scale or plain))


def fit_cart(training: Training, options: FitOptions, random: np.random.Generator) -> Model:
    """Grow one tree, and prune it by REGULARIZATION."""
    model = _grow_cart(training, options, random)
    if not is_calibrated(training, options):
        return model
    unseen = links_in_folds(lambda rest: _grow_cart(rest, options, random), training, random)
    return calibrated(model, training, unseen)


def _grow_cart(training: Training, options: FitOptions, random: np.random.Generator) -> Model:
    grower, weights = _Grower(training, random), training.derived(balanced_weights)
    response, is_classifier = grower.response, grower.codes is not None
    if is_classifier:
        impurity = 1 - ((np.bincount(response, weights) / weights.sum()) ** 2).sum()
    else:
        mean = np.average(response, weights=weights)
        impurity = np.average((response - mean) ** 2, weights=weights)
    chosen = np.arange(len(weights))
    background = np.flatnonzero(~record_flags(training))
    if len(background) > CART_BACKGROUND:
        dropped = random.permutation(background)[CART_BACKGROUND:]
        chosen, weights = np.delete(chosen, dropped), weights.copy()
        weights[background] *= len(background) / CART_BACKGROUND
    grower.grow(
        chosen,
        response[chosen],
        weights[chosen],
        is_classifier,
        min_weight_fraction_leaf=min(CART_LEAF / weights[chosen].sum(), 0.2),
        ccp_alpha=CART_COMPLEXITY * options.regularization * impurity,
    )
    return grower.model("CART")


def fit_forest(training: Training, options: FitOptions, random: np.random.Generator) -> Model:
    """Grow a forest with Breiman's (2001) defaults. Trees on presences or classes vote."""
    grower, count = _Grower(training, random), options.trees or FOREST_TREES
    covariates, is_classifier = grower.points.shape[1], grower.codes is not None
    settings = (
        {"max_features": max(math.isqrt(covariates), 1)}
        if is_classifier or training.kind.has_presences
        else {
            "max_features": max(covariates // 3, 1),
            "min_samples_split": FOREST_REGRESSION_LEAF + 1,
        }
    )
    for drawn in grower.draws(count, 1.0, FOREST_BACKGROUND):
        chosen, times = np.unique(drawn, return_counts=True)
        tree = grower.grow(chosen, grower.response[chosen], times, is_classifier, **settings)
        if training.kind.has_presences:
            # On 0 and 1 a regression tree makes the Gini splits, at less cost. Only points that no
            # split can part leave a leaf mixed; the majority gets its vote.
            np.rint(tree.tree_.value, out=tree.tree_.value)
        grower.note_out_of_bag(chosen)
    model = grower.model("Random forest", factor=1 / count)
    unseen = cast(Trees, model.predictor).out_of_bag
    if unseen is None or not is_calibrated(training, options):
        return model
    return calibrated(model, training, unseen)


def fit_boosted(training: Training, options: FitOptions, random: np.random.Generator) -> Model:
    """Stochastic boosting by Newton steps (Friedman 2002). More records allow a closer fit."""
    count = options.trees or BOOSTED_TREES
    total = training.derived(balanced_weights).sum()
    reach = math.sqrt(total) / 3 / max(options.regularization, 1e-3)
    model = _boost(training, count, reach, random)
    if not is_calibrated(training, options):
        return model
    # Out-of-bag links would understate the skill, since a tree that missed a site undoes what
    # others learned from it. Fewer, longer steps reach as far as the model's own.
    fewer = min(count, math.ceil(reach / HIGHEST_RATE))
    unseen = links_in_folds(lambda rest: _boost(rest, fewer, reach, random), training, random)
    return calibrated(model, training, unseen)


def _boost(training: Training, count: int, reach: float, random: np.random.Generator) -> Model:
    """`reach` is the learning rate times the number of trees."""
    grower = _Grower(training, random)
    family, response = FAMILIES[training.response_type], training.response
    weights = training.derived(balanced_weights)
    rate = min(reach / count, HIGHEST_RATE)
    start = link_of_mean(family, response, weights)
    links = np.full(len(response), start)
    for chosen in grower.draws(count, BOOSTED_SHARE, BOOSTED_SHARE):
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
        grower.note_out_of_bag(chosen)
    return grower.model("Boosted trees", INVERSE_LINKS[family], offset=start, factor=rate)


CART = Method(
    name="CART",
    fit=fit_cart,
    response_types=tuple(RESPONSE_KINDS),
    options=("regularization",),
    calibration="by shrinking it towards the prevalence, by a factor from inner cross-validation",
    description=lambda options: (
        "One classification or regression tree (Breiman et al. 1984), grown by scikit-learn and "
        f"pruned at a complexity of {CART_COMPLEXITY * options.regularization:g}, with any "
        "background weighing as much as the records."
    ),
    needs="sklearn",
    references={
        "Breiman et al. 1984": "Breiman, L., Friedman, J. H., Olshen, R. A. and Stone, C. J. "
        "(1984). Classification and Regression Trees. Wadsworth, Belmont.",
    },
)
FOREST = Method(
    name="Random forest",
    fit=fit_forest,
    response_types=tuple(RESPONSE_KINDS),
    options=("trees",),
    calibration="by shrinking its votes towards the prevalence, by a factor from out-of-bag votes",
    description=lambda options: (
        f"A random forest (Breiman 2001) of {options.trees or FOREST_TREES} trees grown by "
        "scikit-learn, with any background down-sampled for each tree to half the number of "
        "records."
    ),
    needs="sklearn",
    memorises=True,
    references={
        "Breiman 2001": "Breiman, L. (2001). Random forests. Machine Learning 45: 5–32.",
    },
)
BOOSTED = Method(
    name="Boosted trees",
    fit=fit_boosted,
    response_types=tuple(FAMILIES),
    options=("trees", "regularization"),
    calibration="by logistic regression on its predictions in an inner cross-validation",
    description=lambda options: (
        f"Stochastic gradient boosting (Friedman 2002) of {options.trees or BOOSTED_TREES} trees "
        f"of depth {BOOSTED_DEPTH} grown by scikit-learn, with a learning rate set by the number "
        "of records, and any background down-sampled to that number for each tree."
    ),
    needs="sklearn",
    memorises=True,
    references={
        "Friedman 2002": "Friedman, J. H. (2002). Stochastic gradient boosting. Computational "
        "Statistics and Data Analysis 38: 367–378.",
    },
)

"""Finds the layer for each of a saved model's covariates, and checks bands that have no name."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from ..common.errors import require
from ..common.progress import Progress
from ..common.wording import listed
from ..data.landscape import Landscape
from ..data.rasters.climate_names import read_climate_name

# The least gain in fit that speaks for another order: a twentieth of the range at each end.
CLEAR_GAIN = 2 * 0.05**2


def match_layers(
    covariates: Sequence[str],
    layers: Sequence[str],
    mapping: Sequence[tuple[str, str]] = (),
    noun: str = "layer",
    needs_all: bool = True,
) -> dict[str, str]:
    """Give the layer for each of a model's covariates.

    The rows of `mapping` come first, then equal names, and then names of the same variable in
    another climate. A covariate with no layer, or with several, raises `InputError`, which
    calls a layer by `noun`. Unless `needs_all`, it is left out instead.

    >>> match_layers(["wc2.1_10m_bio_1"], ["bio01", "bio10"])
    {'wc2.1_10m_bio_1': 'bio01'}
    """
    matched: dict[str, str] = {}
    for covariate, layer in mapping:
        require(
            covariate in covariates,
            f"COVARIATE_MAPPING names '{covariate}', but the model has: {', '.join(covariates)}.",
        )
        require(
            layer in layers,
            f"COVARIATE_MAPPING names '{layer}', but the {noun}s are: {', '.join(layers)}.",
        )
        require(
            covariate not in matched and layer not in matched.values(),
            f"COVARIATE_MAPPING uses '{covariate}' or '{layer}' twice.",
        )
        matched[covariate] = layer
    matched |= {n: n for n in covariates if n in layers and n not in {*matched, *matched.values()}}
    variables = {name: read_climate_name(name).variable for name in (*covariates, *layers)}
    uses = Counter(variables[name] for name in covariates)
    for name in sorted(set(covariates) - set(matched), key=lambda name: (-len(name), name)):
        # In a model of ndvi_2000 and ndvi_2010, the year is part of what a covariate is.
        is_variable_enough = variables[name] and uses[variables[name]] == 1
        found = [
            layer
            for layer in layers
            if layer not in matched.values()
            and variables[layer] == variables[name]
            and (is_variable_enough or _holds(layer, name))
        ]
        if len(found) != 1 and not needs_all:
            continue
        require(
            len(found) == 1,
            f"The model needs '{name}', but "
            + (
                f"it could be any of: {', '.join(found)}"
                if found
                else f"the {noun}s are: {', '.join(layers)}"
            )
            + f". Rename a {noun}, or use COVARIATE_MAPPING.",
        )
        matched[name] = found[0]
    return matched


def check_band_order(
    fitted: np.ndarray,
    landscape: Landscape,
    mapped: Collection[str],
    ignore: bool,
    progress: Progress,
) -> None:
    """Stop if bands that have no names would fit the model's ranges better in another order.

    Args:
        fitted: The model's lowest and highest value of each covariate, as [covariate, 2].
        landscape: The new layers, in the model's order and under its names.
        mapped: The covariates that COVARIATE_MAPPING settles.
        ignore: Whether to warn, and not stop.
    """
    covariates = landscape.stack.covariates
    places = [i for i, c in enumerate(covariates) if c.is_unnamed_band and c.name not in mapped]
    if not places:
        return
    from scipy.optimize import linear_sum_assignment

    names = [covariates[i].name for i in places]
    old = fitted[places][:, None]
    new = np.array([(each.minimum, each.maximum) for each in landscape.covariates])[places]
    spans = (np.ptp(old, axis=-1) + np.ptp(new, axis=-1)) / 2
    # Squared, so that a warming which shifts every band alike favours no other order.
    misfit = (((old - new) / np.where(spans > 0, spans, 1)[..., None]) ** 2).sum(axis=-1)
    rows, best = linear_sum_assignment(misfit)
    moved = np.flatnonzero(best != rows)
    now, otherwise = misfit[moved, moved].sum(), misfit[moved, best[moved]].sum()
    if otherwise < now / 2 and now - otherwise > CLEAR_GAIN * len(moved):
        better = listed(
            f"band {covariates[places[best[i]]].band.index} for {names[i]}" for i in moved
        )
        message = f"The bands have no names, and fit the model's ranges better with {better}"
        require(ignore, f"{message}. Say which is which in COVARIATE_MAPPING.")
        progress.warn(f"{message}.")
    progress.note(f"Matched by position, since their bands have no names: {listed(names)}.")


def _holds(layer: str, name: str) -> bool:
    return bool(re.search(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", layer, re.IGNORECASE))

"""Finds the layer for each of a saved model's covariates: by name, never by position."""

import re
from collections.abc import Sequence

from ..common.errors import require

SEPARATORS = "_-. "
PERIOD = re.compile(r"(19|20|21)\d\ds?|(ssp|rcp)\d+|future|present|current|past|lgm")


def match_layers(
    covariates: Sequence[str], layers: Sequence[str], mapping: Sequence[tuple[str, str]]
) -> dict[str, str]:
    """The mapping table first, then equal names, then a name with words added, as in bio1_2050."""
    matched: dict[str, str] = {}
    for covariate, layer in mapping:
        require(
            covariate in covariates,
            f"COVARIATE_MAPPING names '{covariate}', but the model has: {', '.join(covariates)}.",
        )
        require(
            layer in layers,
            f"COVARIATE_MAPPING names '{layer}', but the layers are: {', '.join(layers)}.",
        )
        require(
            covariate not in matched and layer not in matched.values(),
            f"COVARIATE_MAPPING uses '{covariate}' or '{layer}' twice.",
        )
        matched[covariate] = layer
    matched |= {n: n for n in covariates if n in layers and n not in {*matched, *matched.values()}}
    # The longest first, so that temp_max_2050 goes to temp_max and not to temp.
    for name in sorted(set(covariates) - set(matched), key=lambda name: (-len(name), name)):
        found = [
            layer for layer in layers if layer not in matched.values() and _extends(layer, name)
        ]
        require(
            len(found) == 1,
            f"The model needs '{name}', but "
            + (
                f"it could be any of: {', '.join(found)}"
                if found
                else f"the layers are: {', '.join(layers)}"
            )
            + ". Rename a layer, or use COVARIATE_MAPPING.",
        )
        matched[name] = found[0]
    return matched


def _extends(layer: str, name: str) -> bool:
    """Whether `layer` is `name` in another case, or with a year or a scenario added.

    Any other word might make it another quantity: temp_max is not temp, nor bio_1_2 bio_1.
    """
    before, found, after = layer.casefold().partition(name.casefold())
    apart = before[-1:] in SEPARATORS and after[:1] in SEPARATORS
    words = re.findall(r"[^\W_]+", f"{before} {after}")
    return bool(found and apart and all(map(PERIOD.fullmatch, words)))

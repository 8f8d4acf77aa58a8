"""Colours that readers with any common colour-vision deficiency can tell apart."""

from typing import Any

# Okabe and Ito's palette, then Paul Tol's muted one.
CLASS_COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442"),
    *("#332288", "#882255", "#999933", "#44aa99", "#aa4499", "#117733", "#ddcc77"),
)
NOTHING = "#e4e4e4"
# For the lowest code upwards.
ORDERED_COLOURS = {
    "HABITAT": (NOTHING, "#74b9d8", "#08457e"),
    "CHANGE": (NOTHING, "#d55e00", "#56b4e9", "#08457e"),
    "LEADING_SOURCE": (NOTHING, *CLASS_COLOURS),
}

SUITABILITY_RAMP = "viridis"
SPREAD_RAMP = "magma"
SHARE_RAMP = "cividis"
VOTES_RAMP = "Blues"
DIVERGING_RAMP = "PuOr"

INK = "#222222"
LINE = "#08457e"
BAND = "#9ecae1"
EXTREME = "#3d7fb5"
RECORDS = "#e69f00"

BAND_STYLE: dict[str, Any] = {"facecolor": BAND, "alpha": 0.7}
RECORDS_STYLE: dict[str, Any] = {"facecolor": RECORDS, "alpha": 0.55}
BACKGROUND_STYLE: dict[str, Any] = {"facecolor": "#c8c8c8"}
EXTREME_STYLE: dict[str, Any] = {"color": EXTREME, "lw": 0.6, "ls": (0, (3, 1.5))}
GUIDE_STYLE: dict[str, Any] = {"color": "#666666", "lw": 0.7, "ls": ":"}
DOT_STYLE: dict[str, Any] = {"marker": "o", "mfc": "white", "mec": INK, "mew": 0.35, "ls": "none"}

"""Colours that readers with any common colour-vision deficiency can tell apart."""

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
}

SUITABILITY_RAMP = "viridis"
SPREAD_RAMP = "magma"
SHARE_RAMP = "cividis"
DIVERGING_RAMP = "PuOr"

INK = "#222222"
LINE = "#08457e"
BAND = "#9ecae1"
EXTREME = "#3d7fb5"
GUIDE = "#777777"
RECORDS = "#e69f00"
BACKGROUND = "#d4d4d4"

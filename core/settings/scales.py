"""The scales on which a map can be drawn."""

SCALES = ("Cloglog", "Logistic", "Raw", "Cumulative", "Product")

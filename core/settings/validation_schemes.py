"""The ways in which iterations hold points out."""

VALIDATIONS = ("Bootstrap", "Random split", "K-fold", "Spatial blocks", "Leave-p-out", "None")

"""The montecarlo algorithm."""

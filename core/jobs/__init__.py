"""Whole jobs, from settings to files: one for each algorithm."""

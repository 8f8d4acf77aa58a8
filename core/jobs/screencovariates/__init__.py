"""The screencovariates algorithm."""
